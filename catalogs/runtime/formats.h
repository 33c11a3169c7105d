/* Formatting into memory: integers, characters, strings and pointers. */

struct output {
	char *to;
	size_t room, length; /* The length goes on growing when there is no room. */
};

static void emit(struct output *out, char character, long times)
{
	for (; times > 0; times--, out->length++)
		if (out->length + 1 < out->room)
			out->to[out->length] = character;
}

struct field {
	int left, zeros, width, precision; /* A negative precision is none. */
};

static void emit_field(struct output *out, struct field *field, const char *prefix, long zeros, const char *text,
		       long length)
{
	long padding = field->width - (long)strlen(prefix) - zeros - length;
	emit(out, ' ', field->left || field->zeros ? 0 : padding);
	while (*prefix)
		emit(out, *prefix++, 1);
	emit(out, '0', zeros + (field->zeros && !field->left && padding > 0 ? padding : 0));
	for (long i = 0; i < length; i++)
		emit(out, text[i], 1);
	emit(out, ' ', field->left ? padding : 0);
}

static void emit_number(struct output *out, struct field *field, const char *prefix, word value, char kind)
{
	char digits[22], *first = digits + sizeof digits;
	unsigned base = kind == 'o' ? 8 : (kind | 32) == 'x' ? 16 : 10;
	for (; value; value /= base)
		*--first = (kind == 'X' ? "0123456789ABCDEF" : "0123456789abcdef")[value % base];
	long length = digits + sizeof digits - first, least = field->precision < 0 ? 1 : field->precision;
	field->zeros &= field->precision < 0;
	emit_field(out, field, prefix, least > length ? least - length : 0, first, length);
}

int vsnprintf(char *to, size_t room, const char *format, __builtin_va_list arguments)
{
#define NEXT(type) __builtin_va_arg(arguments, type)
#define NUMBER() (*format == '*' ? format++, NEXT(int) : digit_of(*format) < 10 ? (int)parse_integer(format, &format, 10, 1) : 0)
	struct output out = {to, room, 0};
	for (; *format; format++) {
		if (*format != '%' || *++format == '%') {
			emit(&out, *format, 1);
			continue;
		}
		struct field field = {.precision = -1};
		const char *sign = "";
		for (; *format == '-' || *format == '0' || *format == '+' || *format == ' '; format++) {
			field.left |= *format == '-';
			field.zeros |= *format == '0';
			sign = *format == '+' ? "+" : *format == ' ' && !*sign ? " " : sign;
		}
		if ((field.width = NUMBER()) < 0)
			field.left = 1, field.width = -field.width;
		if (*format == '.')
			format++, field.precision = NUMBER();
		int unused = 32; /* The bits of a word that the argument lacks. */
		for (; *format && strchr("hljzt", *format); format++)
			unused = *format != 'h' ? 0 : unused == 32 ? 48 : 56;
		char kind = *format;
		if (kind == 'd' || kind == 'i') {
			long value = NEXT(long) << unused >> unused;
			emit_number(&out, &field, value < 0 ? "-" : sign, value < 0 ? -value : value, kind);
		} else if (kind == 'u' || kind == 'o' || kind == 'x' || kind == 'X') {
			emit_number(&out, &field, "", NEXT(word) << unused >> unused, kind);
		} else if (kind == 'p') {
			emit_number(&out, &field, "0x", NEXT(word), 'x');
		} else if (kind == 'c' && unused) {
			emit_field(&out, &field, "", 0, &(char){NEXT(int)}, 1);
		} else if (kind == 's' && unused) {
			const char *text = NEXT(const char *);
			emit_field(&out, &field, "", 0, text, strnlen(text, field.precision));
		} else {
			__axiomatic_refuse("only the conversions d, i, u, o, x, X, p, c and s are supported, without '#'");
		}
	}
	if (room)
		to[out.length < room ? out.length : room - 1] = 0;
	return out.length;
#undef NEXT
#undef NUMBER
}

int vsprintf(char *to, const char *format, __builtin_va_list arguments) { return vsnprintf(to, -1ul, format, arguments); }

int snprintf(char *to, size_t room, const char *format, ...)
{
	__builtin_va_list arguments;
	__builtin_va_start(arguments, format);
	return vsnprintf(to, room, format, arguments);
}

int sprintf(char *to, const char *format, ...)
{
	__builtin_va_list arguments;
	__builtin_va_start(arguments, format);
	return vsnprintf(to, -1ul, format, arguments);
}
