/* Allocates 4 GiB at three sites, which account for 50%, 40% and 10% of the bytes. */
#include <stdlib.h>

#define DEFINE_SITE(name, size)                                                                    \
    __attribute__((noinline)) static void name(size_t total_bytes) {                               \
        for (size_t allocated_bytes = 0; allocated_bytes < total_bytes; allocated_bytes += (size)) \
            free(malloc(size));                                                                    \
    }

DEFINE_SITE(allocate_small, 200)
DEFINE_SITE(allocate_medium, 5000)
DEFINE_SITE(allocate_large, 1 << 20)

int main(void) {
    for (int round = 0; round < 41; round++) {
        allocate_small(50 << 20);
        allocate_medium(40 << 20);
        allocate_large(10 << 20);
    }
    return 0;
}
