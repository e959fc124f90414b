/* Allocates under a seccomp filter that kills the process on any system call outside an allowlist.
 *
 *     self         installs the filter, and allocates 100,000 blocks in each of two threads
 *     wait         installs it, prints "ready", and allocates until stdin has a line
 *     exec PROG    installs a filter that kills only on memfd_create, and executes PROG
 *     plain        only allocates 100 blocks */
#include <err.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MATCH_SYSCALL(syscall_name, action) \
    BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_##syscall_name, 0, 1), BPF_STMT(BPF_RET, action)
#define ALLOW_SYSCALL(syscall_name) MATCH_SYSCALL(syscall_name, SECCOMP_RET_ALLOW)
#define LOAD_SYSCALL_NUMBER BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0)

static struct sock_filter allowlist_filter[] = {LOAD_SYSCALL_NUMBER,
                                                ALLOW_SYSCALL(write),
                                                ALLOW_SYSCALL(brk),
                                                ALLOW_SYSCALL(mmap),
                                                ALLOW_SYSCALL(munmap),
                                                ALLOW_SYSCALL(mprotect),
                                                ALLOW_SYSCALL(exit_group),
                                                ALLOW_SYSCALL(poll),
                                                ALLOW_SYSCALL(getrandom),
                                                ALLOW_SYSCALL(pause),
                                                BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS)};
static struct sock_filter memfd_filter[] = {LOAD_SYSCALL_NUMBER,
                                            MATCH_SYSCALL(memfd_create, SECCOMP_RET_KILL_PROCESS),
                                            BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
static atomic_int stage;

static void install_filter(struct sock_filter *filter, size_t size) {
    struct sock_fprog program = {size / sizeof *filter, filter};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &program))
        err(1, "cannot install a seccomp filter of %d instructions", program.len);
}

__attribute__((noinline)) static void allocate_blocks(int block_count) {
    for (int i = 0; i < block_count; i++)
        free(malloc(48));
}

static void *run_second_thread(void *unused) {
    for (stage = 1; stage != 2;)
        continue;
    allocate_blocks(100000);
    stage = 3;
    pause();
    return unused;
}

int main(int argc, char **argv) {
    pthread_t thread;
    if (argc > 2) {
        install_filter(memfd_filter, sizeof memfd_filter);
        execv(argv[2], argv + 2);
        err(1, "execv %s", argv[2]);
    } else if (strcmp(argv[1], "self") == 0) {
        pthread_create(&thread, NULL, run_second_thread, NULL);
        while (stage != 1)
            continue;
        install_filter(allowlist_filter, sizeof allowlist_filter);
        stage = 2;
        allocate_blocks(100000);
        while (stage != 3)
            continue;
    } else if (strcmp(argv[1], "wait") == 0) {
        install_filter(allowlist_filter, sizeof allowlist_filter);
        (void)!write(1, "ready\n", 6);
        while (poll(&(struct pollfd){0, POLLIN}, 1, 2) == 0)
            allocate_blocks(1);
    } else {
        allocate_blocks(100);
    }
    return write(1, "ok\n", 3) != 3;
}
