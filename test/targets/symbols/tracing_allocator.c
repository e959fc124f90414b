/* Preloaded into a test program. When the program has set the environment variable EXPECTED_TYPE,
 * the next allocation prints that value, its size and its stack. Addresses are offsets in the
 * program; 0 is a library frame. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <execinfo.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

void *__libc_malloc(size_t size);

static __attribute__((noinline)) void *trace_allocation(size_t size) {
    static int is_tracing;
    const char *expected_type = is_tracing ? NULL : getenv("EXPECTED_TYPE");
    if (expected_type) {
        is_tracing = 1;
        void *stack[16];
        Dl_info program_info, object_info;
        dladdr((void *)getauxval(AT_ENTRY), &program_info);
        dprintf(1, "%s|%zx", expected_type, size);
        for (int i = 2, frame_count = backtrace(stack, 16); i < frame_count; i++) {
            int is_in_program =
                dladdr(stack[i], &object_info) && object_info.dli_fbase == program_info.dli_fbase;
            dprintf(1, "|%tx",
                    is_in_program ? (char *)stack[i] - (char *)program_info.dli_fbase : 0);
        }
        dprintf(1, "\n");
        unsetenv("EXPECTED_TYPE");
        is_tracing = 0;
    }
    return __libc_malloc(size);
}

void *malloc(size_t size) {
    return trace_allocation(size);
}

void *calloc(size_t nmemb, size_t size) {
    return memset(trace_allocation(nmemb * size), 0, nmemb * size);
}

/* operator new and operator new[] */
void *_Znwm(size_t size) {
    return trace_allocation(size);
}

void *_Znam(size_t size) {
    return trace_allocation(size);
}
