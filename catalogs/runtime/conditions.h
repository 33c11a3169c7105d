/* Condition variables.
 *
 * A wait may end at any time for no reason. That covers every wake-up that a signal could cause, so signals
 * matter only to hangs. There a waiter takes a slot, which is a bit in each half of the variable's word: the low
 * one until it is signalled, and the high one until it has seen so. */

#define UNSIGNALLED 0xfffffffful
#define COND_DESTROYED (1ul << 63)
enum { SLOTS = 31 };

INLINE word usable(word state)
{
	REQUIRE(state != COND_DESTROYED, "this condition variable has been destroyed");
	return state;
}

INLINE void release_for_wait(word *mutex)
{
	REQUIRE(!unlock(mutex), "the mutex of this wait is not locked by this thread");
}

static int wait_unsignalled(word *condition, word *mutex, int result)
{
	usable(LOAD(condition, RELAXED));
	release_for_wait(mutex);
	lock(mutex);
	return result;
}

/* Waiters hold the mutex, so no two take the same slot. */
static int wait_for_signal(word *condition, word *mutex, int may_hang)
{
	word taken = usable(LOAD(condition, RELAXED)) >> 32, slot = ~taken & (taken + 1);
	if (slot >> SLOTS)
		__axiomatic_refuse("more than 31 waiters on a condition variable are not supported");
	FETCH(or, condition, slot << 32 | slot, RELAXED);
	release_for_wait(mutex);
	while (LOAD(condition, RELAXED) & slot)
		__axiomatic_assume(may_hang);
	FETCH(and, condition, ~(slot << 32), RELEASE);
	lock(mutex);
	return 0;
}

int pthread_cond_wait(word *condition, word *mutex)
{
	__axiomatic_waiting(mutex);
	if (__axiomatic_hangs_matter() && __axiomatic_may_succeed())
		return wait_for_signal(condition, mutex, 1);
	return wait_unsignalled(condition, mutex, 0);
}

/* Time-outs can go on for ever, so where hangs matter a round that ends in one must not be dropped as idle. */
int pthread_cond_timedwait(word *condition, word *mutex)
{
	if (!__axiomatic_hangs_matter()) {
		__axiomatic_waiting(mutex);
		return wait_unsignalled(condition, mutex, __axiomatic_choose(0, 1) ? ETIMEDOUT : 0);
	}
	if (!__axiomatic_may_succeed()) {
		__axiomatic_waiting(mutex);
		return wait_unsignalled(condition, mutex, 0);
	}
	if (__axiomatic_choose(0, 1))
		return wait_unsignalled(condition, mutex, ETIMEDOUT);
	return wait_for_signal(condition, mutex, 0);
}
ALIAS(pthread_cond_clockwait, pthread_cond_timedwait);

int pthread_cond_signal(word *condition)
{
	word waiters = usable(LOAD(condition, RELAXED)) & UNSIGNALLED;
	while (waiters) {
		while (waiters & (waiters - 1) && __axiomatic_choose(0, 1))
			waiters &= waiters - 1;
		word slot = waiters & -waiters;
		waiters = FETCH(and, condition, ~slot, RELAXED) & UNSIGNALLED;
		if (waiters & slot) /* Or another signal has come first. */
			break;
	}
	return 0;
}

int pthread_cond_broadcast(word *condition)
{
	if (usable(LOAD(condition, RELAXED)) & UNSIGNALLED)
		FETCH(and, condition, ~UNSIGNALLED, RELAXED);
	return 0;
}

int pthread_cond_init(word *condition) { return *condition = 0; }

/* It may follow a broadcast at once, so it lets the waiters leave. */
int pthread_cond_destroy(word *condition)
{
	for (word state; (state = usable(CAS(condition, 0, COND_DESTROYED, ACQUIRE)));)
		REQUIRE(!(state & UNSIGNALLED), "this condition variable is destroyed while a thread waits on it");
	return 0;
}

ALIAS(pthread_condattr_init, pthread_mutexattr_init);
ALIAS(pthread_condattr_destroy, nothing);
ATTRIBUTE(condattr, clock, 0, 11)
ATTRIBUTE(condattr, pshared, 1, 1)
