/* Describes a hooked function: what it does, and which arguments hold its sizes and addresses. */
#pragma once

#include <stdckdint.h>
#include <stdint.h>

#include "arch/x86_64/stub/intrinsics.h"

typedef enum : uint8_t {
    HOOK_ALLOCATE,      /* returns a block */
    HOOK_ALLOCATE_INTO, /* stores the block through `block_argument`, and returns 0 */
    HOOK_DUPLICATE,     /* returns a new string */
    HOOK_REALLOCATE,
    HOOK_FREE,
    HOOK_MAP,
    HOOK_UNMAP,
    HOOK_REMAP,
    HOOK_WAIT,    /* waits for the lock in argument 1 */
    HOOK_RELEASE, /* unblocks a thread that waits for the lock in argument 1 */
    HOOK_NOTIFY,  /* the thread blocks until the recorder has processed the call */
    HOOK_PRCTL,   /* treated as HOOK_NOTIFY if hook_enables_sandbox() is true */
    HOOK_SYSCALL, /* syscall(2); treated like HOOK_PRCTL */
} HookKind;

typedef enum : uint8_t {
    NOTIFY_LOADER,
    NOTIFY_EXIT,
    NOTIFY_SANDBOXED,
    NOTIFY_MARK,
    NOTIFY_SETRLIMIT,
    NOTIFY_PRLIMIT,
    NOTIFY_MLOCKALL,
} NotifyKind;

/* Argument numbers start at 1, and 0 means no such argument. Hooks are stored and compared as
 * `tag`, and C leaves the value of padding unspecified, so every bit must belong to a member. */
#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wpadded"
typedef union {
    struct {
        HookKind kind;
        uint8_t detail;              /* a NotifyKind, or the LockKind of a wait */
        unsigned size_argument : 3;  /* the block's size in bytes, or that of one element */
        unsigned count_argument : 3; /* the number of elements */
        unsigned block_argument : 3;
        unsigned may_unwind : 1;    /* an exception or a cancellation can propagate through it */
        unsigned is_pooled : 1;     /* its blocks may be inside another allocator's blocks */
        unsigned unlocks_mutex : 1; /* it unlocks argument 2, as pthread_cond_wait() does */
        /* It only passes its size to malloc(), whose hook records the allocation. */
        unsigned forwards_to_malloc : 1;
        /* It has at most three arguments, and its callers assume only the standard ABI. */
        unsigned saves_minimal_registers : 1;
        unsigned has_fast_path : 1; /* see fast_path.c */
        unsigned reserved : 1;
        int32_t try_offset; /* from a lock function to its non-blocking variant; 0 if it has none */
    };
    uint64_t tag;
} Hook;
#pragma GCC diagnostic pop
static_assert(sizeof(Hook) == sizeof(uint64_t));

/* HOOK_POOL_BIT is set in the key of a pooled block. The first block of a pool has the same address
 * as the chunk that contains it, and the two need different keys. */
constexpr uint64_t HOOK_POOL_BIT = UINT64_C(1) << 62;

/* The state of a hooked call that is needed when it returns. */
typedef struct {
    Hook hook;
    uint64_t block; /* the old block, the address to store the new one at, or the lock */
    uint64_t size;
} PendingCall;

/* Returns the requested size in bytes, or UINT64_MAX if size times count overflows. */
static inline uint64_t hook_get_size(Hook hook, const uint64_t arguments[6]) {
    uint64_t size = hook.size_argument ? arguments[hook.size_argument - 1] : 0;
    if (hook.count_argument && ckd_mul(&size, size, arguments[hook.count_argument - 1]))
        return UINT64_MAX;
    return size;
}

static inline uint64_t hook_get_block(Hook hook, const uint64_t arguments[6]) {
    return hook.block_argument ? arguments[hook.block_argument - 1] : 0;
}

/* Returns the key by which events identify the block at the address `block`; 0 for null. */
static inline uint64_t hook_get_block_key(Hook hook, uint64_t block) {
    return hook.is_pooled && block ? block | HOOK_POOL_BIT : block;
}

/* Returns whether a call of prctl() or syscall() installs a seccomp filter or changes access to the
 * time stamp counter. */
static inline bool hook_enables_sandbox(Hook hook, const uint64_t arguments[6]) {
    constexpr int SET_SECCOMP = 22;
    constexpr int SET_TSC = 26;
    if (hook.kind == HOOK_SYSCALL && (int)arguments[0] != STUB_SYSCALL_PRCTL)
        return (int)arguments[0] == STUB_SYSCALL_SECCOMP;
    int option = (int)arguments[hook.kind == HOOK_SYSCALL];
    return option == SET_SECCOMP || option == SET_TSC;
}

/* Returns whether an mmap() call with `arguments` maps anonymous memory other than a stack. */
static inline bool hook_maps_anonymous_memory(const uint64_t arguments[6]) {
    constexpr int ANONYMOUS_FLAG = 0x20;
    constexpr int STACK_FLAG = 0x20000;
    return (arguments[3] & (ANONYMOUS_FLAG | STACK_FLAG)) == ANONYMOUS_FLAG;
}
