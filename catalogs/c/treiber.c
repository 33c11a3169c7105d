/* Treiber's stack: each thread pushes a node, and pops one. With -D BUG, a popped node is freed at once, while
 * another thread may still be about to read its link. */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#ifndef N
#define N 2
#endif

struct node {
	int value;
	struct node *next;
};

static _Atomic(struct node *) top;

static void push(int value)
{
	struct node *node = malloc(sizeof *node);
	struct node *old = atomic_load_explicit(&top, memory_order_relaxed);
	node->value = value;
	do
		node->next = old;
	while (!atomic_compare_exchange_strong_explicit(&top, &old, node, memory_order_release, memory_order_relaxed));
}

static int pop(void)
{
	struct node *node = atomic_load_explicit(&top, memory_order_acquire);
	while (node && !atomic_compare_exchange_weak_explicit(&top, &node, node->next, memory_order_acquire,
							      memory_order_acquire))
		;
	if (!node)
		return 0;
	int value = node->value;
#ifdef BUG
	free(node);
#endif
	return value;
}

static void *worker(void *slot)
{
	int *value = slot;
	push(*value);
	*value = pop();
	return NULL;
}

int main(void)
{
	pthread_t threads[N];
	int values[N], popped = 0;
	for (int i = 0; i < N; i++) {
		values[i] = 1 << i;
		pthread_create(&threads[i], NULL, worker, &values[i]);
	}
	for (int i = 0; i < N; i++) {
		pthread_join(threads[i], NULL);
		popped |= values[i];
	}
	assert(popped == (1 << N) - 1);
}
