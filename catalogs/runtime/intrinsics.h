/* What the front end turns into operations. The services are described in axiomatic/program/ops.py. */

typedef unsigned long word;
typedef unsigned long size_t;

void *__axiomatic_heap(size_t size, int zeroed);
void __axiomatic_free(void *address);
void __axiomatic_protect(void *hazard, void *address);
int __axiomatic_arriving(void *barrier);
int __axiomatic_leaving(void *barrier, size_t size, int last);
void __axiomatic_retire(void *address);
size_t __axiomatic_size(void *address);
void __axiomatic_copy(void *to, const void *from, size_t size);
void __axiomatic_fill(void *to, int byte, size_t size);
struct thread *__axiomatic_self(void);
struct thread *__axiomatic_child(void);
void __axiomatic_spawn(void *function, void *first, void *second);
int __axiomatic_joining(struct thread *thread);
void __axiomatic_joined(struct thread *thread);
void __axiomatic_identify(void);
void __axiomatic_exit(void);
void __axiomatic_halt(void);
void __axiomatic_futile(void);
void __axiomatic_sample(void);
void __axiomatic_seeded(void);
int __axiomatic_hangs_matter(void);
void __axiomatic_waiting(void *mutex);
void __axiomatic_trying(void *mutex);

void __axiomatic_assert(int condition);
void __axiomatic_assume(int condition);
void __axiomatic_guessed(int rightly); /* An assumption about a choice. It is no branch and no wait. */
long __axiomatic_choose(long low, long high);
int __axiomatic_may_succeed(void);
void __axiomatic_require(int condition, const char *violation, const char *message);
void __axiomatic_refuse(const char *message);
word __axiomatic_peek(const word *address); /* A plain load of what may be uninitialised. */

long __axiomatic_load(const volatile void *address, size_t size, const char *tag);
void __axiomatic_store(volatile void *address, size_t size, long value, const char *tag);
void __axiomatic_fence(const char *tag);
long __axiomatic_update(volatile void *address, size_t size, const char *operation, long value, long expected,
			const char *read_tag, const char *write_tag, const char *failure_tag);

#define NULL ((void *)0)
#define INLINE static inline __attribute__((always_inline))
#define ALIAS(name, original) extern __typeof(original) name __attribute__((alias(#original)))
#define REQUIRE(condition, message) __axiomatic_require(condition, "misuse", message)

/* Whether the program names a function. build.py defines the constant. */
#define USES(name) ({ extern const int __axiomatic_uses_##name; __axiomatic_uses_##name; })

#define LOAD(address, order) __atomic_load_n(address, __ATOMIC_##order)
#define STORE(address, value, order) __atomic_store_n(address, value, __ATOMIC_##order)
#define FETCH(operation, address, value, order) __atomic_fetch_##operation(address, value, __ATOMIC_##order)
/* A strong compare-and-swap that gives the value read. A failure is relaxed. */
#define CAS(address, expected, value, order) \
	({ \
		__typeof(*(address)) read = (expected); \
		__atomic_compare_exchange_n(address, &read, value, 0, __ATOMIC_##order, __ATOMIC_RELAXED); \
		read; \
	})

/* A control block's address is the name of its thread. Its low bits are zero, and a lock may use them. */
#define SELF ((word)__axiomatic_self())
#define LOW_BITS 0xffffful

enum { EPERM = 1, EAGAIN = 11, EBUSY = 16, EINVAL = 22, EDEADLK = 35, ETIMEDOUT = 110 };
