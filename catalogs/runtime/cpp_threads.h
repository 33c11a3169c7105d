/* What C++ programs need from the binary of libc++, under its mangled names: threads and waiting. */

/* std::thread is a handle, which is null unless it is joinable. */
INLINE struct thread *take_handle(struct thread **handle)
{
	struct thread *thread = *handle;
	if (!thread)
		__axiomatic_refuse("this thread is not joinable, so an exception is thrown, which is not supported");
	*handle = NULL;
	return thread;
}

void _ZNSt3__16thread4joinEv(struct thread **handle) { await_end(take_handle(handle)); }
void _ZNSt3__16thread6detachEv(struct thread **handle) { take_handle(handle); }
void _ZNSt3__16threadD1Ev(struct thread **handle) { __axiomatic_assert(!*handle); }
unsigned _ZNSt3__16thread20hardware_concurrencyEv(void) { return get_nprocs(); }
ALIAS(_ZNSt3__115__thread_structC1Ev, nothing);
ALIAS(_ZNSt3__115__thread_structD1Ev, nothing);

const unsigned *_ZNSt3__119__thread_local_dataEv(void)
{
	static const unsigned key = UNUSED_KEY;
	return &key;
}

/* Time stands still for a thread, until one of its waits times out. */
static _Thread_local long nanoseconds;
long _ZNSt3__16chrono12steady_clock3nowEv(void) { return time(NULL) + nanoseconds; }
long _ZNSt3__16chrono12system_clock3nowEv(void) { return (time(NULL) + nanoseconds + 999) / 1000; }

/* As in libc++, it fails only if the mutex is held. Needless failures would keep std::lock going for ever. */
_Bool _ZNSt3__15mutex8try_lockEv(word *mutex) { return !try_lock(mutex); }
ALIAS(_ZNSt3__15mutex4lockEv, pthread_mutex_lock);
ALIAS(_ZNSt3__15mutex6unlockEv, mtx_unlock);
ALIAS(_ZNSt3__15mutexD1Ev, pthread_mutex_destroy);

void _ZNSt3__115recursive_mutexC1Ev(word *mutex) { *mutex = RECURSIVE; }
ALIAS(_ZNSt3__115recursive_mutex8try_lockEv, _ZNSt3__15mutex8try_lockEv);
ALIAS(_ZNSt3__115recursive_mutex4lockEv, pthread_mutex_lock);
ALIAS(_ZNSt3__115recursive_mutex6unlockEv, mtx_unlock);
ALIAS(_ZNSt3__115recursive_mutexD1Ev, pthread_mutex_destroy);

/* The first word of its mutex serves as a read-write lock. The two condition variables are only destroyed. */
struct shared_mutex {
	word lock[5], gates[2][6];
};

void _ZNSt3__119__shared_mutex_baseC1Ev(struct shared_mutex *mutex)
{
	mutex->lock[0] = mutex->gates[0][0] = mutex->gates[1][0] = 0;
}

_Bool _ZNSt3__119__shared_mutex_base8try_lockEv(word *lock) { return !try_write(lock); }

_Bool _ZNSt3__119__shared_mutex_base15try_lock_sharedEv(word *lock) { return !pthread_rwlock_tryrdlock(lock); }

ALIAS(_ZNSt3__119__shared_mutex_base4lockEv, pthread_rwlock_wrlock);
ALIAS(_ZNSt3__119__shared_mutex_base11lock_sharedEv, pthread_rwlock_rdlock);
ALIAS(_ZNSt3__119__shared_mutex_base6unlockEv, pthread_rwlock_unlock);
ALIAS(_ZNSt3__119__shared_mutex_base13unlock_sharedEv, pthread_rwlock_unlock);

/* A unique_lock starts with a pointer to its mutex. */
void _ZNSt3__118condition_variable4waitERNS_11unique_lockINS_5mutexEEE(word *condition, word **lock)
{
	pthread_cond_wait(condition, *lock);
}

