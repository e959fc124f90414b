// CPU time and allocations with known totals, under recursion, inlining and complex C++ names.
#include <cstdlib>
#include <ctime>

#define NOINLINE __attribute__((noinline))

static void *volatile blocks[3];

namespace {
NOINLINE void consume_cpu_time(double seconds) {
    for (std::clock_t deadline = std::clock() + seconds * CLOCKS_PER_SEC; std::clock() < deadline;)
        for (volatile int i = 0; i < 10000; i = i + 1) {
        }
}
} // namespace

static inline __attribute__((always_inline)) void *allocate_block(int size) {
    return std::malloc(size);
}

template <typename T> NOINLINE void allocate_at_depth(T depth) {
    if (depth > 0)
        allocate_at_depth(depth - 1);
    blocks[2] = allocate_block(1000);
    std::free(blocks[2]);
}

int main() {
    blocks[0] = allocate_block(3000000);
    consume_cpu_time(0.1);
    [](int size) NOINLINE { blocks[1] = std::malloc(size); }(5000000);
    consume_cpu_time(0.1);
    std::free(blocks[1]);
    allocate_at_depth(9);
    consume_cpu_time(0.05);
}
