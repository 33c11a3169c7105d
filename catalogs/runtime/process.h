/* Endings, output, errno, and what comes from outside the program. */

void abort(void) { __axiomatic_assert(0); }
ALIAS(__assert_fail, abort);

struct handler {
	void (*function)(void *);
	void *argument;
	struct handler *next;
};

INLINE struct handler *new_handler(void (*function)(void *), void *argument)
{
	struct handler *handler = __axiomatic_heap(sizeof *handler, 0);
	handler->function = function;
	handler->argument = argument;
	return handler;
}

static struct handler *exit_handlers;

int __cxa_atexit(void (*function)(void *), void *argument)
{
	struct handler *handler = new_handler(function, argument);
	handler->next = __atomic_exchange_n(&exit_handlers, handler, __ATOMIC_RELAXED);
	return 0;
}

static void call(void *function) { ((void (*)(void))function)(); }
int atexit(void (*function)(void)) { return __cxa_atexit(call, function); }

static void run_exit_handlers(void)
{
	if (USES(atexit) || USES(__cxa_atexit))
		for (struct handler *handler; (handler = LOAD(&exit_handlers, RELAXED));) {
			STORE(&exit_handlers, handler->next, RELAXED);
			handler->function(handler->argument);
		}
}

static void destroy_thread_locals(void);

/* The front end calls this when main has returned. */
void __axiomatic_after_main(void)
{
	destroy_thread_locals();
	run_exit_handlers();
}

void exit(int status)
{
	__axiomatic_after_main();
	__axiomatic_halt();
}

void _Exit(int status) { __axiomatic_halt(); }
ALIAS(_exit, _Exit);

static _Thread_local int errno;
int *__errno_location(void) { return &errno; }

/* Output is dropped, and so are the calls that only affect scheduling. */
static int nothing(void) { return 0; }
ALIAS(printf, nothing);
ALIAS(fprintf, nothing);
ALIAS(vprintf, nothing);
ALIAS(vfprintf, nothing);
ALIAS(puts, nothing);
ALIAS(fputs, nothing);
ALIAS(perror, nothing);
ALIAS(fflush, nothing);
ALIAS(setbuf, nothing);
ALIAS(setvbuf, nothing);
ALIAS(sched_yield, nothing);
ALIAS(sleep, nothing);
ALIAS(usleep, nothing);
ALIAS(nanosleep, nothing);
ALIAS(srand, nothing);
ALIAS(srandom, nothing);

int putchar(int character) { return (unsigned char)character; }
ALIAS(putc, putchar);
ALIAS(fputc, putchar);
size_t fwrite(const void *items, size_t size, size_t count) { return count; }

const char *strerror(int error) { return "error"; }

static char streams[3];
void *const stdin = streams, *const stdout = streams + 1, *const stderr = streams + 2;

/* There are too many values to try. A few small ones may show a bug, but nothing can be proved. */
#define SAMPLE(low, high) (__axiomatic_sample(), __axiomatic_choose(low, high))

int rand(void) { return SAMPLE(0, 7); }
ALIAS(random, rand);
ALIAS(rand_r, rand);

/* The environment is empty, as the arguments of main are. */
char *getenv(const char *name) { return NULL; }

enum { SC_PAGESIZE = 30, SC_NPROCESSORS_CONF = 83, SC_NPROCESSORS_ONLN };
int get_nprocs(void) { return SAMPLE(1, 2); }

long sysconf(int name)
{
	if (name == SC_NPROCESSORS_CONF || name == SC_NPROCESSORS_ONLN)
		return get_nprocs();
	if (name != SC_PAGESIZE)
		__axiomatic_refuse("sysconf is supported only for the page size and the number of processors");
	return 4096;
}

long time(long *result)
{
	__axiomatic_sample();
	return result ? *result = 0 : 0;
}

int clock_gettime(int clock, long *result)
{
	result[0] = result[1] = time(NULL);
	return 0;
}

int gettimeofday(long *result) { return clock_gettime(0, result); }
int timespec_get(long *result, int base) { return clock_gettime(0, result) + base; }
