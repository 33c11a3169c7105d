/* A ticket lock guards a counter. With -D BUG, a ticket is taken by a load and a store, so two threads can get
 * the same one. */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>

#ifndef N
#define N 3
#endif

static struct {
	atomic_uint next, serving;
} lock;
static int counter;

static unsigned take_ticket(void)
{
#ifdef BUG
	unsigned ticket = atomic_load_explicit(&lock.next, memory_order_relaxed);
	atomic_store_explicit(&lock.next, ticket + 1, memory_order_relaxed);
	return ticket;
#else
	return atomic_fetch_add_explicit(&lock.next, 1, memory_order_relaxed);
#endif
}

static void *worker(void *unused)
{
	unsigned ticket = take_ticket();
	while (atomic_load_explicit(&lock.serving, memory_order_acquire) != ticket)
		;
	counter++;
	atomic_store_explicit(&lock.serving, ticket + 1, memory_order_release);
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
