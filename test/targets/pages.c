/* Touches fixed numbers of pages in labeled sample intervals, and prints the addresses of its
 * mappings. With an argument it first installs a seccomp filter that kills the process on
 * userfaultfd, and re-executes itself. */
#define _GNU_SOURCE
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <perfdbg.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PAGE_BYTES = 4096, MAPPING_BYTES = 64 << 20 };

/* Guard pages keep the kernel from merging the mapping with an adjacent one. */
static char *map_region(int sharing_flag) {
    char *reservation =
        mmap(NULL, MAPPING_BYTES + 2 * PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *pages = mmap(reservation + PAGE_BYTES, MAPPING_BYTES, PROT_READ | PROT_WRITE,
                       sharing_flag | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    madvise(pages, MAPPING_BYTES, MADV_NOHUGEPAGE);
    printf("0x%012lx\n", (unsigned long)pages);
    return pages;
}

static void write_pages(volatile char *pages, size_t page_count, size_t stride) {
    for (size_t i = 0; i < page_count; i++)
        pages[i * stride * PAGE_BYTES] = 1;
}

static void read_pages(const volatile char *pages, size_t page_count) {
    for (size_t i = 0; i < page_count; i++)
        (void)pages[i * PAGE_BYTES];
}

static void install_seccomp_filter(void) {
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_userfaultfd, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, filter});
}

int main(int argc, char **argv) {
    if (argc > 1) {
        install_seccomp_filter();
        return execl(argv[0], argv[0], NULL);
    }
    int lowest_free_fd = dup(0);
    close(lowest_free_fd);
    char *private_pages = map_region(MAP_PRIVATE), *shared_pages = map_region(MAP_SHARED);
    perfdbg_sample("first");
    write_pages(private_pages, 1000, 7);
    write_pages(shared_pages, 200, 1);
    perfdbg_sample("read");
    read_pages(private_pages, 7000);
    read_pages(shared_pages, 7000);
    perfdbg_sample("again");
    write_pages(private_pages, 300, 1);
    char *new_pages = map_region(MAP_PRIVATE);
    write_pages(new_pages, 50, 2);
    read_pages(new_pages, 500);
    perfdbg_sample("end");
    return lowest_free_fd != 3 ||
           mremap(private_pages, MAPPING_BYTES, 2L * MAPPING_BYTES, MREMAP_MAYMOVE) == MAP_FAILED;
}
