/* Calls the entry points that are specific to jemalloc, mimalloc or tcmalloc, whichever is
 * loaded: 100 blocks of 300 bytes, each grown to 500, and all but the last freed. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stddef.h>

static const char *const symbol_names[][3] = {{"mallocx", "rallocx", "dallocx"},
                                              {"mi_zalloc", "mi_realloc", "mi_free"},
                                              {"tc_malloc", "tc_realloc", "tc_free"}};
static void *(*malloc_function)(size_t, int), *(*realloc_function)(void *, size_t, int);
static void (*free_function)(void *, int);

__attribute__((noinline)) void call_entry_points(void) {
    for (int i = 0; i < 100; i++) {
        void *block = realloc_function(malloc_function(300, 0), 500, 0);
        if (i < 99)
            free_function(block, 0);
    }
}

int main(void) {
    for (size_t i = 0; !malloc_function && i < sizeof symbol_names / sizeof *symbol_names; i++) {
        malloc_function = dlsym(RTLD_DEFAULT, symbol_names[i][0]);
        realloc_function = dlsym(RTLD_DEFAULT, symbol_names[i][1]);
        free_function = dlsym(RTLD_DEFAULT, symbol_names[i][2]);
    }
    if (!malloc_function)
        return 1;
    call_entry_points();
    return 0;
}
