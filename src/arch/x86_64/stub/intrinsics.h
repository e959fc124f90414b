/* The instructions and system calls that the stub uses. The stub has no C library and may not use
 * vector registers, so the intrinsic_* functions replace the usual library functions. */
#pragma once

#include <stdint.h>

constexpr int STUB_PAGE_BYTES = 4096;

constexpr int STUB_SYSCALL_PRCTL = 157;
constexpr int STUB_SYSCALL_ARCH_PRCTL = 158;
constexpr int STUB_SYSCALL_FUTEX = 202;
constexpr int STUB_SYSCALL_CLOCK_GETTIME = 228;
constexpr int STUB_SYSCALL_SECCOMP = 317;

/* Returns the kernel's result, which is -errno on failure. Does not set errno. */
[[gnu::always_inline]] static inline long
intrinsic_invoke_syscall(long syscall_number, uint64_t argument1, uint64_t argument2,
                         uint64_t argument3, uint64_t argument4) {
    register uint64_t r10 __asm__("r10") = argument4;
    __asm__ volatile("syscall"
                     : "+a"(syscall_number)
                     : "D"(argument1), "S"(argument2), "d"(argument3), "r"(r10)
                     : "rcx", "r11", "memory");
    return syscall_number;
}

/* Precondition: the kernel has enabled rdfsbase. */
[[gnu::always_inline]] static inline uint64_t intrinsic_read_thread_pointer(void) {
    uint64_t thread_pointer;
    __asm__ volatile("rdfsbase %0" : "=r"(thread_pointer));
    return thread_pointer;
}

/* Reads the thread pointer with a system call, for kernels that do not enable rdfsbase. */
static inline uint64_t intrinsic_query_thread_pointer(void) {
    constexpr int ARCH_PRCTL_GET_FS = 0x1003;
    uint64_t thread_pointer = 0;
    intrinsic_invoke_syscall(STUB_SYSCALL_ARCH_PRCTL, ARCH_PRCTL_GET_FS, (uint64_t)&thread_pointer,
                             0, 0);
    return thread_pointer;
}

/* Reads the time stamp counter after all earlier instructions have completed. */
static inline uint64_t intrinsic_read_cycle_counter(void) {
    uint32_t low_word, high_word;
    __asm__ volatile("lfence; rdtsc" : "=a"(low_word), "=d"(high_word)::"memory");
    return (uint64_t)high_word << 32 | low_word;
}

/* Requests write ownership of the cache line 512 bytes after `address`. */
[[gnu::always_inline]] static inline void intrinsic_prefetch_cache_line(const void *address) {
    __asm__("prefetchw 512(%0)" ::"r"(address));
}

[[gnu::always_inline]] static inline void intrinsic_pause_spin_loop(void) {
    __builtin_ia32_pause();
}

[[gnu::always_inline]] static inline void intrinsic_zero_memory(void *destination, uint64_t size) {
    __asm__ volatile("rep stosb" : "+D"(destination), "+c"(size) : "a"(0) : "memory");
}

[[gnu::always_inline]] static inline void intrinsic_copy_memory(void *destination,
                                                                const void *source, uint64_t size) {
    __asm__ volatile("rep movsb" : "+D"(destination), "+S"(source), "+c"(size)::"memory");
}
