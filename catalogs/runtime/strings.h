/* Strings and numbers. */

size_t strnlen(const char *text, size_t limit)
{
	size_t length = 0;
	while (length < limit && text[length])
		length++;
	return length;
}

size_t strlen(const char *text) { return strnlen(text, -1ul); }

int strncmp(const unsigned char *left, const unsigned char *right, size_t limit)
{
	for (size_t i = 0; i < limit; i++) {
		int first = left[i], second = right[i];
		if (first != second || !first)
			return first - second;
	}
	return 0;
}

int strcmp(const unsigned char *left, const unsigned char *right) { return strncmp(left, right, -1ul); }

char *strcpy(char *to, const char *from)
{
	for (size_t i = 0; (to[i] = from[i]); i++)
		;
	return to;
}

char *strncpy(char *to, const char *from, size_t size)
{
	char last = 1;
	for (size_t i = 0; i < size; i++)
		to[i] = last = last ? from[i] : 0;
	return to;
}

char *strcat(char *to, const char *from)
{
	strcpy(to + strlen(to), from);
	return to;
}

char *strdup(const char *text) { return strcpy(__axiomatic_heap(strlen(text) + 1, 0), text); }

const char *strchr(const char *text, int wanted)
{
	for (; *text != (char)wanted; text++)
		if (!*text)
			return NULL;
	return text;
}

const char *strrchr(const char *text, int wanted)
{
	const char *last = NULL;
	do
		if (*text == (char)wanted)
			last = text;
	while (*text++);
	return last;
}

int abs(int value) { return value < 0 ? -value : value; }
long labs(long value) { return value < 0 ? -value : value; }
ALIAS(llabs, labs);

int ffsl(long value) { return __builtin_ffsl(value); }
int ffs(int value) { return __builtin_ffs(value); }
ALIAS(ffsll, ffsl);

const char *strstr(const char *text, const char *wanted)
{
	for (size_t length = strlen(wanted); strncmp((void *)text, (void *)wanted, length); text++)
		if (!*text)
			return NULL;
	return text;
}

INLINE unsigned digit_of(char character)
{
	unsigned decimal = character - '0', letter = (character | 32) - 'a';
	return decimal < 10 ? decimal : letter < 26 ? letter + 10 : -1;
}

static word parse_integer(const char *text, const char **end, unsigned base, int is_signed)
{
	const char *at = text;
	while (*at == ' ' || (*at >= '\t' && *at <= '\r'))
		at++;
	int negative = *at == '-';
	at += negative || *at == '+';
	if ((!base || base == 16) && *at == '0' && (at[1] | 32) == 'x' && digit_of(at[2]) < 16)
		at += 2, base = 16;
	else if (!base)
		base = *at == '0' ? 8 : 10;
	word value = 0, most = is_signed ? (-1ul >> 1) + negative : -1ul;
	for (unsigned digit; (digit = digit_of(*at)) < base; text = ++at) {
		if (value > (most - digit) / base)
			__axiomatic_refuse("the conversion of a number that is out of range is not supported");
		value = value * base + digit;
	}
	if (end)
		*end = text;
	return negative ? -value : value;
}

long strtol(const char *text, const char **end, int base) { return parse_integer(text, end, base, 1); }
word strtoul(const char *text, const char **end, int base) { return parse_integer(text, end, base, 0); }
long atol(const char *text) { return parse_integer(text, NULL, 10, 1); }
int atoi(const char *text) { return parse_integer(text, NULL, 10, 1); }
ALIAS(strtoll, strtol);
ALIAS(strtoull, strtoul);
ALIAS(atoll, atol);

/* By insertion: arrays are small here. */
void qsort(char *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
	char spare[size];
	for (size_t sorted = 1; sorted < count; sorted++)
		for (char *item = items + sorted * size; item > items && compare(item - size, item) > 0; item -= size) {
			__axiomatic_copy(spare, item, size);
			__axiomatic_copy(item, item - size, size);
			__axiomatic_copy(item - size, spare, size);
		}
}
