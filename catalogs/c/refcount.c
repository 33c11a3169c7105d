/* The last owner of an object frees it. With -D BUG, it lacks its fence, so the others' reads are not ordered
 * before the free. */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#ifndef N
#define N 3
#endif

struct object {
	atomic_int owners;
	int payload;
};

static void release(struct object *object)
{
	if (atomic_fetch_sub_explicit(&object->owners, 1, memory_order_release) == 1) {
#ifndef BUG
		atomic_thread_fence(memory_order_acquire);
#endif
		free(object);
	}
}

static void *owner(void *shared)
{
	struct object *object = shared;
	assert(object->payload == 42);
	release(object);
	return NULL;
}

int main(void)
{
	pthread_t threads[N];
	struct object *object = malloc(sizeof *object);
	atomic_init(&object->owners, N);
	object->payload = 42;
	for (int i = 0; i < N; i++)
		pthread_create(&threads[i], NULL, owner, object);
	for (int i = 0; i < N; i++)
		pthread_join(threads[i], NULL);
}
