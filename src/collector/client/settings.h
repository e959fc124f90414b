/* The settings of a recording. They contain no pointers, since they are sent to the recorder as
 * bytes. */
#pragma once

#include <stdint.h>

constexpr int SETTINGS_NAME_SIZE = 512;
constexpr int SETTINGS_COMMENT_SIZE = 4096;
constexpr int SETTINGS_MAX_ALLOCATORS = 16;

typedef enum { BREAKPOINTS_AUTO, BREAKPOINTS_JUMP, BREAKPOINTS_TRAP } BreakpointMode;

/* The functions of a pool or arena allocator in the target. Argument positions range from 1 to 6.
 */
typedef struct {
    char allocate_function_name[SETTINGS_NAME_SIZE];
    char free_function_name[SETTINGS_NAME_SIZE];
    unsigned size_argument_position;
    unsigned block_argument_position;
} CustomAllocator;

typedef struct {
    bool is_clock_enabled;
    uint64_t clock_interval_ns;

    bool is_heap_enabled;
    /* The mean sampling interval. 0 records every native call but samples Java allocations, and 1
     * records every allocation of both kinds. */
    uint64_t heap_sample_bytes;
    CustomAllocator allocators[SETTINGS_MAX_ALLOCATORS];
    unsigned allocator_count;
    BreakpointMode breakpoint_mode;

    bool is_sync_enabled;
    int64_t sync_threshold_ns; /* negative: calibrate */
    bool is_address_space_enabled;
    bool is_java_enabled;

    uint64_t sample_interval_ns; /* 0: no periodic sample points */
    bool samples_at_stops;
    int sample_signal; /* adds a sample point; 0: none */
    int pause_signal;  /* pauses or resumes the recording; 0: none */
    bool starts_paused;
    uint64_t start_ns; /* the recording is paused until this much time has elapsed */
    uint64_t end_ns;   /* the elapsed time at which it is closed; 0: never */
    char scope_function_name[SETTINGS_NAME_SIZE]; /* records only during calls of it; "": always */

    bool follows_descendants;
    uint64_t limit_bytes; /* the maximum size of the experiment; 0: unlimited */
    bool is_archive_enabled;
    char comment[SETTINGS_COMMENT_SIZE];
} CollectorSettings;

#define COLLECTOR_DEFAULTS                                 \
    ((CollectorSettings){.is_clock_enabled = true,         \
                         .clock_interval_ns = 10000000,    \
                         .sync_threshold_ns = -1,          \
                         .sample_interval_ns = 1000000000, \
                         .samples_at_stops = true,         \
                         .follows_descendants = true,      \
                         .is_archive_enabled = true})

/* Returns the mean number of bytes between two sampled native allocations, or 0 if every call is
 * recorded. */
static inline uint64_t settings_get_heap_sample_bytes(const CollectorSettings *settings) {
    return settings->heap_sample_bytes > 1 ? settings->heap_sample_bytes : 0;
}
