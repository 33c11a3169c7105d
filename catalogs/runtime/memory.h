/* The heap. Only an impossible allocation fails, and every object is aligned enough. */

#define IMPOSSIBLE(size) ((long)(size) < 0)

void *malloc(size_t size) { return IMPOSSIBLE(size) ? NULL : __axiomatic_heap(size, 0); }

void *aligned_alloc(size_t alignment, size_t size)
{
	return alignment & (alignment - 1) || IMPOSSIBLE(size) ? NULL : __axiomatic_heap(size, 0);
}
ALIAS(memalign, aligned_alloc);

void *calloc(size_t count, size_t size)
{
	return size && count > (-1ul >> 1) / size ? NULL : __axiomatic_heap(count * size, 1);
}

int posix_memalign(void **result, size_t alignment, size_t size)
{
	if (alignment < sizeof(void *) || alignment & (alignment - 1))
		return EINVAL;
	*result = __axiomatic_heap(size, 0);
	return 0;
}

void free(void *address)
{
	if (address)
		__axiomatic_free(address);
}

/* The object always moves, so that a stale pointer to it is found. */
void *realloc(void *old, size_t size)
{
	void *new = __axiomatic_heap(size, 0);
	if (old) {
		size_t old_size = __axiomatic_size(old);
		__axiomatic_copy(new, old, old_size < size ? old_size : size);
		__axiomatic_free(old);
	}
	return new;
}

void *memmove(void *to, const void *from, size_t size)
{
	__axiomatic_copy(to, from, size);
	return to;
}
ALIAS(memcpy, memmove);

int memcpy_s(void *to, size_t room, const void *from, size_t size)
{
	if (!to || IMPOSSIBLE(room))
		return EINVAL;
	if (!from || size > room || (word)to - (word)from < size || (word)from - (word)to < size) {
		__axiomatic_fill(to, 0, room);
		return EINVAL;
	}
	__axiomatic_copy(to, from, size);
	return 0;
}

void *memset(void *to, int byte, size_t size)
{
	__axiomatic_fill(to, byte, size);
	return to;
}

void bzero(void *to, size_t size) { __axiomatic_fill(to, 0, size); }

int memcmp(const unsigned char *left, const unsigned char *right, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		int difference = left[i] - right[i];
		if (difference)
			return difference;
	}
	return 0;
}
ALIAS(bcmp, memcmp);

const void *memchr(const unsigned char *bytes, int byte, size_t size)
{
	for (size_t i = 0; i < size; i++)
		if (bytes[i] == (unsigned char)byte)
			return bytes + i;
	return NULL;
}
