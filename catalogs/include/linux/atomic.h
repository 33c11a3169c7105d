/* atomic_t, atomic64_t and atomic_long_t, whose functions are made by the macros here. */
#pragma once

#include <asm/barrier.h>
#include <asm/cmpxchg.h>

/* <stdatomic.h> has these names for other operations, with the arguments the other way round. */
#ifdef atomic_fetch_add
#error "<linux/atomic.h> and <stdatomic.h> cannot be used in one file"
#endif

#define ATOMIC_INIT(value) { (value) }
#define ATOMIC64_INIT(value) { (value) }
#define ATOMIC_LONG_INIT(value) { (value) }

#define __PRIMITIVE static inline __attribute__((always_inline))
#define __FETCH(operation, value, ...) __update(&v->counter, operation, value, 0, __VA_ARGS__)

/* a is the prefix of the names, T the counter's type, and s the suffix of the order. */
#define __ORDERED(a, T, s, ...) \
	__PRIMITIVE T a##_fetch_add##s(T i, a##_t *v) { return __FETCH("add", i, __VA_ARGS__); } \
	__PRIMITIVE T a##_fetch_sub##s(T i, a##_t *v) { return __FETCH("sub", i, __VA_ARGS__); } \
	__PRIMITIVE T a##_fetch_and##s(T i, a##_t *v) { return __FETCH("and", i, __VA_ARGS__); } \
	__PRIMITIVE T a##_fetch_or##s(T i, a##_t *v) { return __FETCH("or", i, __VA_ARGS__); } \
	__PRIMITIVE T a##_fetch_xor##s(T i, a##_t *v) { return __FETCH("xor", i, __VA_ARGS__); } \
	__PRIMITIVE T a##_fetch_andnot##s(T i, a##_t *v) { return a##_fetch_and##s(~i, v); } \
	__PRIMITIVE T a##_fetch_inc##s(a##_t *v) { return a##_fetch_add##s(1, v); } \
	__PRIMITIVE T a##_fetch_dec##s(a##_t *v) { return a##_fetch_sub##s(1, v); } \
	__PRIMITIVE T a##_add_return##s(T i, a##_t *v) { return a##_fetch_add##s(i, v) + i; } \
	__PRIMITIVE T a##_sub_return##s(T i, a##_t *v) { return a##_fetch_sub##s(i, v) - i; } \
	__PRIMITIVE T a##_inc_return##s(a##_t *v) { return a##_add_return##s(1, v); } \
	__PRIMITIVE T a##_dec_return##s(a##_t *v) { return a##_sub_return##s(1, v); } \
	__PRIMITIVE bool a##_add_negative##s(T i, a##_t *v) { return a##_add_return##s(i, v) < 0; } \
	__PRIMITIVE T a##_xchg##s(a##_t *v, T i) { return xchg##s(&v->counter, i); } \
	__PRIMITIVE T a##_cmpxchg##s(a##_t *v, T old, T i) { return cmpxchg##s(&v->counter, old, i); } \
	__PRIMITIVE bool a##_try_cmpxchg##s(a##_t *v, T *old, T i) { return try_cmpxchg##s(&v->counter, old, i); }

#define __ATOMIC_TYPE(a, T) \
	typedef struct { \
		T counter; \
	} a##_t; \
	__ORDERED(a, T, , __FULL) \
	__ORDERED(a, T, _relaxed, __RELAXED) \
	__ORDERED(a, T, _acquire, __ACQUIRE) \
	__ORDERED(a, T, _release, __RELEASE) \
	__PRIMITIVE T a##_read(const a##_t *v) { return READ_ONCE(v->counter); } \
	__PRIMITIVE T a##_read_acquire(const a##_t *v) { return smp_load_acquire(&v->counter); } \
	__PRIMITIVE void a##_set(a##_t *v, T i) { WRITE_ONCE(v->counter, i); } \
	__PRIMITIVE void a##_set_release(a##_t *v, T i) { smp_store_release(&v->counter, i); } \
	__PRIMITIVE void a##_add(T i, a##_t *v) { __FETCH("add", i, "noreturn", "once"); } \
	__PRIMITIVE void a##_sub(T i, a##_t *v) { __FETCH("sub", i, "noreturn", "once"); } \
	__PRIMITIVE void a##_and(T i, a##_t *v) { __FETCH("and", i, "noreturn", "once"); } \
	__PRIMITIVE void a##_or(T i, a##_t *v) { __FETCH("or", i, "noreturn", "once"); } \
	__PRIMITIVE void a##_xor(T i, a##_t *v) { __FETCH("xor", i, "noreturn", "once"); } \
	__PRIMITIVE void a##_andnot(T i, a##_t *v) { a##_and(~i, v); } \
	__PRIMITIVE void a##_inc(a##_t *v) { a##_add(1, v); } \
	__PRIMITIVE void a##_dec(a##_t *v) { a##_sub(1, v); } \
	__PRIMITIVE bool a##_sub_and_test(T i, a##_t *v) { return !a##_sub_return(i, v); } \
	__PRIMITIVE bool a##_inc_and_test(a##_t *v) { return !a##_inc_return(v); } \
	__PRIMITIVE bool a##_dec_and_test(a##_t *v) { return !a##_dec_return(v); } \
	__PRIMITIVE T a##_fetch_add_unless(a##_t *v, T i, T limit) \
	{ \
		T old = a##_read(v); \
		while (old != limit && !a##_try_cmpxchg(v, &old, old + i)) \
			; \
		return old; \
	} \
	__PRIMITIVE bool a##_add_unless(a##_t *v, T i, T limit) { return a##_fetch_add_unless(v, i, limit) != limit; } \
	__PRIMITIVE bool a##_inc_not_zero(a##_t *v) { return a##_add_unless(v, 1, 0); }

__ATOMIC_TYPE(atomic, int)
__ATOMIC_TYPE(atomic64, s64)
__ATOMIC_TYPE(atomic_long, long)

#define atomic_cond_read_relaxed(v, test) smp_cond_load_relaxed(&(v)->counter, test)
#define atomic_cond_read_acquire(v, test) smp_cond_load_acquire(&(v)->counter, test)
#define atomic64_cond_read_relaxed atomic_cond_read_relaxed
#define atomic64_cond_read_acquire atomic_cond_read_acquire
#define atomic_long_cond_read_relaxed atomic_cond_read_relaxed
#define atomic_long_cond_read_acquire atomic_cond_read_acquire
