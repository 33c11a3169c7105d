"""What stands in for the binary of libc++, and for a few of its headers."""

import pytest

import axiomatic
from helpers.real_c import flaw


def cpp(headers, shared, body):
    includes = "".join(f"#include <{header}>\n" for header in ["cassert", *headers.split()])
    return "test.cpp", f"{includes}using namespace std;\nint value; {shared}\nint main() {{ {body} }}"


TWO = "thread a(f), b(f); a.join(); b.join();"

CASES = {
    "std::mutex": ("none", cpp("mutex thread", "mutex m; void f() { lock_guard g(m); value++; }", TWO)),
    "std::scoped_lock": (
        "none",
        cpp(
            "mutex thread",
            "mutex m, n;",
            "jthread a([] { scoped_lock l(m, n); value++; }), b([] { scoped_lock l(m, n); value++; });",
        ),
    ),
    "wait_for times out": (
        "assertion",
        cpp(
            "condition_variable thread",
            "mutex m; condition_variable c;",
            "jthread t([] { lock_guard l(m); value = 1; c.notify_one(); });"
            "unique_lock l(m); assert(c.wait_for(l, 1s, [] { return value; }));",
        ),
    ),
    "std::thread races": ("race", cpp("thread", "void f() { value++; }", TWO)),
    "std::thread unjoined": ("assertion", cpp("thread", "", "thread t([] {});")),
    "std::condition_variable": (
        "none",
        cpp(
            "condition_variable thread",
            "mutex m; condition_variable c;",
            "thread t([] { unique_lock l(m); c.wait(l, [] { return value; }); });"
            "m.lock(); value = 1; m.unlock(); c.notify_one(); t.join();",
        ),
    ),
    "std::shared_mutex": (
        "none",
        cpp(
            "mutex shared_mutex thread",
            "shared_mutex m; void f() { { unique_lock l(m); value++; } shared_lock l(m); assert(value); }",
            TWO,
        ),
    ),
    "local static and call_once": (
        "none",
        cpp(
            "mutex thread",
            "once_flag o; int once;"
            "void f() { static int n = ++value; call_once(o, [] { once++; }); assert(n + once == 2); }",
            TWO,
        ),
    ),
    "static destructor": ("assertion", cpp("", "struct S { ~S() { assert(value); } } s;", "")),
    "thread_local destructor": (
        "none",
        cpp(
            "atomic thread",
            "atomic<int> n; struct S { ~S() { n++; } }; void f() { thread_local S s; }",
            f"{TWO} assert(n == 2);",
        ),
    ),
    "shared_ptr": (
        "none",
        cpp(
            "memory thread",
            "",
            "auto p = make_shared<int>(1); weak_ptr<int> w = p;"
            "thread t([w] { if (auto q = w.lock()) assert(*q == 1); }); p.reset(); t.join();",
        ),
    ),
    "containers and output": (
        "none",
        cpp(
            "iostream string vector",
            "",
            'vector<string> v{"a"}; v.push_back(v[0] + "b");cout << v[1] << 1 << endl; assert(v[1] == "ab");',
        ),
    ),
    "vector moves": (
        "memory",
        cpp("vector", "", "vector<int> v{1}; int &r = v[0]; v.push_back(2); value = r;"),
    ),
    **{
        f"atomic<{kind}>::wait, {notify or 'lost'}": (
            "none" if notify else "hang",
            cpp(
                "atomic thread",
                f"atomic<{kind}> a;",
                f"thread t([] {{ a.wait(0); }}); a = 1; {notify} t.join();",
            ),
        )
        for kind in ("int", "long")
        for notify in ("a.notify_one();", "")
    },
    "latch, barrier and semaphore": (
        "none",
        cpp(
            "barrier latch semaphore thread",
            "latch l(1); barrier b(2); binary_semaphore s(0);",
            "thread t([] { value++; l.count_down(); s.acquire(); value++; b.arrive_and_wait(); });"
            "l.wait(); value++; s.release(); b.arrive_and_wait(); assert(value == 3); t.join();",
        ),
    ),
    "to_string": ("none", cpp("string", "", 'assert(to_string(-120) + to_string(0u) == "-1200");')),
    "sort and hash": (
        "none",
        cpp(
            "algorithm string",
            "long a[] = {3, -1, 2}; hash<string> h;",
            'sort(a, a + 3); assert(a[0] == -1 && a[2] == 3 && h("ab") == h("a"s + "b"));',
        ),
    ),
    "a stop token and a sleep": (
        "none",
        cpp(
            "thread",
            "",
            "jthread t([](stop_token s) { while (!s.stop_requested()) this_thread::sleep_for(1ms); });",
        ),
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_library(case):
    expected, (name, text) = CASES[case]
    assert flaw(axiomatic.parse(text, name)) == expected
