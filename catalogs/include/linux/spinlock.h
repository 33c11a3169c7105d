/* A lock is a word that is 1 while it is held. The sets LKR and UL give it the model's order from an unlock to
 * a later lock. Were its write in LKW, the model would put each unlock into coherence order a second time. So a
 * barrier after it is, for smp_mb__after_spinlock to find. */
#pragma once

#include <asm/barrier.h>

typedef struct {
	int held;
} spinlock_t;

#define __SPIN_LOCK_UNLOCKED(name) { 0 }
#define DEFINE_SPINLOCK(name) spinlock_t name = __SPIN_LOCK_UNLOCKED(name)
#define smp_mb__after_spinlock() __axiomatic_fence("after-spinlock")
#define smp_mb__after_unlock_lock() __axiomatic_fence("after-unlock-lock")
#define __is_taken(lock) __axiomatic_update(&(lock)->held, 4, "cas", 1, 0, "acquire LKR", "once", "once")
#define __has_locked() __axiomatic_fence("barrier LKW")

static inline void spin_lock_init(spinlock_t *lock) { lock->held = 0; }
static inline int spin_is_locked(spinlock_t *lock) { return READ_ONCE(lock->held); }
static inline void spin_unlock(spinlock_t *lock) { __marked_store(&lock->held, 0, "release UL"); }

static inline void spin_lock(spinlock_t *lock)
{
	while (__is_taken(lock))
		;
	__has_locked();
}

/* As in the kernel, it only reads a lock that it finds held. On hardware even a failed update can order. */
static inline int spin_trylock(spinlock_t *lock)
{
	if (spin_is_locked(lock) || __is_taken(lock))
		return 0;
	__has_locked();
	return 1;
}

/* There are no interrupts. */
#define spin_lock_bh spin_lock
#define spin_lock_irq spin_lock
#define spin_lock_irqsave(lock, flags) ((flags) = 0, spin_lock(lock))
#define spin_unlock_bh spin_unlock
#define spin_unlock_irq spin_unlock
#define spin_unlock_irqrestore(lock, flags) spin_unlock(lock)
