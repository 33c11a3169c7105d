/* <threads.h>, whose thrd_success is 0. */

enum { THRD_BUSY = 1, THRD_ERROR = 2, THRD_TIMEDOUT = 4, MTX_RECURSIVE = 1 };

INLINE int status(int error)
{
	return !error ? 0 : error == EBUSY ? THRD_BUSY : error == ETIMEDOUT ? THRD_TIMEDOUT : THRD_ERROR;
}

static void run_c11(int (*function)(void *), void *argument)
{
	start();
	finish((void *)(long)function(argument));
}

int thrd_create(struct thread **thread, void *function, void *argument)
{
	*thread = spawn(run_c11, function, argument);
	return 0;
}

int thrd_join(struct thread *thread, int *result)
{
	if (result)
		*result = (long)join_for_result(thread);
	else
		await_end(thread);
	return 0;
}

void thrd_exit(int result) { pthread_exit((void *)(long)result); }
ALIAS(thrd_current, pthread_self);
ALIAS(thrd_equal, pthread_equal);
ALIAS(thrd_detach, pthread_detach);
ALIAS(thrd_sleep, nothing);
ALIAS(thrd_yield, nothing);
ALIAS(call_once, pthread_once);

int mtx_init(word *mutex, int type)
{
	*mutex = type & MTX_RECURSIVE ? RECURSIVE : NORMAL;
	return 0;
}

int mtx_unlock(word *mutex)
{
	REQUIRE(!unlock(mutex), "this mutex is not locked by this thread");
	return 0;
}

/* Unlike POSIX, C lets an attempt fail on a mutex that is free. */
int mtx_trylock(word *mutex) { return __axiomatic_may_succeed() ? status(try_lock(mutex)) : THRD_BUSY; }
int mtx_timedlock(word *mutex) { return status(timed(try_lock(mutex))); }
ALIAS(mtx_lock, pthread_mutex_lock);
ALIAS(mtx_destroy, pthread_mutex_destroy);

int cnd_timedwait(word *condition, word *mutex) { return status(pthread_cond_timedwait(condition, mutex)); }
ALIAS(cnd_init, pthread_cond_init);
ALIAS(cnd_destroy, pthread_cond_destroy);
ALIAS(cnd_wait, pthread_cond_wait);
ALIAS(cnd_signal, pthread_cond_signal);
ALIAS(cnd_broadcast, pthread_cond_broadcast);

ALIAS(tss_create, pthread_key_create);
ALIAS(tss_delete, pthread_key_delete);
ALIAS(tss_get, pthread_getspecific);
ALIAS(tss_set, pthread_setspecific);
