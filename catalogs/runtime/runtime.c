/* The run-time library, as one translation unit. A program's own definition of a name replaces the one here.
 *
 * Every access to shared memory is an event in every execution, so the common paths make as few as they can.
 * Waiting is a spin loop. No system header is read: an object is its first words, and zero is its initialiser. */

#include "intrinsics.h"

#include "memory.h"
#include "strings.h"
#include "formats.h"
#include "process.h"
#include "keys.h"
#include "threads.h"
#include "mutexes.h"
#include "conditions.h"
#include "synchronizers.h"
#include "futexes.h"
#include "c11.h"
#include "atomics.h"
#include "cpp.h"
#include "cpp_threads.h"
#include "harness.h"
#include "kernel.h"
