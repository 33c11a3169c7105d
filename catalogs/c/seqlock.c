/* A sequence lock keeps two values equal for its readers. With -D BUG, the reader lacks its fence, and may accept
 * half of an update. */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>

static atomic_uint sequence;
static atomic_int left, right;

static void update(int value)
{
	unsigned start = atomic_load_explicit(&sequence, memory_order_relaxed);
	atomic_store_explicit(&sequence, start + 1, memory_order_relaxed);
	atomic_thread_fence(memory_order_release);
	atomic_store_explicit(&left, value, memory_order_relaxed);
	atomic_store_explicit(&right, value, memory_order_relaxed);
	atomic_store_explicit(&sequence, start + 2, memory_order_release);
}

static void *reader(void *unused)
{
	unsigned start;
	int first, second;
	do {
		start = atomic_load_explicit(&sequence, memory_order_acquire);
		first = atomic_load_explicit(&left, memory_order_relaxed);
		second = atomic_load_explicit(&right, memory_order_relaxed);
#ifndef BUG
		atomic_thread_fence(memory_order_acquire);
#endif
	} while (start % 2 || atomic_load_explicit(&sequence, memory_order_relaxed) != start);
	assert(first == second);
	return NULL;
}

int main(void)
{
	pthread_t thread;
	pthread_create(&thread, NULL, reader, NULL);
	update(1);
	update(2);
	pthread_join(thread, NULL);
}
