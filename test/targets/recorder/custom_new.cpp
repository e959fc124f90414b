// Replaces operator new with one that adds a header to the size it passes to malloc, and new[] with
// one that forwards its argument. At exit, 24 bytes from new and 37 from new[] are in use.
#include <cstdlib>

#define NOINLINE __attribute__((noinline))

constexpr std::size_t header_size = 16;
static void *volatile blocks[2];

NOINLINE void *operator new(std::size_t size) {
    return static_cast<char *>(std::malloc(size + header_size)) + header_size;
}

NOINLINE void operator delete(void *block) noexcept {
    std::free(static_cast<char *>(block) - header_size);
}

NOINLINE void *operator new[](std::size_t size) {
    return std::malloc(size);
}

NOINLINE void operator delete[](void *block) noexcept {
    std::free(block);
}

int main() {
    for (int round = 0; round < 2; round++) {
        if (round) {
            operator delete(blocks[0]);
            operator delete[](blocks[1]);
        }
        blocks[0] = operator new(24);
        blocks[1] = operator new[](37);
    }
}
