/* Waiting on an address. As in Linux, each has a queue under a lock. */

enum { QUEUES = 16 };
static struct queue {
	word address, mutex, condition, notices;
} wait_queues[QUEUES];

static struct queue *queue_for(const void *address)
{
	for (struct queue *queue = wait_queues; queue < wait_queues + QUEUES; queue++) {
		word owner = CAS(&queue->address, 0, (word)address, RELAXED);
		if (!owner || owner == (word)address)
			return queue;
	}
	__axiomatic_refuse("waiting on more than 16 atomic objects is not supported");
}

static int futex_wait(const int *address, int expected, int timed)
{
	if (LOAD(address, RELAXED) != expected)
		return EAGAIN;
	/* To sleep and then leave unwoken is to leave at once and be slow. */
	if (!__axiomatic_may_succeed())
		return 0;
	if (timed && __axiomatic_choose(0, 1))
		return ETIMEDOUT;
	struct queue *queue = queue_for(address);
	lock(&queue->mutex);
	int error = LOAD(address, RELAXED) == expected ? wait_for_signal(&queue->condition, &queue->mutex, !timed) : EAGAIN;
	unlock(&queue->mutex);
	return error;
}

static int futex_wake(const int *address, int most)
{
	struct queue *queue = queue_for(address);
	int woken = 0;
	lock(&queue->mutex);
	for (; (!woken || woken < most) && LOAD(&queue->condition, RELAXED) & UNSIGNALLED; woken++)
		pthread_cond_signal(&queue->condition);
	unlock(&queue->mutex);
	return woken;
}

enum { SYS_FUTEX = 202, FUTEX_WAIT = 0, FUTEX_WAKE = 1, FUTEX_PRIVATE = 128 };

long syscall(long number, const int *address, int operation, int value, const void *timeout)
{
	operation &= ~FUTEX_PRIVATE;
	if (number != SYS_FUTEX || (operation != FUTEX_WAIT && operation != FUTEX_WAKE))
		__axiomatic_refuse("of the system calls, only FUTEX_WAIT and FUTEX_WAKE are supported");
	if (operation == FUTEX_WAKE)
		return futex_wake(address, value);
	int error = futex_wait(address, value, timeout != NULL);
	return error ? errno = error, -1 : 0;
}
