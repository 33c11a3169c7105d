/* What C++ programs need from the binary of libc++, under its mangled names: objects and errors. */

ALIAS(_Znwm, malloc); /* operator new: plain and for arrays, aligned or not, throwing or not. */
ALIAS(_Znam, malloc);
ALIAS(_ZnwmRKSt9nothrow_t, malloc);
ALIAS(_ZnamRKSt9nothrow_t, malloc);
ALIAS(_ZnwmSt11align_val_t, malloc);
ALIAS(_ZnamSt11align_val_t, malloc);
ALIAS(_ZdlPv, free); /* operator delete: the same, and sized or not. */
ALIAS(_ZdaPv, free);
ALIAS(_ZdlPvm, free);
ALIAS(_ZdaPvm, free);
ALIAS(_ZdlPvSt11align_val_t, free);
ALIAS(_ZdaPvSt11align_val_t, free);
ALIAS(_ZdlPvmSt11align_val_t, free);
ALIAS(_ZdaPvmSt11align_val_t, free);

const char __dso_handle, _ZSt7nothrow;

ALIAS(_ZSt9terminatev, abort);
ALIAS(_ZNSt3__122__libcpp_verbose_abortEPKcz, abort);
void __cxa_pure_virtual(void) { REQUIRE(0, "a pure virtual function is called"); }

void __cxa_allocate_exception(void) { __axiomatic_refuse("an exception is thrown, which is not supported"); }
ALIAS(_ZNSt3__120__throw_system_errorEiPKc, __cxa_allocate_exception);

/* The guard of a local static. Its first byte says that it is ready, and its second that a thread is at it. */
int __cxa_guard_acquire(char *guard) { return FIRST_AT(guard + 1); }

void __cxa_guard_release(char *guard)
{
	STORE(guard, 1, RELEASE);
	STORE(guard + 1, ONCE_DONE, RELEASE);
}

/* The control block of a shared_ptr. Both counts are one less than the number of owners. */
struct shared_count {
	void (**methods)(struct shared_count *);
	long owners, weak_owners;
};
enum { ON_ZERO_SHARED_WEAK = 4 };

void _ZNSt3__119__shared_weak_count14__release_weakEv(struct shared_count *count)
{
	if (!FETCH(sub, &count->weak_owners, 1, ACQ_REL))
		count->methods[ON_ZERO_SHARED_WEAK](count);
}

struct shared_count *_ZNSt3__119__shared_weak_count4lockEv(struct shared_count *count)
{
	for (long owners; (owners = LOAD(&count->owners, RELAXED)) != -1;)
		if (CAS(&count->owners, owners, owners + 1, ACQ_REL) == owners)
			return count;
	return NULL;
}

/* The tables of the abstract bases, which an object points to only while it is being constructed. */
void *const _ZTVNSt3__114__shared_countE[5], *const _ZTVNSt3__119__shared_weak_countE[7];
ALIAS(_ZNSt3__119__shared_weak_countD2Ev, nothing);
ALIAS(_ZNKSt3__119__shared_weak_count13__get_deleterERKSt9type_info, nothing);

size_t _ZNSt3__112__next_primeEm(size_t number)
{
	for (size_t divisor = 2; divisor * divisor <= number; divisor++)
		if (number % divisor == 0)
			number++, divisor = 1;
	return number;
}

/* std::hash of bytes, whose value the standard leaves open. */
size_t _ZNSt3__113__hash_memoryEPKvm(const unsigned char *bytes, size_t size)
{
	size_t hash = size;
	while (size--)
		hash = 131 * hash + *bytes++;
	return hash;
}

/* std::sort of numbers. */
#define SORT(type, code) \
	static int order_##code(const void *a, const void *b) { return *(type *)a > *(type *)b; } \
	void _ZNSt3__16__sortIRNS_6__lessI##code##code##EEP##code##EEvT0_S5_T_(type *first, type *last) \
	{ \
		qsort((char *)first, last - first, sizeof *first, order_##code); \
	}
SORT(int, i)
SORT(unsigned, j)
SORT(long, l)
SORT(unsigned long, m)
SORT(long long, x)
SORT(unsigned long long, y)

/* std::to_string. A string of up to 22 characters is twice its length in one byte, and then its text. */
static void unsigned_to_string(char *string, word value, int negative)
{
	int length = 1 + negative;
	for (word rest = value; rest > 9; rest /= 10)
		length++;
	__axiomatic_fill(string, 0, 24);
	string[0] = 2 * length;
	string[1] = '-';
	for (; length > negative; value /= 10)
		string[length--] = '0' + value % 10;
}

void _ZNSt3__19to_stringEm(char *string, word value) { unsigned_to_string(string, value, 0); }
void _ZNSt3__19to_stringEj(char *string, unsigned value) { unsigned_to_string(string, value, 0); }
void _ZNSt3__19to_stringEl(char *string, long value) { unsigned_to_string(string, labs(value), value < 0); }
ALIAS(_ZNSt3__19to_stringEi, _ZNSt3__19to_stringEl);
ALIAS(_ZNSt3__19to_stringEx, _ZNSt3__19to_stringEl);
ALIAS(_ZNSt3__19to_stringEy, _ZNSt3__19to_stringEm);
