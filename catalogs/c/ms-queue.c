/* Michael and Scott's queue, with two producers and a consumer. Nodes are not reclaimed. With -D BUG, a node is
 * linked by a relaxed update, so its contents may not have arrived. */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

#ifdef BUG
#define LINK_ORDER memory_order_relaxed
#else
#define LINK_ORDER memory_order_release
#endif

struct node {
	int value;
	_Atomic(struct node *) next;
};

static struct node dummy;
static _Atomic(struct node *) head = &dummy, tail = &dummy;

static bool swing(_Atomic(struct node *) *pointer, struct node *from, struct node *to)
{
	return atomic_compare_exchange_strong_explicit(pointer, &from, to, memory_order_release, memory_order_relaxed);
}

static void enqueue(int value)
{
	struct node *node = calloc(1, sizeof *node);
	node->value = value;
	for (;;) {
		struct node *last = atomic_load_explicit(&tail, memory_order_acquire);
		struct node *next = atomic_load_explicit(&last->next, memory_order_acquire);
		if (next) {
			swing(&tail, last, next);
		} else if (atomic_compare_exchange_weak_explicit(&last->next, &next, node, LINK_ORDER,
								 memory_order_relaxed)) {
			swing(&tail, last, node);
			return;
		}
	}
}

/* Gives 0 if the queue is empty. */
static int dequeue(void)
{
	for (;;) {
		struct node *first = atomic_load_explicit(&head, memory_order_acquire);
		struct node *next = atomic_load_explicit(&first->next, memory_order_acquire);
		if (!next)
			return 0;
		if (first == atomic_load_explicit(&tail, memory_order_relaxed))
			swing(&tail, first, next);
		else if (swing(&head, first, next))
			return next->value;
	}
}

static void *producer(void *value)
{
	enqueue((long)value);
	return NULL;
}

static void *consumer(void *result)
{
	*(int *)result = dequeue();
	return NULL;
}

int main(void)
{
	pthread_t threads[3];
	int sum;
	pthread_create(&threads[0], NULL, producer, (void *)1);
	pthread_create(&threads[1], NULL, producer, (void *)10);
	pthread_create(&threads[2], NULL, consumer, &sum);
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
	for (int value; (value = dequeue());)
		sum += value;
	assert(sum == 11);
}
