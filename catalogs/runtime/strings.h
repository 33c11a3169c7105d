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

long atol(const char *text)
{
	while (*text == ' ' || (*text >= '\t' && *text <= '\r'))
		text++;
	long sign = *text == '-' ? -1 : 1, value = 0;
	if (*text == '-' || *text == '+')
		text++;
	for (; *text >= '0' && *text <= '9'; text++)
		value = 10 * value + (*text - '0');
	return sign * value;
}
ALIAS(atoll, atol);

int atoi(const char *text) { return atol(text); }
