/* Sleepable RCU. As for RCU, these are only fences, each of which names its domain. */
#pragma once

#include <linux/rcupdate.h>

struct srcu_struct {
	int unused;
};

/* Entering a section gives its index, and leaving it takes that. */
int __axiomatic_section(const char *tag, struct srcu_struct *domain, int index);

#define DEFINE_SRCU(name) struct srcu_struct name
#define DEFINE_STATIC_SRCU(name) static struct srcu_struct name
#define init_srcu_struct(domain) ((void)(domain), 0)
#define cleanup_srcu_struct(domain) ((void)(domain))

#define srcu_read_lock(domain) __axiomatic_section("srcu-lock", domain, -1)
#define srcu_read_unlock(domain, index) ((void)__axiomatic_section("srcu-unlock", domain, index))
#define srcu_dereference(p, domain) READ_ONCE(p)
#define smp_mb__after_srcu_read_unlock() __axiomatic_fence("after-srcu-read-unlock")

/* As synchronize_rcu_wait. The barrier orders nothing, and tells which domain the thread waits for. */
static inline void synchronize_srcu_wait(struct srcu_struct *domain)
{
	if (__axiomatic_hangs_matter() && __axiomatic_choose(0, 1)) {
		__axiomatic_section("barrier", domain, 0);
		for (;;)
			;
	}
}

#define synchronize_srcu(domain) \
	({ \
		struct srcu_struct *__domain = (domain); \
		synchronize_srcu_wait(__domain); \
		(void)__axiomatic_section("sync-srcu", __domain, 0); \
	})
#define synchronize_srcu_expedited(domain) synchronize_srcu(domain)
