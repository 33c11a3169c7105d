/* Mutexes and spin locks. A mutex is one word: its owner, how often it was locked again, and its kind.
 * A free normal mutex is 0, so one compare-and-swap locks or unlocks it. Other kinds go on from its failure. */

enum { NORMAL, RECURSIVE, ERRORCHECK, DESTROYED, KIND = 3, AGAIN = 4 };
#define OWNER(state) ((state) & ~LOW_BITS)

/* The rest of an attempt to lock, whose first step read `state`. */
static int try_other_kind(word *mutex, word state)
{
	word kind = state & KIND;
	REQUIRE(kind != DESTROYED, "this mutex has been destroyed");
	if (OWNER(state) != SELF)
		return CAS(mutex, kind, SELF | kind, ACQUIRE) == kind ? 0 : EBUSY;
	if (kind == ERRORCHECK)
		return EDEADLK;
	FETCH(add, mutex, AGAIN, RELAXED);
	return 0;
}

INLINE int try_lock(word *mutex)
{
	__axiomatic_trying(mutex);
	word state = CAS(mutex, 0, SELF, ACQUIRE);
	return !state ? 0 : state & KIND ? try_other_kind(mutex, state) : EBUSY;
}

INLINE int lock(word *mutex)
{
	for (;;) {
		word state = CAS(mutex, 0, SELF, ACQUIRE);
		if (!state)
			return 0;
		if (state & KIND) {
			int error = try_other_kind(mutex, state);
			if (error != EBUSY)
				return error;
		}
	}
}

static int unlock_other_kind(word *mutex, word state)
{
	word kind = state & KIND;
	REQUIRE(kind != DESTROYED, "this mutex has been destroyed");
	if (OWNER(state) != SELF) {
		REQUIRE(kind != NORMAL || state, "this mutex is not locked");
		REQUIRE(kind != NORMAL, "this mutex is locked by another thread");
		return EPERM;
	}
	FETCH(sub, mutex, state == (SELF | kind) ? SELF : AGAIN, RELEASE);
	return 0;
}

INLINE int unlock(word *mutex)
{
	word self = SELF, state = CAS(mutex, self, 0, RELEASE);
	return state == self ? 0 : unlock_other_kind(mutex, state);
}

/* The store is plain, so it races with any use that it is not ordered with. */
int pthread_mutex_init(word *mutex, const unsigned *attributes)
{
	*mutex = attributes ? *attributes & KIND : NORMAL;
	return 0;
}

int pthread_mutex_destroy(word *mutex)
{
	word state = __atomic_exchange_n(mutex, DESTROYED, __ATOMIC_RELAXED);
	REQUIRE(state != DESTROYED, "this mutex has been destroyed");
	REQUIRE(!OWNER(state), "this mutex is destroyed while it is locked");
	return 0;
}

int pthread_mutex_lock(word *mutex) { return lock(mutex); }
int pthread_mutex_unlock(word *mutex) { return unlock(mutex); }
int pthread_mutex_trylock(word *mutex) { return try_lock(mutex) ? EBUSY : 0; }

/* Any deadline may pass at once. To wait and then succeed is to have tried later. */
INLINE int timed(int error) { return error == EBUSY ? ETIMEDOUT : error; }
int pthread_mutex_timedlock(word *mutex) { return timed(try_lock(mutex)); }

/* A setting is a byte of the attributes. Threads have no priorities, so only a mutex's kind has any effect. */
#define ATTRIBUTE(object, name, byte, highest) \
	int pthread_##object##_set##name(unsigned *attributes, unsigned value) \
	{ \
		if (value > highest) \
			return EINVAL; \
		*attributes = (*attributes & ~(0xff << 8 * byte)) | value << 8 * byte; \
		return 0; \
	} \
	int pthread_##object##_get##name(const unsigned *attributes, int *value) \
	{ \
		*value = *attributes >> 8 * byte & 0xff; \
		return 0; \
	}

int pthread_mutexattr_init(unsigned *attributes) { return *attributes = 0; }
ALIAS(pthread_mutexattr_destroy, nothing);
ATTRIBUTE(mutexattr, type, 0, ERRORCHECK)
ATTRIBUTE(mutexattr, pshared, 1, 1)
ATTRIBUTE(mutexattr, protocol, 2, 2)
ATTRIBUTE(mutexattr, prioceiling, 3, 99)

/* A spin lock has 32 bits. These bits of a control block's address tell it from all others. */
#define SPINNER ((int)(SELF >> 23))
enum { SPIN_DESTROYED = 2 };

INLINE int try_spin(int *lock)
{
	int owner = CAS(lock, 0, SPINNER, ACQUIRE);
	REQUIRE(owner != SPIN_DESTROYED, "this spin lock has been destroyed");
	return owner ? EBUSY : 0;
}

int pthread_spin_init(int *lock) { return *lock = 0; }
int pthread_spin_trylock(int *lock) { return try_spin(lock); }

int pthread_spin_lock(int *lock)
{
	while (try_spin(lock))
		;
	return 0;
}

/* An update would be a fence under TSO, where a real unlock is only a store. */
int pthread_spin_unlock(int *lock)
{
	REQUIRE(LOAD(lock, RELAXED) == SPINNER, "this spin lock is not locked by this thread");
	STORE(lock, 0, RELEASE);
	return 0;
}

int pthread_spin_destroy(int *lock)
{
	REQUIRE(!CAS(lock, 0, SPIN_DESTROYED, RELAXED), "this spin lock is locked, or has been destroyed");
	return 0;
}
