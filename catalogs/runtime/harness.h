/* The calls of GenMC, Dartagnan and SV-COMP. A condition is a long here, so any prototype of the user's fits. */

void __VERIFIER_assume(long condition) { __axiomatic_assume(condition != 0); }
void __VERIFIER_assert(long condition) { __axiomatic_assert(condition != 0); }
ALIAS(assume_abort_if_not, __VERIFIER_assume);
ALIAS(__VERIFIER_error, abort);
ALIAS(reach_error, abort);

/* The engine finds spin loops by itself, and a bound must not pass for a proof. */
ALIAS(__VERIFIER_loop_bound, nothing);
ALIAS(__VERIFIER_loop_begin, nothing);
ALIAS(__VERIFIER_spin_start, nothing);

/* It vouches for an iteration that writes, as when it takes and releases a lock. */
void __VERIFIER_spin_end(long done)
{
	if (!done)
		__axiomatic_futile();
}

_Bool __VERIFIER_nondet_bool(void) { return __axiomatic_choose(0, 1); }
char __VERIFIER_nondet_char(void) { return __axiomatic_choose(-128, 127); }
unsigned char __VERIFIER_nondet_uchar(void) { return __axiomatic_choose(0, 255); }
long __VERIFIER_nondet_long(void) { return SAMPLE(-1, 7); }
ALIAS(__VERIFIER_nondet_int, __VERIFIER_nondet_long);
ALIAS(__VERIFIER_nondet_uint, __VERIFIER_nondet_long);
ALIAS(__VERIFIER_nondet_ulong, __VERIFIER_nondet_long);
ALIAS(__VERIFIER_nondet_short, __VERIFIER_nondet_long);
ALIAS(__VERIFIER_nondet_ushort, __VERIFIER_nondet_long);

/* In <genmc.h> that name is no choice: as in GenMC, each thread draws from a generator with a fixed seed. */
int __genmc_nondet_int(void)
{
	static _Thread_local word state;
	__axiomatic_seeded();
	state = state * 6364136223846793005ul + 1442695040888963407ul;
	return state >> 33;
}

ALIAS(__genmc_optional, __VERIFIER_nondet_bool);

/* A hazard pointer is known by its address. Protection takes no event, and orders nothing. */
void *__VERIFIER_hp_alloc(void) { return __axiomatic_heap(1, 0); }
void __VERIFIER_hp_clear(void *hazard) { __axiomatic_protect(hazard, NULL); }

void *__genmc_protect(void *hazard, void *object)
{
	__axiomatic_protect(hazard, object);
	return object;
}

void __VERIFIER_hp_free(void *hazard)
{
	__axiomatic_protect(hazard, NULL);
	__axiomatic_free(hazard);
}

void __VERIFIER_hp_retire(void *object)
{
	if (object)
		__axiomatic_retire(object);
}

/* Atomic sections exclude each other, but not the code outside them. */
static word atomic_section = RECURSIVE;
void __VERIFIER_atomic_begin(void) { lock(&atomic_section); }
void __VERIFIER_atomic_end(void) { REQUIRE(!unlock(&atomic_section), "no atomic section has begun"); }

unsigned __VERIFIER_tid(void)
{
	__axiomatic_identify();
	return SPINNER;
}

struct thread *__VERIFIER_spawn(void *function, void *argument) { return spawn(run, function, argument); }
ALIAS(__VERIFIER_spawn_symmetric, __VERIFIER_spawn);
void *__VERIFIER_join(struct thread *thread) { return join_for_result(thread); }
void __VERIFIER_join_symmetric(struct thread *thread) { await_end(thread); }
