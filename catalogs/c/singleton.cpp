// Double-checked locking. With -D BUG, the first check is relaxed, so it may see the object before its contents.
#include <atomic>
#include <cassert>
#include <mutex>
#include <thread>

#ifdef BUG
constexpr auto first_check = std::memory_order_relaxed;
#else
constexpr auto first_check = std::memory_order_acquire;
#endif

struct Settings {
    int retries = 3;
};

static std::atomic<Settings *> instance;
static std::mutex creation;

static Settings &settings() {
    Settings *found = instance.load(first_check);
    if (!found) {
        std::lock_guard<std::mutex> guard(creation);
        found = instance.load(std::memory_order_relaxed);
        if (!found) {
            found = new Settings;
            instance.store(found, std::memory_order_release);
        }
    }
    return *found;
}

int main() {
    auto use = [] { assert(settings().retries == 3); };
    std::thread first(use), second(use);
    first.join();
    second.join();
    delete instance.load();
}
