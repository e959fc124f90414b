#include "stub/heap.h"

/* The interval is exponentially distributed, so that every byte has the same probability of being
 * sampled. It is the mean times -ln(u) for a uniform u from SplitMix64. The logarithm is computed
 * in fixed point, because the stub may not use floating-point registers. */
int64_t heap_draw_sample_interval(const StubContext *context) {
    constexpr int FRACTION_BITS = 16;
    constexpr int LN_2 = 45426; /* with FRACTION_BITS fractional bits */
    uint64_t random_bits = context->thread->random_state += UINT64_C(0x9e3779b97f4a7c15);
    random_bits = (random_bits ^ random_bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    random_bits = (random_bits ^ random_bits >> 27) * UINT64_C(0x94d049bb133111eb);
    random_bits = (random_bits ^ random_bits >> 31) | 1;
    unsigned leading_zeros = (unsigned)__builtin_clzll(random_bits);
    uint64_t mantissa = random_bits << leading_zeros >> 32;
    uint64_t negative_log2 = (uint64_t)(leading_zeros + 1) << FRACTION_BITS;
    for (unsigned bit = 1 << (FRACTION_BITS - 1); bit; bit >>= 1) {
        mantissa = mantissa * mantissa >> 31;
        if (mantissa >> 32) {
            mantissa >>= 1;
            negative_log2 -= bit;
        }
    }
    unsigned __int128 scaled_interval =
        (unsigned __int128)context->shared_memory->sample_bytes * negative_log2 * LN_2;
    return (int64_t)(scaled_interval >> 2 * FRACTION_BITS) + 1;
}
