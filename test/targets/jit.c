/* Generates code as a JIT compiler does, and names it in a perf map: "first" and then "second" at
 * the same address, or, with an argument, only "late", just before it exits. Prints its pid. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* push %rbp; mov %rsp, %rbp; call *%rdi; pop %rbp; ret */
static const unsigned char CALLER_CODE[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};

static void consume_cpu_time(void) {
    for (clock_t deadline = clock() + CLOCKS_PER_SEC / 3; clock() < deadline;)
        for (volatile int i = 0; i < 1000000; i++)
            continue;
}

static void write_map_entry(void *code_address, const char *symbol_name) {
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map_file = fopen(path, "a");
    fprintf(map_file, "%lx %zx %s\n", (unsigned long)code_address, sizeof CALLER_CODE, symbol_name);
    fclose(map_file);
}

int main(int argc, char **argv) {
    (void)argv;
    printf("%d\n", getpid());
    void *code_address =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code_address, CALLER_CODE, sizeof CALLER_CODE);
    mprotect(code_address, 4096, PROT_READ | PROT_EXEC);
    void (*call_generated_code)(void (*)(void)) = (void (*)(void (*)(void)))code_address;
    if (argc > 1) {
        call_generated_code(consume_cpu_time);
        write_map_entry(code_address, "late");
        return 0;
    }
    write_map_entry(code_address, "first");
    call_generated_code(consume_cpu_time);
    write_map_entry(code_address, "second \033[31m");
    call_generated_code(consume_cpu_time);
    return 0;
}
