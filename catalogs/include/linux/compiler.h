/* The kernel's marked accesses, and the types and hints that the other kernel headers share. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef signed char s8;
typedef short s16;
typedef int s32;
typedef long long s64;

long __axiomatic_load(const volatile void *address, size_t size, const char *tag);
void __axiomatic_store(volatile void *address, size_t size, long value, const char *tag);
long __axiomatic_update(volatile void *address, size_t size, const char *operation, long value, long expected,
			const char *read_tag, const char *write_tag, const char *failure_tag);
void __axiomatic_fence(const char *tag);
void __axiomatic_mark(const char *tag);
void __axiomatic_unmark(void);
void __axiomatic_assert(int condition);
long __axiomatic_choose(long low, long high);
int __axiomatic_converts(const volatile void *address);
long __axiomatic_select(int test, long yes, long no);
int __axiomatic_hangs_matter(void);

/* A floating-point value would be rounded on its way through a long, so it gets a size that is refused. */
#define __marked_size(p) (__builtin_classify_type(*(p)) == __builtin_classify_type(0.0) ? 0 : sizeof(*(p)))

/* The value as an assignment to *p would convert it. */
#define __as_stored(p, value) ((long)(__typeof_unqual__(*(p)))(value))
#define __marked_load(p, tag) ((__typeof_unqual__(*(p)))__axiomatic_load(p, __marked_size(p), tag))
#define __marked_store(p, value, tag) __axiomatic_store(p, __marked_size(p), __as_stored(p, value), tag)

#define READ_ONCE(x) __marked_load(&(x), "once")
#define WRITE_ONCE(x, value) __marked_store(&(x), value, "once")
#define barrier() __axiomatic_fence("barrier")
#define cpu_relax() barrier()

#define data_race(expression) \
	({ \
		__axiomatic_mark("once"); \
		__auto_type __raced = (expression); \
		__axiomatic_unmark(); \
		__raced; \
	})

#define likely(test) (!!(test))
#define unlikely(test) (!!(test))
#define container_of(p, type, member) ((type *)((char *)(p) - offsetof(type, member)))

#define __rcu
#define __force
#define __must_check
#define __read_mostly
#define ____cacheline_aligned
#define __maybe_unused __attribute__((unused))
#ifndef __always_inline
#define __always_inline inline __attribute__((always_inline))
#endif
