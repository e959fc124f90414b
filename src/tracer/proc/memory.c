#include "tracer/proc/memory.h"

#include <fcntl.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/procfs.h"

Memory memory_open(pid_t tid) {
    return (Memory){procfs_open(tid, "mem", O_RDWR)};
}

void memory_close(Memory *memory) {
    if (memory->fd >= 0)
        close(memory->fd);
    memory->fd = -1;
}

/* A read of an unmapped address fails with EIO, but a read of a destroyed address space returns
 * 0. */
bool memory_is_valid(const Memory *memory) {
    return pread(memory->fd, &(char){0}, 1, 0) != 0;
}

size_t memory_read_partial(const Memory *memory, Address address, void *bytes, size_t size) {
    ssize_t read_size = pread(memory->fd, bytes, size, (off_t)address);
    return read_size < 0 ? 0 : (size_t)read_size;
}

bool memory_read(const Memory *memory, Address address, void *bytes, size_t size) {
    return memory_read_partial(memory, address, bytes, size) == size;
}

void memory_read_string(const Memory *memory, Address address, char *text, size_t size) {
    text[memory_read_partial(memory, address, text, size - 1)] = '\0';
}

size_t memory_read_bulk(const Memory *memory, pid_t tid, Address address, void *bytes,
                        size_t size) {
    struct iovec local_iovec = {bytes, size}, remote_iovec = {GSIZE_TO_POINTER(address), size};
    ssize_t read_size = process_vm_readv(tid, &local_iovec, 1, &remote_iovec, 1, 0);
    return read_size > 0 ? (size_t)read_size : memory_read_partial(memory, address, bytes, size);
}

bool memory_write_forced(const Memory *memory, Address address, const void *bytes, size_t size) {
    return pwrite(memory->fd, bytes, size, (off_t)address) == (ssize_t)size;
}

bool memory_write_checked(pid_t tid, Address address, const void *bytes, size_t size) {
    struct iovec local_iovec = {(void *)bytes, size},
                 remote_iovec = {GSIZE_TO_POINTER(address), size};
    return process_vm_writev(tid, &local_iovec, 1, &remote_iovec, 1, 0) == (ssize_t)size;
}

bool memory_is_readable(pid_t tid, Range range) {
    constexpr int BATCH_PAGE_COUNT = 256;
    for (Address page = page_align_down(range.start); page < range.end;) {
        struct iovec pages[BATCH_PAGE_COUNT];
        uint8_t bytes[BATCH_PAGE_COUNT];
        size_t page_count = 0;
        for (; page_count < BATCH_PAGE_COUNT && page < range.end; page += PAGE_BYTES)
            pages[page_count++] = (struct iovec){GSIZE_TO_POINTER(page), 1};
        if (process_vm_readv(tid, &(struct iovec){bytes, page_count}, 1, pages, page_count, 0) !=
            (ssize_t)page_count)
            return false;
    }
    return true;
}

void memory_window_init(MemoryWindow *window, const Memory *memory) {
    window->memory = memory;
    window->start = window->size = 0;
    window->bytes = window->buffer;
}

void memory_window_init_from_copy(MemoryWindow *window, Address start, const void *bytes,
                                  size_t size) {
    window->memory = nullptr;
    window->start = start;
    window->size = size;
    window->bytes = bytes;
}

bool memory_window_read_word(void *context, Address address, uint64_t *word) {
    MemoryWindow *window = context;
    if (window->size < sizeof *word || address - window->start > window->size - sizeof *word) {
        if (!window->memory)
            return false;
        /* Start below `address`, because a frame's saved registers are directly below its return
         * address. */
        window->start = MAX(page_align_down(address), address - RED_ZONE_BYTES);
        size_t size = page_align_down(address) + sizeof window->buffer - window->start;
        window->size = memory_read_partial(window->memory, window->start, window->buffer, size);
        if (window->size < sizeof *word || address - window->start > window->size - sizeof *word)
            return false;
    }
    memcpy(word, window->bytes + (address - window->start), sizeof *word);
    return true;
}
