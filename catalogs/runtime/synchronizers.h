/* Read-write locks, semaphores and barriers. */

/* A read-write lock is its writer, plus the number of readers that hold it or wait for it. */
#define RW_DESTROYED (1ul << 63)
static _Thread_local word read_locks; /* How many this thread holds. */

INLINE word rw_usable(word state)
{
	REQUIRE(!(state & RW_DESTROYED), "this read-write lock has been destroyed");
	return state;
}

int pthread_rwlock_init(word *lock) { return *lock = 0; }
ALIAS(pthread_rwlockattr_init, pthread_mutexattr_init);
ALIAS(pthread_rwlockattr_destroy, nothing);
ATTRIBUTE(rwlockattr, pshared, 0, 1)

int pthread_rwlock_rdlock(word *lock)
{
	if (OWNER(rw_usable(FETCH(add, lock, 1, ACQUIRE))))
		while (OWNER(LOAD(lock, ACQUIRE)))
			;
	read_locks++;
	return 0;
}

int pthread_rwlock_tryrdlock(word *lock)
{
	for (;;) {
		word state = rw_usable(LOAD(lock, RELAXED));
		if (OWNER(state))
			return EBUSY;
		if (CAS(lock, state, state + 1, ACQUIRE) == state) {
			read_locks++;
			return 0;
		}
	}
}

INLINE int try_write(word *lock) { return rw_usable(CAS(lock, 0, SELF, ACQUIRE)) ? EBUSY : 0; }
int pthread_rwlock_trywrlock(word *lock) { return try_write(lock); }
int pthread_rwlock_timedwrlock(word *lock) { return timed(try_write(lock)); }
int pthread_rwlock_timedrdlock(word *lock) { return timed(pthread_rwlock_tryrdlock(lock)); }

int pthread_rwlock_wrlock(word *lock)
{
	while (try_write(lock))
		;
	return 0;
}

int pthread_rwlock_unlock(word *lock)
{
	int writes = !read_locks || OWNER(LOAD(lock, RELAXED)) == SELF;
	word state = rw_usable(FETCH(sub, lock, writes ? SELF : 1, RELEASE));
	REQUIRE(writes ? OWNER(state) == SELF : state && !OWNER(state), "this thread does not hold this read-write lock");
	read_locks -= !writes;
	return 0;
}

int pthread_rwlock_destroy(word *lock)
{
	REQUIRE(!rw_usable(CAS(lock, 0, RW_DESTROYED, RELAXED)), "this read-write lock is destroyed while it is held");
	return 0;
}

/* A semaphore is its value plus one, so that 0 is one that is not initialised. */
INLINE unsigned sem_usable(unsigned state)
{
	REQUIRE(state != 0, "this semaphore is not initialised, or has been destroyed");
	return state;
}

INLINE int try_down(unsigned *semaphore)
{
	for (;;) {
		unsigned state = sem_usable(LOAD(semaphore, RELAXED));
		if (state == 1)
			return 0;
		if (CAS(semaphore, state, state - 1, ACQUIRE) == state)
			return 1;
	}
}

INLINE int failure(int error)
{
	errno = error;
	return -1;
}

int sem_init(unsigned *semaphore, int shared, int value)
{
	if (value < 0)
		return failure(EINVAL);
	*semaphore = value + 1u;
	return 0;
}

int sem_wait(unsigned *semaphore)
{
	while (!try_down(semaphore))
		;
	return 0;
}

int sem_trywait(unsigned *semaphore) { return try_down(semaphore) ? 0 : failure(EAGAIN); }
int sem_timedwait(unsigned *semaphore) { return try_down(semaphore) ? 0 : failure(ETIMEDOUT); }

int sem_post(unsigned *semaphore)
{
	sem_usable(FETCH(add, semaphore, 1, RELEASE));
	return 0;
}

int sem_getvalue(unsigned *semaphore, int *value)
{
	*value = sem_usable(LOAD(semaphore, RELAXED)) - 1;
	return 0;
}

int sem_destroy(unsigned *semaphore)
{
	sem_usable(__atomic_exchange_n(semaphore, 0, __ATOMIC_RELAXED));
	return 0;
}

struct barrier {
	word state; /* The number of threads in the high half, and of all arrivals so far in the low. */
	word departures;
};
#define ARRIVALS(state) ((state) & 0xfffffffful)

INLINE word barrier_size(word state)
{
	REQUIRE(state >> 32 != 0, "this barrier is not initialised, or has been destroyed");
	return state >> 32;
}

int pthread_barrier_init(struct barrier *barrier, const void *attributes, unsigned count)
{
	if (!count)
		return EINVAL;
	REQUIRE(!__axiomatic_peek(&barrier->state), "this barrier is already initialised");
	barrier->state = (word)count << 32;
	if (USES(pthread_barrier_destroy))
		barrier->departures = 0;
	return 0;
}

int pthread_barrier_wait(struct barrier *barrier)
{
	/* If only one order of the arrivals is tried, none may learn from those before it. */
	int any_order = __axiomatic_arriving(&barrier->state);
	word state = any_order ? FETCH(add, &barrier->state, 1, RELEASE) : FETCH(add, &barrier->state, 1, ACQ_REL);
	word size = barrier_size(state), goal = (ARRIVALS(state) / size + 1) * size;
	int last = ARRIVALS(state) + 1 == goal;
	if (!last || any_order)
		while (ARRIVALS(LOAD(&barrier->state, ACQUIRE)) < goal)
			;
	if (USES(pthread_barrier_destroy)) {
		__axiomatic_arriving(&barrier->departures);
		FETCH(add, &barrier->departures, 1, RELEASE);
	}
	return -__axiomatic_leaving(&barrier->state, size, last); /* PTHREAD_BARRIER_SERIAL_THREAD is -1. */
}

/* A thread that has passed the barrier may destroy it at once, so this lets the others leave. */
int pthread_barrier_destroy(struct barrier *barrier)
{
	word state = LOAD(&barrier->state, RELAXED);
	REQUIRE(ARRIVALS(state) % barrier_size(state) == 0, "this barrier is destroyed while a thread waits at it");
	while (LOAD(&barrier->departures, ACQUIRE) < ARRIVALS(state))
		;
	barrier->state = 0;
	return 0;
}

ALIAS(pthread_barrierattr_init, nothing);
ALIAS(pthread_barrierattr_destroy, nothing);
