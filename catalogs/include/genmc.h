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

#ifdef __cplusplus
}
#endif

/* These only help GenMC's search. The code in them runs as it is written. */
#define __VERIFIER_local_write(code) do { code; } while (0)
#define __VERIFIER_final_write(code) do { code; } while (0)
#define __VERIFIER_final_CAS(code) (code)
#define __VERIFIER_helped_CAS(code) (code)
#define __VERIFIER_helping_CAS(code) (code)
#define __VERIFIER_speculative_read(code) (code)
#define __VERIFIER_confirming_read(code) (code)
#define __VERIFIER_confirming_CAS(code) (code)
#define __VERIFIER_optional(code) do { code; } while (0)

#endif
