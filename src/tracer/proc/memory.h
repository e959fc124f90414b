/* Reads and writes the memory of a target process. */
#pragma once

#include "arch/x86_64/page.h"
#include "base/error.h"
#include "base/for_each.h"
#include "base/time.h"

typedef struct {
    /* /proc/PID/mem. It remains usable after the leader exits or the process becomes
     * non-dumpable. */
    int fd;
} Memory;

/* Opens the memory of `tid`. If that fails, every access through the result fails. */
[[nodiscard]] Memory memory_open(pid_t tid);
void memory_close(Memory *memory);

/* Returns false once every process that used the address space has exited or called exec. */
bool memory_is_valid(const Memory *memory);

/* Returns the number of bytes read, which is less than `size` at the end of readable memory. */
[[nodiscard]] size_t memory_read_partial(const Memory *memory, Address address, void *bytes,
                                         size_t size);

/* Returns false unless all `size` bytes at `address` were read. */
[[nodiscard]] bool memory_read(const Memory *memory, Address address, void *bytes, size_t size);

/* Copies the string at `address` into `text`, which has `size` bytes. It is truncated where `text`
 * or the readable memory ends, and is always terminated. */
void memory_read_string(const Memory *memory, Address address, char *text, size_t size);

/* Like memory_read_partial(), but twice as fast for many pages if process_vm_readv is permitted. */
[[nodiscard]] size_t memory_read_bulk(const Memory *memory, pid_t tid, Address address, void *bytes,
                                      size_t size);

/* Writes `size` bytes regardless of page protection. */
[[nodiscard]] bool memory_write_forced(const Memory *memory, Address address, const void *bytes,
                                       size_t size);

/* Writes `size` bytes subject to page protection, and therefore never to a stack guard page. */
[[nodiscard]] bool memory_write_checked(pid_t tid, Address address, const void *bytes, size_t size);

/* Returns whether the page protection allows `tid` to read all of `range`. */
[[nodiscard]] bool memory_is_readable(pid_t tid, Range range);

/* A read buffer that satisfies reads of adjacent words with one system call. */
typedef struct {
    const Memory *memory; /* null if the window is a copy and cannot be refilled */
    Address start;
    size_t size;
    const uint8_t *bytes;
    uint8_t buffer[2 * PAGE_BYTES];
} MemoryWindow;

/* Initializes `window` to read from `memory`, which must remain valid while `window` is used. */
void memory_window_init(MemoryWindow *window, const Memory *memory);

/* Initializes `window` to read only from `bytes`, a copy of the target's memory at `start`. `bytes`
 * must remain valid while `window` is used. */
void memory_window_init_from_copy(MemoryWindow *window, Address start, const void *bytes,
                                  size_t size);

/* A StackReader whose `context` is a MemoryWindow. */
[[nodiscard]] bool memory_window_read_word(void *context, Address address, uint64_t *word);
