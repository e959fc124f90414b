/* Keeps blocks reachable from every kind of root, and leaks others. Each case has a distinct
 * size. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

typedef struct Node {
    struct Node *next;
} Node;

static void *volatile global_pointer;
static char *volatile interior_pointer;
static _Thread_local void *volatile tls_pointer;
static atomic_int ready_count;

static NOINLINE void clear_stack(void) {
    char buffer[16384];
    explicit_bzero(buffer, sizeof buffer);
}

static NOINLINE Node *create_list(int length, size_t size) {
    Node *head = NULL;
    for (int i = 0; i < length; i++) {
        Node *node = calloc(1, size);
        node->next = head;
        head = node;
    }
    return head;
}

static NOINLINE void leak_list(void) {
    create_list(10, 32);
}

static NOINLINE void leak_cycle(void) {
    Node *head = create_list(3, 48);
    head->next->next->next = head;
}

/* The only pointer to the 70-byte block remains in a freed block. */
static NOINLINE void leak_through_free(void) {
    void *volatile *referring_block = calloc(8, sizeof *referring_block);
    referring_block[5] = malloc(70);
    free((void *)referring_block);
}

static NOINLINE void leak_large_block(void) {
    void *volatile *large_block = calloc(1, 1 << 20);
    large_block[1000] = malloc(24);
}

static void *leak_in_thread(void *unused) {
    void *volatile block = malloc(90);
    return block ? unused : NULL;
}

static void *hold_on_stack(void *unused) {
    void *volatile block = malloc(110);
    tls_pointer = malloc(120);
    clear_stack();
    ready_count++;
    while (block)
        pause();
    return unused;
}

static void *hold_in_register(void *unused) {
    register void *block __asm__("r13") = malloc(130);
    clear_stack();
    ready_count++;
    for (;;)
        __asm__ volatile("mov $34, %%eax; syscall" : "+r"(block)::"rax", "rcx", "r11");
    return unused;
}

static NOINLINE void hold_in_other_roots(void) {
    global_pointer = create_list(5, 140);
    interior_pointer = malloc(150);
    interior_pointer += 64;
    tls_pointer = malloc(160);
    void *volatile *region =
        mmap(NULL, 1 << 16, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    region[777] = malloc(170);
}

static NOINLINE void hold_in_read_only_page(void) {
    void *volatile *page =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    page[1] = malloc(180);
    mprotect((void *)page, 4096, PROT_READ);
}

/* valgrind does not scan read-only pages, so hold_in_read_only_page() runs only with the argument
 * "read-only". */
int main(int argc, char **argv) {
    pthread_t thread;
    pthread_create(&thread, NULL, hold_on_stack, NULL);
    pthread_create(&thread, NULL, hold_in_register, NULL);
    while (ready_count < 2)
        usleep(1000);
    hold_in_other_roots();
    if (argc > 1 && strcmp(argv[1], "read-only") == 0)
        hold_in_read_only_page();
    pthread_create(&thread, NULL, leak_in_thread, NULL);
    pthread_join(thread, NULL);
    leak_list();
    leak_cycle();
    leak_large_block();
    leak_through_free();
    clear_stack();
    return 0;
}
