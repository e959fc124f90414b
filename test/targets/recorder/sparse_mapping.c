/* Stores the only pointer to one block in the middle of a 32 TiB reservation, and leaks another. */
#include <stdlib.h>
#include <sys/mman.h>

static void *volatile sink;

int main(void) {
    const size_t mapping_bytes = (size_t)32 << 40;
    void **mapping = mmap(NULL, mapping_bytes, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED)
        return 1;
    mapping[mapping_bytes / sizeof *mapping / 2] = malloc(100);
    sink = malloc(200);
    sink = NULL;
    return 0;
}
