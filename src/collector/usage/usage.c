#include "collector/usage/usage.h"

#include <string.h>

#include "base/procfs.h"
#include "collector/usage/address_space_sampler.h"
#include "tracer/proc/activity.h"

/* Reading smaps blocks the process's mmap calls, for about 10 ms if MAX_SMAPS_RESIDENT_BYTES are
 * resident. */
constexpr int MAX_SMAPS_RESIDENT_BYTES = 512 << 20;

/* The `thread_counters` are read per thread, because the I/O counters of a process include those of
 * its reaped children. */
static const struct {
    UsageKind kind;
    bool is_in_status; /* in the thread's "status" file; otherwise in "io" */
    const char *key;
    unsigned divisor;
} thread_counters[] = {
    {USAGE_BLOCKS_IN, false, "read_bytes", 512},
    {USAGE_BLOCKS_OUT, false, "write_bytes", 512},
    {USAGE_CHARS_IN, false, "rchar", 1},
    {USAGE_CHARS_OUT, false, "wchar", 1},
    {USAGE_READ_CALLS, false, "syscr", 1},
    {USAGE_WRITE_CALLS, false, "syscw", 1},
    {USAGE_VOLUNTARY_SWITCHES, true, "voluntary_ctxt_switches", 1},
    {USAGE_INVOLUNTARY_SWITCHES, true, "nonvoluntary_ctxt_switches", 1},
};

typedef struct {
    /* For a counter of the process, its last reading. For a counter in `thread_counters`, the
     * increase over all threads since the last record. */
    uint64_t counters[USAGE_KIND_COUNT];
    unsigned known_kinds;         /* a bit for each kind in `thread_counters` that has been read */
    AddressSpaceSampler *sampler; /* null if it is not recorded */
} UsageProcess;

typedef struct {
    uint64_t counters[USAGE_KIND_COUNT]; /* the last readings */
    uint64_t schedstat_sum; /* changes whenever the thread runs; 0 before the first reading */
} UsageThread;

static UsageProcess *get_process_state(const RecordedProcess *image) {
    return data_source_get_process_state(&usage_data_source, image);
}

static void write_usage(const RecordedProcess *image, UsageKind kind, uint64_t value) {
    RECORD(image->recording, RECORD_USAGE, .usage = {image->id, kind, value});
}

static void read_thread_counters(RecordedThread *recorded_thread, bool should_accumulate) {
    UsageProcess *process_state = get_process_state(recorded_thread->image);
    UsageThread *thread_state = data_source_get_thread_state(&usage_data_source, recorded_thread);
    ThreadClocks clocks;
    /* The counters of a thread that has not run are unchanged. */
    if (!activity_read_clocks(recorded_thread->thread, &clocks) ||
        clocks.timeslice_count + clocks.running_ns + 1 == thread_state->schedstat_sum)
        return;
    thread_state->schedstat_sum = clocks.timeslice_count + clocks.running_ns + 1;
    g_autofree char *status_text = procfs_read_thread_file(recorded_thread->thread->tid, "status");
    g_autofree char *io_text = procfs_read_thread_file(recorded_thread->thread->tid, "io");
    for (size_t i = 0; i < G_N_ELEMENTS(thread_counters); i++) {
        UsageKind kind = thread_counters[i].kind;
        uint64_t value = 0;
        if (!procfs_parse_field(thread_counters[i].is_in_status ? status_text : io_text,
                                thread_counters[i].key, 10, &value))
            continue;
        value /= thread_counters[i].divisor;
        process_state->counters[kind] += should_accumulate && value > thread_state->counters[kind]
                                             ? value - thread_state->counters[kind]
                                             : 0;
        process_state->known_kinds |= 1U << kind;
        thread_state->counters[kind] = value;
    }
}

/* The kernel discards the counters of a thread when it exits. */
static void end_thread(RecordedThread *recorded_thread) {
    read_thread_counters(recorded_thread, true);
}

static void update_counter(RecordedProcess *image, UsageKind kind, uint64_t value,
                           bool should_write) {
    UsageProcess *state = get_process_state(image);
    value = MAX(value, state->counters[kind]);
    if (should_write)
        write_usage(image, kind, value - state->counters[kind]);
    state->counters[kind] = value;
}

