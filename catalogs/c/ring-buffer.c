/* A ring for one producer and one consumer. With -D BUG, the consumer gives a slot back by a relaxed store, so
 * the producer may overwrite it while it is being read. */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>

#define SLOTS 2
#ifndef ITEMS
#define ITEMS 4
#endif

static struct {
	int slots[SLOTS];
	atomic_uint written, read;
} ring;

static void put(int item)
{
	unsigned written = atomic_load_explicit(&ring.written, memory_order_relaxed);
	while (written - atomic_load_explicit(&ring.read, memory_order_acquire) == SLOTS)
		;
	ring.slots[written % SLOTS] = item;
	atomic_store_explicit(&ring.written, written + 1, memory_order_release);
}

static int get(void)
{
	unsigned read = atomic_load_explicit(&ring.read, memory_order_relaxed);
	while (atomic_load_explicit(&ring.written, memory_order_acquire) == read)
		;
	int item = ring.slots[read % SLOTS];
#ifdef BUG
	atomic_store_explicit(&ring.read, read + 1, memory_order_relaxed);
#else
	atomic_store_explicit(&ring.read, read + 1, memory_order_release);
#endif
	return item;
}

static void *producer(void *unused)
{
	for (int item = 0; item < ITEMS; item++)
		put(item);
	return NULL;
}

int main(void)
{
	pthread_t thread;
	pthread_create(&thread, NULL, producer, NULL);
	for (int item = 0; item < ITEMS; item++)
		assert(get() == item);
	pthread_join(thread, NULL);
}
