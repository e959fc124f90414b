// Calls an inlined function three times. The compiler hoists part of it above its entry address.
#include <map>
#include <mutex>

static std::mutex lock;
static std::map<int, int *> items;

__attribute__((always_inline)) static inline void add_item(int key) {
    std::lock_guard<std::mutex> guard(lock);
    items[key] = new int(key);
}

int main(int argc, char **) {
    for (int key = 0; key < 3 * argc; key++)
        add_item(key);
}
