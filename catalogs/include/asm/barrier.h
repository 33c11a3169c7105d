/* The kernel's barriers, and the accesses that acquire or release. */
#pragma once

#include <linux/compiler.h>

#define smp_mb() __axiomatic_fence("mb")
#define smp_rmb() __axiomatic_fence("rmb")
#define smp_wmb() __axiomatic_fence("wmb")
#define smp_mb__before_atomic() __axiomatic_fence("before-atomic")
#define smp_mb__after_atomic() __axiomatic_fence("after-atomic")
#define smp_acquire__after_ctrl_dep() smp_rmb()

#define smp_load_acquire(p) __marked_load(p, "acquire")
#define smp_store_release(p, value) __marked_store(p, value, "release")
#define smp_store_mb(x, value) (WRITE_ONCE(x, value), smp_mb())

#define __load_until(p, test, tag) \
	({ \
		__auto_type __awaited = (p); \
		__typeof_unqual__(*__awaited) VAL; \
		do \
			VAL = __marked_load(__awaited, tag); \
		while (!(test)); \
		VAL; \
	})
#define smp_cond_load_relaxed(p, test) __load_until(p, test, "once")
#define smp_cond_load_acquire(p, test) __load_until(p, test, "acquire")
