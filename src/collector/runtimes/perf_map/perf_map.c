#include "collector/runtimes/perf_map/perf_map.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/procfs.h"
#include "collector/recording/code_interner.h"
#include "collector/recording/target_files.h"
#include "collector/runtimes/runtime.h"
#include "symbols/names/perf_map_parser.h"

/* The limits on one read, during which the target may be stopped, and on the whole file. */
constexpr int MAX_READ_BYTES = 1 << 20;
constexpr int MAX_MAP_BYTES = 256 << 20;

typedef struct PerfMap {
    int directory_fd;
    char *file_name;
    uid_t uid;
    int64_t process_start_seconds; /* since the epoch */

    int fd; /* -1 until the file is found */
    uint64_t next_refresh_ns;
    off_t offset;
    char tail_bytes[64]; /* the bytes that precede `offset` */
    CodeMap *ranges;
    CodeInterner *code_interner;
    GHashTable *unnamed_locations; /* location ids, by address */
    bool has_grown;                /* since `unnamed_locations` were last looked up */
} PerfMap;

typedef struct {
    PerfMap *map; /* created on demand */
} PerfMapProcess;

static PerfMapProcess *get_process_state(const RecordedProcess *image) {
    return data_source_get_process_state(&perf_map_data_source, image);
}

static int64_t read_process_start_seconds(pid_t pid) {
    constexpr int STAT_START_TICKS = 22;
    ProcStat stat;
    if (!procfs_read_thread_stat(pid, &stat))
        return 0;
    struct timespec uptime;
    clock_gettime(CLOCK_BOOTTIME, &uptime);
    uint64_t age_ns = time_convert_from_timespec(uptime) -
                      procfs_convert_ticks_to_ns(stat.fields[STAT_START_TICKS]);
    return g_get_real_time() / G_USEC_PER_SEC - (int64_t)(age_ns / SECOND);
}

static PerfMap *get_perf_map(RecordedProcess *image) {
    const Process *process = image->process;
    PerfMapProcess *state = get_process_state(image);
    if (!state->map) {
        state->map = g_new(PerfMap, 1);
        *state->map = (PerfMap){
            .directory_fd = target_files_open_directory(process, "/tmp"),
            .file_name =
                g_strdup_printf("perf-%d.map", target_files_get_namespace_tid(process->pid)),
            .uid = target_files_get_uid(process),
            .process_start_seconds = read_process_start_seconds(process->pid),
            .fd = -1,
            .ranges = code_map_new(),
            .code_interner = code_interner_new(image->recording->interner, "generated-code"),
            .unnamed_locations = g_hash_table_new(nullptr, nullptr),
        };
    }
    return state->map;
}

/* /tmp is world-writable, and can contain the map of an earlier process with the same pid. */
static bool is_target_map_file(const PerfMap *map, const struct stat *file_status) {
    constexpr int ROUNDING_TOLERANCE_SECONDS = 2;
    return S_ISREG(file_status->st_mode) &&
           (file_status->st_uid == map->uid || file_status->st_uid == 0) &&
           file_status->st_mtime + ROUNDING_TOLERANCE_SECONDS >= map->process_start_seconds;
}

