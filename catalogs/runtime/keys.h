/* What a thread keeps for itself, and cleans up at its end. */

enum { KEYS = 16, DESTRUCTOR_ROUNDS = 4 };
enum { UNUSED_KEY = KEYS }; /* Every std::thread stores under it what only futures would read. */

static unsigned keys_made;
static struct key {
	word valid;
	void (*destructor)(void *);
} keys[KEYS];
static _Thread_local void *specific[KEYS];

INLINE struct key *valid_key(unsigned key)
{
	REQUIRE(key < KEYS && LOAD(&keys[key].valid, RELAXED), "this key was not created, or has been deleted");
	return &keys[key];
}

int pthread_key_create(unsigned *result, void (*destructor)(void *))
{
	unsigned key = FETCH(add, &keys_made, 1, RELAXED) + 1; /* So a key that is still zero is no key. */
	if (key >= KEYS)
		__axiomatic_refuse("more than 15 thread-specific keys are not supported");
	keys[key].destructor = destructor;
	STORE(&keys[key].valid, 1, RELAXED);
	*result = key;
	return 0;
}

int pthread_key_delete(unsigned key)
{
	STORE(&valid_key(key)->valid, 0, RELAXED);
	return 0;
}

void *pthread_getspecific(unsigned key)
{
	valid_key(key);
	return specific[key];
}

int pthread_setspecific(unsigned key, void *value)
{
	if (key == UNUSED_KEY)
		return 0;
	valid_key(key);
	specific[key] = value;
	return 0;
}

static void destroy_specifics(void)
{
	for (int round = 0, again = 1; again && round < DESTRUCTOR_ROUNDS; round++) {
		again = 0;
		for (unsigned key = 1; key < KEYS; key++) {
			void *value = specific[key];
			if (value && LOAD(&keys[key].valid, RELAXED) && keys[key].destructor) {
				specific[key] = NULL;
				keys[key].destructor(value);
				again = 1;
			}
		}
	}
}

/* Two stacks: the destructors of C++'s thread_local objects, and the handlers of pthread_cleanup_push. */
static _Thread_local struct handler *destructors, *cleanups;

INLINE void run_handlers(struct handler **stack)
{
	for (struct handler *handler; (handler = *stack);) {
		*stack = handler->next;
		handler->function(handler->argument);
	}
}

int __cxa_thread_atexit(void (*function)(void *), void *argument)
{
	struct handler *handler = new_handler(function, argument);
	handler->next = destructors;
	destructors = handler;
	return 0;
}

static void destroy_thread_locals(void)
{
	if (USES(__cxa_thread_atexit))
		run_handlers(&destructors);
}

void _pthread_cleanup_push(struct handler *handler, void (*function)(void *), void *argument)
{
	handler->function = function;
	handler->argument = argument;
	handler->next = cleanups;
	cleanups = handler;
}

void _pthread_cleanup_pop(struct handler *handler, int run)
{
	cleanups = handler->next;
	if (run)
		handler->function(handler->argument);
}
