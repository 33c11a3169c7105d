/* RCU. Its guarantee is the model's own axiom, so these are only fences. */
#pragma once

#include <asm/barrier.h>

#define rcu_read_lock() __axiomatic_fence("rcu-lock")
#define rcu_read_unlock() __axiomatic_fence("rcu-unlock")
#define rcu_dereference(p) READ_ONCE(p)
#define rcu_access_pointer(p) READ_ONCE(p)
#define rcu_dereference_protected(p, test) (p)
#define rcu_assign_pointer(p, value) smp_store_release(&(p), value)
#define RCU_INIT_POINTER(p, value) WRITE_ONCE(p, value)

/* A thread may choose to stay here. That counts as a hang only if some reader never leaves its section. */
static inline void synchronize_rcu_wait(void)
{
	if (__axiomatic_hangs_matter() && __axiomatic_choose(0, 1))
		for (;;)
			;
}

#define synchronize_rcu() (synchronize_rcu_wait(), __axiomatic_fence("sync-rcu"))
#define synchronize_rcu_expedited() synchronize_rcu()