static void open_map_file(PerfMap *map) {
    struct stat file_status;
    if (fstatat(map->directory_fd, map->file_name, &file_status, AT_SYMLINK_NOFOLLOW) != 0 ||
        !is_target_map_file(map, &file_status))
        return;
    map->fd = openat(map->directory_fd, map->file_name,
                     O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (map->fd >= 0 &&
        (fstat(map->fd, &file_status) != 0 || !is_target_map_file(map, &file_status))) {
        close(map->fd);
        map->fd = -1;
    }
}

/* Returns whether there may be more to read. Each read overlaps the previous one to detect a
 * rewritten file, because a JVM rewrites its map instead of appending to it. */
static bool read_next_chunk(PerfMap *map) {
    static char text[sizeof map->tail_bytes + MAX_READ_BYTES];
    size_t overlap_bytes = MIN((size_t)map->offset, sizeof map->tail_bytes);
    if (map->fd < 0 || map->offset > MAX_MAP_BYTES)
        return false;
    ssize_t size = pread(map->fd, text, sizeof text, map->offset - (off_t)overlap_bytes);
    if (size < (ssize_t)overlap_bytes || memcmp(text, map->tail_bytes, overlap_bytes) != 0) {
        code_map_free(map->ranges);
        map->ranges = code_map_new();
        map->offset = 0;
        return size >= 0;
    }
    code_map_append_text(map->ranges, text + overlap_bytes, size - overlap_bytes);
    map->offset += size - (off_t)overlap_bytes;
    map->has_grown |= (size_t)size > overlap_bytes;
    overlap_bytes = MIN((size_t)size, sizeof map->tail_bytes);
    memcpy(map->tail_bytes, text + size - overlap_bytes, overlap_bytes);
    return size == sizeof text;
}

/* Rate-limited, because one read for each stack is sufficient. */
static void refresh_map(PerfMap *map) {
    uint64_t now_ns = time_get_monotonic_ns();
    if (now_ns < map->next_refresh_ns)
        return;
    if (map->fd < 0)
        open_map_file(map);
    read_next_chunk(map);
    map->next_refresh_ns = now_ns + (map->fd < 0 ? 10 * MILLISECOND : 200 * MICROSECOND);
}

static CodeRecord convert_code_name_to_record(const CodeName *name) {
    return (CodeRecord){name->is_java ? LANGUAGE_JAVA : LANGUAGE_OTHER, name->function_name,
                        name->file_path, name->line};
}

static CodeRange *find_code_range(const PerfMap *map, Address address) {
    return code_map_find_range(map->ranges, address, address + 1);
}

/* If the map does not list the address yet, the location is unnamed until
 * resolve_unnamed_locations() finds it. */
static uint32_t intern_frame(RecordedProcess *image, const Frame *frame) {
    PerfMap *map = get_perf_map(image);
    Address address = frame->original_pc - frame->is_return_address;
    refresh_map(map);
    CodeRange *range = find_code_range(map, address);
    if (range && !range->user_tag) {
        g_auto(CodeName) name = code_name_parse(range->name);
        CodeRecord record = convert_code_name_to_record(&name);
        range->user_tag = code_interner_intern_location(map->code_interner, &record);
    }
    if (range)
        return range->user_tag;
    /* Other processes have different code at this address, so the location is not shared with them.
     */
    void *key = GSIZE_TO_POINTER(address);
    uint32_t location_id = GPOINTER_TO_UINT(g_hash_table_lookup(map->unnamed_locations, key));
    if (!location_id) {
        location_id = stack_interner_add_location(
            image->recording->interner,
            (LocationRecord){frame->is_return_address ? LOCATION_RETURN_ADDRESS : LOCATION_PC, 0,
                             frame->original_pc});
        g_hash_table_insert(map->unnamed_locations, key, GUINT_TO_POINTER(location_id));
    }
    return location_id;
}

/* A V8 interpreter frame points to the bytecode array that it executes, which the map also lists.
 * The frame slot and the size of the array's header vary between V8 versions, so each candidate is
 * validated against the map. */
static void resolve_interpreter_frame(const PerfMap *map, const Memory *memory, Frame *frame) {
    constexpr int MIN_BYTECODE_HEADER_BYTES = 32;
    constexpr int MAX_BYTECODE_HEADER_BYTES = 80;
    uint64_t slots[2];
    if (!memory_read(memory, frame->bp - 4 * sizeof *slots, slots, sizeof slots))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(slots); i++) {
        const CodeRange *bytecode =
            code_map_find_range(map->ranges, slots[i] + MIN_BYTECODE_HEADER_BYTES,
                                slots[i] + MAX_BYTECODE_HEADER_BYTES);
        if (bytecode && bytecode->start > slots[i] && strstr(bytecode->name, ":~")) {
            frame->original_pc = bytecode->start;
            frame->is_return_address = false;
            return;
        }
    }
}

/* Replaces the frames of V8's interpreter with the functions that they execute. */
static void adjust_stack(RecordedThread *recorded_thread, Stack *stack, bool) {
    RecordedProcess *image = recorded_thread->image;
    const AddressSpace *space = image->process->space;
    if (!space->modules->jit_ranges->len)
        return;
    PerfMap *map = get_perf_map(image);
    refresh_map(map);
    for (size_t i = 0; map->fd >= 0 && i < stack->frame_count; i++) {
        Frame *frame = &stack->frames[i];
        const CodeRange *range =
            find_code_range(map, frame->original_pc - frame->is_return_address);
        /* A bytecode handler uses the interpreter's frame, unless it has pushed its own. */
        bool shares_frame = i + 1 < stack->frame_count && frame[1].bp == frame->bp;
        if (range && (g_str_equal(range->name, "Builtin:InterpreterEntryTrampoline") ||
                      (g_str_has_prefix(range->name, "BytecodeHandler:") && !shares_frame)))
            resolve_interpreter_frame(map, &space->memory, frame);
    }
}

static gboolean resolve_location(void *address, void *location_id, void *data) {
    const PerfMap *map = data;
    const CodeRange *range = find_code_range(map, GPOINTER_TO_SIZE(address));
    if (!range)
        return false;
    g_auto(CodeName) name = code_name_parse(range->name);
    CodeRecord record = convert_code_name_to_record(&name);
    code_interner_name_location(map->code_interner, GPOINTER_TO_UINT(location_id), &record);
    return true;
}

static void resolve_unnamed_locations(PerfMap *map, bool reads_to_end) {
    if (!map || g_hash_table_size(map->unnamed_locations) == 0)
        return;
    if (map->fd < 0)
        open_map_file(map);
    /* The limit on `read_count` guards against a file that is rewritten continuously. */
    for (int read_count = 0;
         read_next_chunk(map) && reads_to_end && read_count < MAX_MAP_BYTES / MAX_READ_BYTES;
         read_count++)
        continue;
    if (map->has_grown)
        g_hash_table_foreach_remove(map->unnamed_locations, resolve_location, map);
    map->has_grown = false;
}

static void flush_process(RecordedProcess *image) {
    resolve_unnamed_locations(get_process_state(image)->map, false);
}

static void clear_process(RecordedProcess *image) {
    g_autofree PerfMap *map = g_steal_pointer(&get_process_state(image)->map);
    if (!map)
        return;
    resolve_unnamed_locations(map, true);
    close(map->fd);
    close(map->directory_fd);
    g_free(map->file_name);
    code_map_free(map->ranges);
    code_interner_free(map->code_interner);
    g_hash_table_unref(map->unnamed_locations);
}

static const Runtime perf_map_runtime = {
    .intern_frame = intern_frame,
    .adjust_stack = adjust_stack,
};

const DataSource perf_map_data_source = {
    .process_state_size = sizeof(PerfMapProcess),
    .runtime = &perf_map_runtime,
    .flush_process = flush_process,
    .clear_process = clear_process,
};
