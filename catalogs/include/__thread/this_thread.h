// Sleeping does nothing. The header that this replaces would compute with long doubles, and read the clock.
#pragma once

#include <__chrono/duration.h>
#include <__chrono/steady_clock.h>
#include <__chrono/time_point.h>
#include <__condition_variable/condition_variable.h>
#include <__config>
#include <__mutex/mutex.h>
#include <__mutex/unique_lock.h>
#include <__thread/support.h>

_LIBCPP_BEGIN_NAMESPACE_STD
namespace this_thread {

template <class _Count, class _Unit>
void sleep_for(chrono::duration<_Count, _Unit>) {}

template <class _Clock, class _Duration>
void sleep_until(chrono::time_point<_Clock, _Duration>) {}

inline void yield() _NOEXCEPT {}

} // namespace this_thread
_LIBCPP_END_NAMESPACE_STD
