/* A thread's last walked stack. StubThread.frames holds three arrays in this order: the cached
 * frames, scratch space for as many new frames, and the extra words, which are the stack words
 * other than return addresses that the cached frames depend on. */
#pragma once

#include "stub/context.h"

/* A word of the stack and its expected value. `offset` is relative to frames_get_base_address(), so
 * that a StackWord that a detach has zeroed still refers to readable memory. */
typedef struct {
    int64_t offset;
    uint64_t value;
} StackWord;

typedef struct {
    StackWord pc;
    uint64_t bp;
    union {
        UnwindRule rule; /* in a new frame */
        struct {         /* in a cached frame */
            /* How many extra words, such as saved frame pointers, must be unchanged for this frame
             * and its callers to be valid. */
            uint32_t extra_word_count;
            uint32_t dependencies;
        };
    };
} Frame;

/* Registers that must also match for a new frame to equal a cached one. A Frame does not store sp,
 * so a frame with DEPENDS_ON_SP never matches. */
enum { DEPENDS_ON_BP = 1, DEPENDS_ON_SP = 2 };

constexpr int EXTRA_WORDS_PER_FRAME = 2;
static_assert(2 * sizeof(Frame) + EXTRA_WORDS_PER_FRAME * sizeof(StackWord) == STUB_FRAME_BYTES,
              "the recorder allocates STUB_FRAME_BYTES for each frame");

INLINE uint64_t frames_get_base_address(uint64_t stack_high) {
    return stack_high - 8;
}

INLINE StackWord *frames_get_extra_words(Frame *cached_frames, StubSpan frames) {
    return (StackWord *)(cached_frames + 2UL * frames.extent);
}
