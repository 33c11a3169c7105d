/* Clang calls these for an atomic object that is too large or is misaligned. A lock would order more than the
 * program asks for and hide its bugs, so they are refused. */

void too_wide(void) __asm__("__axiomatic_too_wide");
void too_wide(void) { __axiomatic_refuse("an atomic object of more than 16 bytes, or a misaligned one, is not supported"); }

#define LIBCALL(name) void libcall_##name(void) __asm__("__atomic_" #name) __attribute__((alias("__axiomatic_too_wide")))
LIBCALL(load);
LIBCALL(store);
LIBCALL(exchange);
LIBCALL(compare_exchange);

_Bool is_lock_free(size_t size, word address) __asm__("__atomic_is_lock_free");
_Bool is_lock_free(size_t size, word address) { return size <= 16 && !(size & (size - 1)) && !(address & (size - 1)); }
