/* Threads. Creating, starting, ending and joining take one event each. */

struct thread {
	word started;
	word done; /* 0 while it runs. */
	void *result;
	word claimed; /* By a join or a detach. Only a program that can detach keeps it. */
};
enum { WITHOUT_RESULT = 1, WITH_RESULT };

INLINE void start(void)
{
	while (!LOAD(&__axiomatic_self()->started, ACQUIRE))
		;
}

INLINE void finish(void *result)
{
	if (USES(__cxa_thread_atexit))
		destroy_thread_locals();
	if (USES(pthread_key_create) || USES(tss_create))
		destroy_specifics();
	struct thread *self = __axiomatic_self();
	if (result)
		self->result = result;
	STORE(&self->done, result ? WITH_RESULT : WITHOUT_RESULT, RELEASE);
}

static void run(void *(*function)(void *), void *argument)
{
	start();
	finish(function(argument));
}

INLINE struct thread *spawn(void *runner, void *function, void *argument)
{
	struct thread *child = __axiomatic_child();
	STORE(&child->started, 1, RELEASE);
	__axiomatic_spawn(runner, function, argument);
	return child;
}

/* Of two claims, one sees the other in some execution. An update would be a fence under some models. */
static int claim(struct thread *thread)
{
	REQUIRE(thread != NULL, "this thread was never created");
	REQUIRE(!LOAD(&thread->claimed, RELAXED), "this thread has been joined or detached already");
	STORE(&thread->claimed, 1, RELAXED);
	return 0;
}

INLINE word await_end(struct thread *thread)
{
	REQUIRE(thread != NULL, "this thread was never created");
	REQUIRE(thread != __axiomatic_self(), "a thread joins itself");
	word done = WITHOUT_RESULT;
	if (!__axiomatic_joining(thread)) {
		if (USES(pthread_detach) || USES(thrd_detach) || USES(pthread_attr_setdetachstate))
			claim(thread);
		while (!(done = LOAD(&thread->done, ACQUIRE)))
			;
	}
	__axiomatic_joined(thread);
	return done;
}

INLINE void *join_for_result(struct thread *thread)
{
	__axiomatic_identify();
	return await_end(thread) == WITH_RESULT ? thread->result : NULL;
}

int pthread_create(struct thread **thread, const int *detached, void *function, void *argument)
{
	if (USES(pthread_attr_setdetachstate) && detached && *detached)
		claim(__axiomatic_child());
	*thread = spawn(run, function, argument);
	return 0;
}

int pthread_join(struct thread *thread, void **result)
{
	if (result)
		*result = join_for_result(thread);
	else
		await_end(thread);
	return 0;
}

void pthread_exit(void *result)
{
	if (USES(_pthread_cleanup_push))
		run_handlers(&cleanups);
	finish(result);
	__axiomatic_exit();
}

struct thread *pthread_self(void)
{
	__axiomatic_identify();
	return __axiomatic_self();
}

int pthread_equal(struct thread *one, struct thread *other) { return one == other; }

int pthread_detach(struct thread *thread) { return claim(thread); }

/* Of a thread's attributes, only the first word is kept: whether it starts detached. */
int pthread_attr_init(int *detached) { return *detached = 0; }
int pthread_attr_setdetachstate(int *detached, unsigned state) { return state > 1 ? EINVAL : (*detached = state, 0); }
int pthread_attr_getdetachstate(const int *detached, int *state) { return *state = *detached, 0; }

/* None of these changes what a thread can do. */
ALIAS(pthread_yield, nothing);
ALIAS(pthread_setname_np, nothing);
ALIAS(pthread_setaffinity_np, nothing);
ALIAS(pthread_attr_destroy, nothing);
ALIAS(pthread_attr_setstacksize, nothing);
ALIAS(pthread_attr_setguardsize, nothing);
ALIAS(pthread_attr_setscope, nothing);
ALIAS(pthread_attr_setaffinity_np, nothing);
ALIAS(sched_setaffinity, nothing);

enum { ONCE_NEW, ONCE_DONE, ONCE_RUNNING };

/* Whether the caller is the first. If it is not, this waits until the first has stored ONCE_DONE. */
#define FIRST_AT(flag) \
	({ \
		__typeof(*(flag)) state; \
		do { \
			state = ONCE_NEW; \
			__atomic_compare_exchange_n(flag, &state, ONCE_RUNNING, 0, __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE); \
		} while (state == ONCE_RUNNING); \
		state == ONCE_NEW; \
	})

/* A later call only reads, as a real one does. Even a failed update is a fence under TSO. */
int pthread_once(int *flag, void (*function)(void))
{
	if (LOAD(flag, ACQUIRE) != ONCE_DONE && FIRST_AT(flag)) {
		function();
		STORE(flag, ONCE_DONE, RELEASE);
	}
	return 0;
}
