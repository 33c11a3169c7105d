/* Threads wait on a condition variable until main opens a gate. With -D BUG, it signals where it should
 * broadcast. That is safe, but `live` finds the thread that sleeps for ever. */
#include <assert.h>
#include <pthread.h>
#include <stdbool.h>

#ifndef N
#define N 2
#endif

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t opened = PTHREAD_COND_INITIALIZER;
static bool is_open;
static int setting;

static void *visitor(void *unused)
{
	pthread_mutex_lock(&mutex);
	while (!is_open)
		pthread_cond_wait(&opened, &mutex);
	pthread_mutex_unlock(&mutex);
	assert(setting == 42);
	return NULL;
}

int main(void)
{
	pthread_t threads[N];
	for (int i = 0; i < N; i++)
		pthread_create(&threads[i], NULL, visitor, NULL);
	setting = 42;
	pthread_mutex_lock(&mutex);
	is_open = true;
	pthread_mutex_unlock(&mutex);
#ifdef BUG
	pthread_cond_signal(&opened);
#else
	pthread_cond_broadcast(&opened);
#endif
	for (int i = 0; i < N; i++)
		pthread_join(threads[i], NULL);
}
