/* Allocates through a wrapper, and leaks blocks at two lines. */
#include <stdlib.h>
#include <string.h>

static void *volatile sink;

static void *xmalloc(size_t size) {
    void *block = malloc(size);
    if (!block)
        abort();
    return block;
}

static void leak_rows(void) {
    for (int i = 0; i < 10; i++)
        sink = xmalloc(100);
}

static void leak_name(void) {
    sink = strdup("a name");
}

int main(void) {
    leak_rows();
    leak_name();
    sink = NULL;
    return 0;
}
