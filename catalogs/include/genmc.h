/* The harness calls of programs that were written for GenMC. */
#ifndef AXIOMATIC_GENMC_H
#define AXIOMATIC_GENMC_H

#include <assert.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

void __VERIFIER_assume(bool condition);
void __VERIFIER_spin_end(bool leaves);
void __VERIFIER_loop_begin(void);
void __VERIFIER_spin_start(void);
int __VERIFIER_nondet_int(void) __asm__("__genmc_nondet_int"); /* Pseudo-random, with a fixed seed. */

typedef pthread_t __VERIFIER_thread_t;
pthread_t __VERIFIER_spawn(void *(*function)(void *), void *argument);
pthread_t __VERIFIER_spawn_symmetric(void *(*function)(void *), void *argument, pthread_t like);
void *__VERIFIER_join(pthread_t thread);
void __VERIFIER_join_symmetric(pthread_t thread);

/* Ideal hazard pointers. Once an object is retired, only a thread that protects it may access it. */
typedef struct __VERIFIER_hazard __VERIFIER_hp_t;
__VERIFIER_hp_t *__VERIFIER_hp_alloc(void);
void *__genmc_protect(__VERIFIER_hp_t *hazard, void *object);
void __VERIFIER_hp_clear(__VERIFIER_hp_t *hazard);
void __VERIFIER_hp_free(__VERIFIER_hp_t *hazard);
void __VERIFIER_hp_retire(void *object);
#define __VERIFIER_hp_protect(hazard, source) \
	__genmc_protect(hazard, __atomic_load_n((void **)(source), __ATOMIC_ACQUIRE))

/* The code may be skipped. If it is not, the execution ends with it. */
bool __genmc_optional(void);
#define __VERIFIER_optional(...) do { if (__genmc_optional()) { __VA_ARGS__; __VERIFIER_assume(0); } } while (0)

typedef struct __VERIFIER_plock { pthread_mutex_t lock; } __VERIFIER_plock_t;
#define __VERIFIER_plock_lock(plock) pthread_mutex_lock(&(plock)->lock)
#define __VERIFIER_plock_unlock(plock) pthread_mutex_unlock(&(plock)->lock)

#ifdef __cplusplus
}
#endif

/* These only help GenMC's search. The code in them runs as it is written. */
#define __VERIFIER_local_write(...) do { __VA_ARGS__; } while (0)
#define __VERIFIER_final_write __VERIFIER_local_write
#define __VERIFIER_helped_CAS __VERIFIER_local_write
#define __VERIFIER_helping_CAS __VERIFIER_local_write
#define __VERIFIER_final_CAS(...) ({ __VA_ARGS__; })
#define __VERIFIER_speculative_read __VERIFIER_final_CAS
#define __VERIFIER_confirming_read __VERIFIER_final_CAS
#define __VERIFIER_confirming_CAS __VERIFIER_final_CAS

/* Linearizability is not checked. */
#define __VERIFIER_method_begin(name, argument) ((void)(argument))
#define __VERIFIER_method_end(name, result) ((void)(result))

#endif