static void read_process_counters(RecordedProcess *image, bool should_write) {
    g_autofree char *stat_text = procfs_read_file(image->process->pid, "stat");
    ProcStat stat;
    clockid_t clock_id;
    struct timespec cpu_time;
    if (!stat_text || !procfs_parse_stat(stat_text, &stat))
        return;
    uint64_t user_ns = procfs_convert_ticks_to_ns(stat.fields[STAT_USER_TICKS]);
    uint64_t system_ns = procfs_convert_ticks_to_ns(stat.fields[STAT_SYSTEM_TICKS]);
    /* The stat file has a resolution of one tick, but the CPU clock gives the exact sum. */
    if (clock_getcpuclockid(image->process->pid, &clock_id) == 0 &&
        clock_gettime(clock_id, &cpu_time) == 0)
        user_ns = time_convert_from_timespec(cpu_time) -
                  MIN(system_ns, time_convert_from_timespec(cpu_time));
    update_counter(image, USAGE_USER_NS, user_ns, should_write);
    update_counter(image, USAGE_SYSTEM_NS, system_ns, should_write);
    update_counter(image, USAGE_MINOR_FAULTS, stat.fields[STAT_MINOR_FAULTS], should_write);
    update_counter(image, USAGE_MAJOR_FAULTS, stat.fields[STAT_MAJOR_FAULTS], should_write);
    update_counter(image, USAGE_SIGNALS, image->process->handled_signal_count, should_write);
}

/* Reads the baselines. Threads that start later count from 0. */
static void start_process(RecordedProcess *image) {
    read_process_counters(image, false);
    FOR_EACH_RECORDED_THREAD(recorded_thread, image) {
        read_thread_counters(recorded_thread, false);
    }
}

static bool is_stack_mapping(const RecordedProcess *image, const Mapping *mapping) {
    FOR_EACH_RECORDED_THREAD(recorded_thread, image) {
        if (range_contains_address(mapping->range,
                                   recorded_thread->thread->activity.sp
                                       ?: registers_get_sp(&recorded_thread->thread->registers)))
            return strcmp(mapping->name, "[heap]") != 0;
    }
    return strcmp(mapping->name, "[stack]") == 0;
}

static void write_smaps_usage(const RecordedProcess *image, const Maps *maps) {
    uint64_t stack_bytes = 0, overhead_bytes = 0, referenced_bytes = 0;
    for (const Mapping *mapping = maps->mappings; mapping < maps->mappings + maps->mapping_count;
         mapping++) {
        bool is_injected = mapping_is_injected(mapping, INJECTED_MAPPING_PREFIX);
        overhead_bytes += is_injected ? mapping->resident_bytes : 0;
        referenced_bytes += is_injected ? 0 : mapping->referenced_bytes;
        stack_bytes += mapping->is_writable && !mapping->inode && is_stack_mapping(image, mapping)
                           ? mapping->resident_bytes
                           : 0;
    }
    write_usage(image, USAGE_RESIDENT_STACKS, stack_bytes);
    write_usage(image, USAGE_RESIDENT_OVERHEAD, overhead_bytes);
    write_usage(image, USAGE_WORKING_SET, referenced_bytes);
}

static void write_memory_usage(RecordedProcess *image, pid_t tid) {
    static const char *const status_keys[] = {[USAGE_RESIDENT] = "VmRSS",
                                              [USAGE_RESIDENT_ANONYMOUS] = "RssAnon",
                                              [USAGE_RESIDENT_FILE] = "RssFile",
                                              [USAGE_RESIDENT_SHARED] = "RssShmem"};
    g_autofree char *status_text = procfs_read_file(tid, "status");
    uint64_t size_kib = 0;
    /* USAGE_RESIDENT is parsed last, so that `size_kib` is then the resident size. */
    for (UsageKind kind = USAGE_RESIDENT_SHARED; kind >= USAGE_RESIDENT; kind--)
        if (procfs_parse_field(status_text, status_keys[kind], 10, &size_kib))
            write_usage(image, kind, size_kib * 1024);
    if (!size_kib || (size_kib * 1024 > MAX_SMAPS_RESIDENT_BYTES &&
                      !image->recording->settings.is_address_space_enabled))
        return;
    g_autoptr(Maps) maps = maps_read_detailed(tid);
    if (maps->mapping_count)
        write_smaps_usage(image, maps);
    address_space_sampler_record_segments(get_process_state(image)->sampler, maps);
}

static void record_sample_point(RecordedProcess *image) {
    UsageProcess *state = get_process_state(image);
    read_process_counters(image, true);
    FOR_EACH_RECORDED_THREAD(recorded_thread, image) {
        read_thread_counters(recorded_thread, true);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(thread_counters); i++) {
        UsageKind kind = thread_counters[i].kind;
        if (state->known_kinds >> kind & 1)
            write_usage(image, kind, state->counters[kind]);
        state->counters[kind] = 0;
    }
    if (!image->process->shares_memory && !image->process->has_ended)
        write_memory_usage(image, process_get_live_tid(image->process));
}

static void start_address_space_sampler(RecordedProcess *image) {
    get_process_state(image)->sampler = address_space_sampler_new(image);
}

static void clear_process(RecordedProcess *image) {
    g_clear_pointer(&get_process_state(image)->sampler, address_space_sampler_free);
}

const DataSource usage_data_source = {
    .process_state_size = sizeof(UsageProcess),
    .thread_state_size = sizeof(UsageThread),
    .start_process = start_process,
    .finish_process_start = start_address_space_sampler,
    .record_sample_point = record_sample_point,
    .clear_process = clear_process,
    .end_thread = end_thread,
};
