/* A warning is a failure, as a bug is. */
#pragma once

#include <linux/compiler.h>

#define BUG() (__axiomatic_assert(0), __builtin_unreachable())
#define BUG_ON(test) __axiomatic_assert(!(test))
#define BUILD_BUG_ON(test) _Static_assert(!(test), #test)
#define WARN_ON(test) \
	({ \
		int __warns = !!(test); \
		__axiomatic_assert(!__warns); \
		__warns; \
	})
#define WARN_ON_ONCE(test) WARN_ON(test)
#define WARN(test, ...) WARN_ON(test)
#define WARN_ONCE(test, ...) WARN_ON(test)
