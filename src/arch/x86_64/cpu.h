/* Processor features, and instructions that C cannot express. */
#pragma once

#include <asm/hwcap2.h>
#include <emmintrin.h>
#include <stdint.h>
#include <sys/auxv.h>

/* Executes `pause`, the hint for an iteration of a spin loop. */
static inline void cpu_pause_spin_loop(void) {
    __builtin_ia32_pause();
}

/* Prevents later loads from starting before all earlier instructions have completed, including a
 * read of the time stamp counter. */
static inline void cpu_fence_loads(void) {
    __builtin_ia32_lfence();
}

/* Returns whether user code may read the thread pointer register directly (rdfsbase). */
static inline bool cpu_can_read_thread_pointer(void) {
    return getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE;
}

/* Compares the 8 bytes at `bytes` with `value`. Bit i of the result is set if bytes[i] is equal.
 * The caller must mask out the bits above 7. */
static inline unsigned cpu_match_bytes(const void *bytes, uint8_t value) {
    return (unsigned)_mm_movemask_epi8(
        _mm_cmpeq_epi8(_mm_loadl_epi64(bytes), _mm_set1_epi8((char)value)));
}