void _ZNSt3__118condition_variable15__do_timed_waitERNS_11unique_lockINS_5mutexEEENS_6chrono10time_pointINS5_12system_clockENS5_8durationIxNS_5ratioILl1ELl1000000000EEEEEEE(
	word *condition, word **lock, long deadline)
{
	if (pthread_cond_timedwait(condition, *lock) && deadline > nanoseconds)
		nanoseconds = deadline;
}

ALIAS(_ZNSt3__118condition_variable10notify_oneEv, pthread_cond_signal);
ALIAS(_ZNSt3__118condition_variable10notify_allEv, pthread_cond_broadcast);
ALIAS(_ZNSt3__118condition_variableD1Ev, pthread_cond_destroy);

/* std::call_once, whose header tests for all ones. */
void _ZNSt3__111__call_onceERVmPvPFvS2_E(word *flag, void *argument, void (*function)(void *))
{
	if (FIRST_AT(flag)) {
		function(argument);
		STORE(flag, -1ul, RELEASE);
	}
}

/* std::barrier. The last to arrive gets true. */
struct arrivals {
	const long *expected;
	long count;
};

struct arrivals *_ZNSt3__134__construct_barrier_algorithm_baseERl(const long *expected)
{
	struct arrivals *arrivals = __axiomatic_heap(sizeof *arrivals, 1);
	arrivals->expected = expected;
	return arrivals;
}

_Bool _ZNSt3__131__arrive_barrier_algorithm_baseEPNS_24__barrier_algorithm_baseEh(struct arrivals *arrivals)
{
	long expected = *arrivals->expected;
	if (FETCH(add, &arrivals->count, 1, ACQ_REL) + 1 < expected)
		return 0;
	STORE(&arrivals->count, 0, RELAXED);
	return 1;
}

ALIAS(_ZNSt3__132__destroy_barrier_algorithm_baseEPNS_24__barrier_algorithm_baseE, free);

/* atomic::wait and notify. A thread sleeps only where hangs matter: see include/__thread/poll_with_backoff.h. */
INLINE void notify(const void *address, int (*wake)(word *))
{
	if (__axiomatic_hangs_matter()) {
		struct queue *queue = queue_for(address);
		lock(&queue->mutex);
		FETCH(add, &queue->notices, 1, RELEASE);
		wake(&queue->condition);
		unlock(&queue->mutex);
	}
}

int _ZNSt3__123__atomic_monitor_globalEPKv(const void *address) { return LOAD(&queue_for(address)->notices, ACQUIRE); }

void _ZNSt3__126__atomic_wait_global_tableEPKvi(const void *address, int notices)
{
	struct queue *queue = queue_for(address);
	lock(&queue->mutex);
	if (LOAD(&queue->notices, RELAXED) == notices)
		wait_for_signal(&queue->condition, &queue->mutex, 1);
	unlock(&queue->mutex);
}

void _ZNSt3__120__atomic_wait_nativeILm4EEEvPKvS2_(const int *address, const int *old)
{
	int notices = _ZNSt3__123__atomic_monitor_globalEPKv(address);
	if (LOAD(address, RELAXED) == *old)
		_ZNSt3__126__atomic_wait_global_tableEPKvi(address, notices);
}

void _ZNSt3__132__atomic_notify_one_global_tableEPKv(const void *address) { notify(address, pthread_cond_signal); }
void _ZNSt3__132__atomic_notify_all_global_tableEPKv(const void *address) { notify(address, pthread_cond_broadcast); }
ALIAS(_ZNSt3__126__atomic_notify_one_nativeILm4EEEvPKv, _ZNSt3__132__atomic_notify_one_global_tableEPKv);
ALIAS(_ZNSt3__126__atomic_notify_all_nativeILm4EEEvPKv, _ZNSt3__132__atomic_notify_all_global_tableEPKv);
