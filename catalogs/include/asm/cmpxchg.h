/* Exchanges on any scalar. An order is the annotations of an update's read and of its write. */
#pragma once

#include <linux/compiler.h>

#define __FULL "mb", "mb"
#define __RELAXED "once", "once"
#define __ACQUIRE "acquire", "once"
#define __RELEASE "once", "release"

/* Gives the old value. A failure orders nothing. */
#define __update(p, operation, value, expected, ...) \
	((__typeof_unqual__(*(p)))__axiomatic_update(p, __marked_size(p), operation, __as_stored(p, value), \
						     __as_stored(p, expected), __VA_ARGS__, "once"))

/* A compiler needs no branch to write back what it has found, unless other threads can see that place. */
#define __try_update(p, expected, value, ...) \
	({ \
		__auto_type __where = (expected); \
		__typeof_unqual__(*(p)) __wanted = *__where; \
		__typeof_unqual__(*(p)) __found = __update(p, "cas", value, __wanted, __VA_ARGS__); \
		if (__axiomatic_converts(__where)) \
			*__where = (__typeof_unqual__(*(p)))__axiomatic_select(__found == __wanted, (long)__wanted, \
									       (long)__found); \
		else if (__found != __wanted) \
			*__where = __found; \
		__found == __wanted; \
	})

#define xchg(p, value) __update(p, "xchg", value, 0, __FULL)
#define xchg_relaxed(p, value) __update(p, "xchg", value, 0, __RELAXED)
#define xchg_acquire(p, value) __update(p, "xchg", value, 0, __ACQUIRE)
#define xchg_release(p, value) __update(p, "xchg", value, 0, __RELEASE)

#define cmpxchg(p, expected, value) __update(p, "cas", value, expected, __FULL)
#define cmpxchg_relaxed(p, expected, value) __update(p, "cas", value, expected, __RELAXED)
#define cmpxchg_acquire(p, expected, value) __update(p, "cas", value, expected, __ACQUIRE)
#define cmpxchg_release(p, expected, value) __update(p, "cas", value, expected, __RELEASE)

#define try_cmpxchg(p, expected, value) __try_update(p, expected, value, __FULL)
#define try_cmpxchg_relaxed(p, expected, value) __try_update(p, expected, value, __RELAXED)
#define try_cmpxchg_acquire(p, expected, value) __try_update(p, expected, value, __ACQUIRE)
#define try_cmpxchg_release(p, expected, value) __try_update(p, expected, value, __RELEASE)
