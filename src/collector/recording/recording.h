/* The state of one open experiment, which every data source shares. */
#pragma once

#include "collector/client/client.h"
#include "collector/recording/stack_interner.h"
#include "stub/abi.h"
#include "tracer/control/process.h"

typedef struct DataSource DataSource;

constexpr int MAX_DATA_SOURCES = 16;

/* Nothing is recorded while any PauseReason bit is set in `pause_reasons`. */
typedef enum {
    PAUSE_REQUESTED = 1,
    PAUSE_BEFORE_START = 2,  /* `settings.start_ns` has not elapsed */
    PAUSE_OUTSIDE_SCOPE = 4, /* no thread is in the function of --during */
} PauseReason;

/* The services of the recorder that runs a recording. Each callback receives `data`. */
typedef struct {
    bool is_launched; /* the target was started by perfdbg, not attached to */
    int wakeup_fd;    /* an eventfd with which other threads wake the event loop */
    void (*send_message)(void *data, const char *text);
    /* Rereads the load objects of `process`, and inserts hooks and breakpoints in the new ones. */
    void (*update_load_objects)(void *data, Process *process);
    /* Runs one iteration of the event loop. Must not be called from an event handler. */
    void (*run_iteration)(void *data);
    void *data;
} RecordingHost;

typedef struct Recording {
    RecordingHost host;
    CollectorSettings settings;
    Writer *writer;
    StackInterner *interner;
    GPtrArray *images; /* the RecordedProcesses that have not ended */
    struct Hooks *hooks;
    GHashTable *sent_messages; /* the set of texts that recording_send_message() has sent */

    const DataSource *const *sources;                       /* in call order, terminated by null */
    const DataSource *event_sources[STUB_EVENT_KIND_COUNT]; /* the handler of each kind, or null */
    void *source_states[MAX_DATA_SOURCES];

    struct BreakpointSpec *scope_spec; /* the function of --during, or null */
    unsigned scope_thread_count;       /* the threads that are in that function */
    unsigned pause_reasons;            /* PauseReason bits */
    char *end_reason;                  /* if not null, the recorder closes the recording */
    bool is_closing;

    /* Values of time_get_monotonic_ns(). */
    uint64_t start_ns, next_slice_ns, next_sample_point_ns, next_flush_ns;
    ClientStatus counters; /* only the cumulative counters are set; see recording_get_status() */
} Recording;

/* Sends `text` to the client, unless this recording has already sent the same text. */
void recording_send_message(Recording *recording, const char *text);

/* Converts a value of time_get_monotonic_ns() to nanoseconds since the start of the experiment. */
static inline uint64_t recording_convert_time(const Recording *recording, uint64_t monotonic_ns) {
    return monotonic_ns > recording->start_ns ? monotonic_ns - recording->start_ns : 0;
}

static inline uint64_t recording_get_elapsed_ns(const Recording *recording) {
    return recording_convert_time(recording, time_get_monotonic_ns());
}

/* Writes a record, as in RECORD(recording, RECORD_SCAN, .scan = {...}), and yields its id. */
#define RECORD(recording, ...) writer_add_record((recording)->writer, &(Record){__VA_ARGS__})
