/* Dartagnan's __LKMM_* calls, with the events that Linux's linux-kernel.def gives. The numbers are its header's. */

enum { ONCE, ACQUIRE, RELEASE, MB };
enum { ADD, SUB, AND, OR, XCHG, CMPXCHG };

/* An intrinsic takes a constant size. */
#define SIZED(intrinsic, ...) \
	(size == 4   ? intrinsic(address, 4, __VA_ARGS__) \
	 : size == 8 ? intrinsic(address, 8, __VA_ARGS__) \
	 : size == 1 ? intrinsic(address, 1, __VA_ARGS__) \
		     : intrinsic(address, 2, __VA_ARGS__))

INLINE void check_size(size_t size)
{
	if (size != 1 && size != 2 && size != 4 && size != 8)
		__axiomatic_refuse("a marked access must have 1, 2, 4 or 8 bytes");
}

long __LKMM_load(void *address, size_t size, int order)
{
	check_size(size);
	return order == ACQUIRE ? SIZED(__axiomatic_load, "acquire") : SIZED(__axiomatic_load, "once");
}

void __LKMM_store(void *address, size_t size, long value, int order)
{
	check_size(size);
	order == RELEASE ? SIZED(__axiomatic_store, value, "release") : SIZED(__axiomatic_store, value, "once");
}

/* As in <linux/rcupdate.h>, to stay here is a hang only if some reader never leaves its section. */
static void synchronize_rcu_wait(void)
{
	if (__axiomatic_hangs_matter() && __axiomatic_choose(0, 1))
		for (;;)
			;
}

void __LKMM_fence(int order)
{
	switch (order) {
	case MB: return __axiomatic_fence("mb");
	case 4: return __axiomatic_fence("wmb");
	case 5: return __axiomatic_fence("rmb");
	case 6: return __axiomatic_fence("rcu-lock");
	case 7: return __axiomatic_fence("rcu-unlock");
	case 8: return synchronize_rcu_wait(), __axiomatic_fence("sync-rcu");
	case 9: return __axiomatic_fence("before-atomic");
	case 10: return __axiomatic_fence("after-atomic");
	case 12: return __axiomatic_fence("barrier");
	/* The model orders by smp_mb__after_spinlock() only through a lock's write in LKW, which is not used here. */
	default: __axiomatic_refuse("this kind of kernel fence is not supported");
	}
}

#define UPDATE(name, read, write) SIZED(__axiomatic_update, name, value, expected, read, write, "once")
#define ARITHMETIC(read, write) \
	(operation == ADD   ? UPDATE("add", read, write) \
	 : operation == SUB ? UPDATE("sub", read, write) \
	 : operation == AND ? UPDATE("and", read, write) \
			    : UPDATE("or", read, write))
#define ANY_UPDATE(read, write) \
	(operation == XCHG	? UPDATE("xchg", read, write) \
	 : operation == CMPXCHG ? UPDATE("cas", read, write) \
				: ARITHMETIC(read, write))

static long update(void *address, size_t size, int operation, long value, long expected, int order)
{
	check_size(size);
	if (order == ACQUIRE)
		return ANY_UPDATE("acquire", "once");
	if (order == RELEASE)
		return ANY_UPDATE("once", "release");
	if (order == MB)
		__axiomatic_fence("mb");
	long old = ANY_UPDATE("once", "once");
	if (order == MB)
		__axiomatic_fence("mb");
	return old;
}

long __LKMM_xchg(void *address, size_t size, long value, int order)
{
	return update(address, size, XCHG, value, 0, order);
}

long __LKMM_cmpxchg(void *address, size_t size, long expected, long value, int order)
{
	int unused = 64 - 8 * size;
	expected = expected << unused >> unused;
	if (order != MB)
		return update(address, size, CMPXCHG, value, expected, order);
	/* A failure has no fences, so the outcome is guessed before the first and checked afterwards. */
	int succeeds = __axiomatic_choose(0, 1);
	long old = succeeds ? update(address, size, CMPXCHG, value, expected, MB) : __LKMM_load(address, size, ONCE);
	__axiomatic_guessed(succeeds == (old == expected));
	return old;
}

void __LKMM_atomic_op(void *address, size_t size, long value, int operation)
{
	long expected = 0;
	check_size(size);
	ARITHMETIC("noreturn", "once");
}

long __LKMM_atomic_fetch_op(void *address, size_t size, long value, int order, int operation)
{
	return update(address, size, operation, value, 0, order);
}

long __LKMM_atomic_op_return(void *address, size_t size, long value, int order, int operation)
{
	long old = update(address, size, operation, value, 0, order);
	return operation == ADD ? old + value : operation == SUB ? old - value : operation == AND ? old & value : old | value;
}

int __LKMM_SPIN_LOCK(int *lock)
{
	while (__axiomatic_update(lock, 4, "cas", 1, 0, "acquire LKR", "once", "once"))
		;
	return 0;
}

int __LKMM_SPIN_UNLOCK(int *lock)
{
	__axiomatic_store(lock, 4, 0, "release UL");
	return 0;
}
