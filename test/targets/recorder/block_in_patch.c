/* Blocks its thread inside code that perfdbg patches or injects. It reads commands from stdin:
 *
 *     entry      single-steps into the first 5 bytes of malloc, and blocks in a signal handler
 *     stub N     does so at the Nth instruction outside the program and the C library
 *     call       blocks in a system call in the first 5 bytes of pool_get
 *
 * It prints "blocked", waits for a line, and prints "done" once the call has succeeded. If the
 * thread never reaches that instruction, it prints only "missed". */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <err.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

enum { TRAP_FLAG = 0x100, BLOCK_BYTES = 72 };

static volatile long remaining_steps;
static volatile int blocks_at_entry, has_blocked, is_stepping;
static uintptr_t malloc_entry;

/* Calls read(`fd`, `line`, `size`), and returns `line`. */
char *pool_get(int fd, char *line, size_t size);
__asm__(".text\n.globl pool_get\n.type pool_get, @function\npool_get:\n.cfi_startproc\n"
        "xor %eax, %eax\nsyscall\nmov %rsi, %rax\nret\n.cfi_endproc\n.size pool_get, . - pool_get");

__attribute__((noinline)) void pool_put(void *block) {
    memset(block, 0, 64);
}

static void read_line(char *line, size_t size) {
    ssize_t length = read(0, line, size - 1);
    line[length > 0 ? length : 0] = '\0';
}

static void write_line(const char *line) {
    if (write(1, line, strlen(line)) < 0)
        _exit(2);
}

static void handle_single_step(int signal, siginfo_t *info, void *context) {
    (void)signal;
    (void)info;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    uintptr_t pc = registers[REG_RIP];
    Dl_info object_info;
    int is_at_target = blocks_at_entry
                           ? pc > malloc_entry && pc < malloc_entry + 5
                           : !dladdr((void *)pc, &object_info) && --remaining_steps == 0;
    if (is_at_target) {
        char line[16];
        has_blocked = 1;
        write_line("blocked\n");
        read_line(line, sizeof line);
    }
    if (is_at_target || !is_stepping)
        registers[REG_EFL] &= ~TRAP_FLAG;
}

__attribute__((noinline)) static void allocate_and_check(int should_step) {
    is_stepping = should_step;
    if (should_step)
        __asm__ volatile("pushf; orl %0, (%%rsp); popf" ::"i"(TRAP_FLAG) : "memory");
    char *block = malloc(BLOCK_BYTES);
    char *resized_block = realloc(block, 2UL * BLOCK_BYTES);
    resized_block[BLOCK_BYTES] = 'x';
    int is_intact = ((volatile char *)resized_block)[BLOCK_BYTES] == 'x';
    free(resized_block);
    is_stepping = 0;
    if (!is_intact)
        errx(1, "byte %d of the reallocated block does not read back as 'x'", BLOCK_BYTES);
}

int main(void) {
    malloc_entry = (uintptr_t)dlsym(RTLD_NEXT, "malloc");
    sigaction(SIGTRAP,
              &(struct sigaction){.sa_sigaction = handle_single_step, .sa_flags = SA_SIGINFO},
              NULL);
    write_line("ready\n");
    for (char line[64]; read_line(line, sizeof line), *line;) {
        if (strcmp(line, "call\n") == 0) {
            write_line("blocked\n");
            write_line(pool_get(0, line, sizeof line) == line && line[0] == '\n' ? "done\n"
                                                                                 : "error\n");
            pool_put(line);
            continue;
        }
        blocks_at_entry = strcmp(line, "entry\n") == 0;
        remaining_steps = strtol(line + strlen("stub"), NULL, 10);
        has_blocked = 0;
        /* The first iteration makes the recorder publish the call stack's unwind rules to the stub.
         */
        for (volatile int should_step = blocks_at_entry; should_step < 2; should_step++)
            allocate_and_check(should_step);
        write_line(has_blocked ? "done\n" : "missed\n");
    }
    write_line("ok\n");
    return 0;
}
