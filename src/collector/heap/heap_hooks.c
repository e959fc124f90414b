#include "collector/heap/heap_hooks.h"

#define ALLOCATE_HOOK(name, ...)           \
    {                                      \
        name, GROUP_ALLOCATOR, {           \
            {                              \
                HOOK_ALLOCATE, __VA_ARGS__ \
            }                              \
        }                                  \
    }
#define REALLOCATE_HOOK(name, ...)           \
    {                                        \
        name, GROUP_ALLOCATOR, {             \
            {                                \
                HOOK_REALLOCATE, __VA_ARGS__ \
            }                                \
        }                                    \
    }
#define FREE_HOOK(name)                        \
    {                                          \
        name, GROUP_ALLOCATOR, {               \
            { HOOK_FREE, .block_argument = 1 } \
        }                                      \
    }
#define NEW_HOOK(name) ALLOCATE_HOOK(name, .size_argument = 1, .may_unwind = true)
#define DELETE_HOOK(name)                      \
    {                                          \
        name, GROUP_DELETE, {                  \
            { HOOK_FREE, .block_argument = 1 } \
        }                                      \
    }

/* The scalar and the array form of an operator. */
#define NEW_OPERATOR_HOOKS(mangled_parameters) \
    NEW_HOOK("_Znw" mangled_parameters), NEW_HOOK("_Zna" mangled_parameters)
#define DELETE_OPERATOR_HOOKS(mangled_parameters) \
    DELETE_HOOK("_Zdl" mangled_parameters), DELETE_HOOK("_Zda" mangled_parameters)

static const HookRow heap_hook_rows[] = {
    ALLOCATE_HOOK("malloc", .size_argument = 1),
    ALLOCATE_HOOK("calloc", .size_argument = 2, .count_argument = 1),
    ALLOCATE_HOOK("memalign", .size_argument = 2),
    ALLOCATE_HOOK("aligned_alloc", .size_argument = 2),
    ALLOCATE_HOOK("valloc", .size_argument = 1),
    ALLOCATE_HOOK("pvalloc", .size_argument = 1),
    {"posix_memalign",
     GROUP_ALLOCATOR,
     {{HOOK_ALLOCATE_INTO, .size_argument = 3, .block_argument = 1}}},
    REALLOCATE_HOOK("realloc", .size_argument = 2, .block_argument = 1),
    REALLOCATE_HOOK("reallocarray", .size_argument = 3, .count_argument = 2, .block_argument = 1),
    FREE_HOOK("free"),
    FREE_HOOK("free_sized"),
    FREE_HOOK("free_aligned_sized"),

    NEW_OPERATOR_HOOKS("m"),
    NEW_OPERATOR_HOOKS("mRKSt9nothrow_t"),
    NEW_OPERATOR_HOOKS("mSt11align_val_t"),
    NEW_OPERATOR_HOOKS("mSt11align_val_tRKSt9nothrow_t"),
    DELETE_OPERATOR_HOOKS("Pv"),
    DELETE_OPERATOR_HOOKS("Pvm"),
    DELETE_OPERATOR_HOOKS("PvRKSt9nothrow_t"),
    DELETE_OPERATOR_HOOKS("PvSt11align_val_t"),
    DELETE_OPERATOR_HOOKS("PvmSt11align_val_t"),
    DELETE_OPERATOR_HOOKS("PvSt11align_val_tRKSt9nothrow_t"),

    ALLOCATE_HOOK("mallocx", .size_argument = 1),
    REALLOCATE_HOOK("rallocx", .size_argument = 2, .block_argument = 1),
    FREE_HOOK("dallocx"),
    FREE_HOOK("sdallocx"),

    ALLOCATE_HOOK("tc_malloc_skip_new_handler", .size_argument = 1),

    ALLOCATE_HOOK("mi_zalloc", .size_argument = 1),
    ALLOCATE_HOOK("mi_malloc_small", .size_argument = 1),
    ALLOCATE_HOOK("mi_zalloc_small", .size_argument = 1),
    ALLOCATE_HOOK("mi_mallocn", .size_argument = 2, .count_argument = 1),
    ALLOCATE_HOOK("mi_malloc_aligned", .size_argument = 1),
    ALLOCATE_HOOK("mi_malloc_aligned_at", .size_argument = 1),
    ALLOCATE_HOOK("mi_zalloc_aligned", .size_argument = 1),
    ALLOCATE_HOOK("mi_zalloc_aligned_at", .size_argument = 1),
    ALLOCATE_HOOK("mi_calloc_aligned", .size_argument = 2, .count_argument = 1),
    ALLOCATE_HOOK("mi_calloc_aligned_at", .size_argument = 2, .count_argument = 1),
    ALLOCATE_HOOK("mi_heap_malloc", .size_argument = 2),
    ALLOCATE_HOOK("mi_heap_malloc_small", .size_argument = 2),
    ALLOCATE_HOOK("mi_heap_malloc_aligned", .size_argument = 2),
    ALLOCATE_HOOK("mi_heap_zalloc", .size_argument = 2),
    ALLOCATE_HOOK("mi_heap_zalloc_aligned", .size_argument = 2),
    ALLOCATE_HOOK("mi_heap_calloc", .size_argument = 3, .count_argument = 2),
    ALLOCATE_HOOK("mi_heap_mallocn", .size_argument = 3, .count_argument = 2),
    REALLOCATE_HOOK("mi_realloc_aligned", .size_argument = 2, .block_argument = 1),
    REALLOCATE_HOOK("mi_reallocn", .size_argument = 3, .count_argument = 2, .block_argument = 1),
    REALLOCATE_HOOK("mi_rezalloc", .size_argument = 2, .block_argument = 1),
    REALLOCATE_HOOK("mi_recalloc", .size_argument = 3, .count_argument = 2, .block_argument = 1),
    REALLOCATE_HOOK("mi_heap_realloc", .size_argument = 3, .block_argument = 2),
    {"mi_strdup", GROUP_ALLOCATOR, {{HOOK_DUPLICATE}}},
    {"mi_strndup", GROUP_ALLOCATOR, {{HOOK_DUPLICATE}}},
    NEW_HOOK("mi_new"),
    NEW_HOOK("mi_new_nothrow"),
    NEW_HOOK("mi_new_aligned"),
    ALLOCATE_HOOK("mi_new_n", .size_argument = 2, .count_argument = 1, .may_unwind = true),

    {"mmap", GROUP_LIBC_AUXILIARY, {{HOOK_MAP, .size_argument = 2}}},
    {"munmap", GROUP_LIBC_AUXILIARY, {{HOOK_UNMAP}}},
    {"mremap", GROUP_LIBC_AUXILIARY, {{HOOK_REMAP, .size_argument = 3}}},
};

HookRows heap_hooks_get_rows(void) {
    return (HookRows){heap_hook_rows, G_N_ELEMENTS(heap_hook_rows)};
}
