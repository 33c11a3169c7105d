/* A test-and-set lock guards a counter. With -D BUG, unlocking is relaxed, and the counter has a data race. */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>

#ifndef N
#define N 2
#endif

static atomic_bool locked;
static int counter;

static void lock(void)
{
	while (atomic_exchange_explicit(&locked, 1, memory_order_acquire))
		;
}

static void unlock(void)
{
#ifdef BUG
	atomic_store_explicit(&locked, 0, memory_order_relaxed);
#else
	atomic_store_explicit(&locked, 0, memory_order_release);
#endif
}

static void *worker(void *unused)
{
	lock();
	counter++;
	unlock();
	return NULL;
}

int main(void)
{
	pthread_t threads[N];
	for (int i = 0; i < N; i++)
		pthread_create(&threads[i], NULL, worker, NULL);
	for (int i = 0; i < N; i++)
		pthread_join(threads[i], NULL);
	assert(counter == N);
}
