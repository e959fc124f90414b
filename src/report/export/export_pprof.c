/* Exports pprof's gzipped protocol buffer. It contains only integers and strings, so it is encoded
 * without a protobuf library. */
#include <zlib.h>

#include "analysis/model/frames.h"
#include "base/safe_text.h"
#include "base/varint.h"
#include "report/export/export.h"
#include "report/run/run_info.h"

/* The field numbers in profile.proto. */
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING = 6,
    PROFILE_TIME = 9,
    PROFILE_DURATION = 10,
    PROFILE_PERIOD_TYPE = 11,
    PROFILE_PERIOD = 12,
    PROFILE_DEFAULT_TYPE = 14,
};
enum { MESSAGE_ID = 1 };
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES };
enum {
    MAPPING_LIMIT = 3,
    MAPPING_FILE = 5,
    MAPPING_BUILD_ID = 6,
    MAPPING_HAS_FUNCTIONS = 7,
    MAPPING_HAS_INLINES = 10,
};
enum { PPROF_LOCATION_MAPPING = 2, PPROF_LOCATION_ADDRESS, PPROF_LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_NAME = 2, FUNCTION_LINKAGE, FUNCTION_FILE };

constexpr int WIRE_VARINT = 0;
constexpr int WIRE_LENGTH_DELIMITED = 2;
constexpr int BUFFER_SIZE = 64 << 10;

typedef struct {
    Export *export;
    GString *pending_fields; /* the top-level fields that are not yet compressed */
    z_stream stream;
    GHashTable *string_indexes;
    PairSet functions; /* (function id, file id), because a pprof line has no file of its own */
    bool *is_location_used; /* indexed by location id */
} PprofWriter;

static void append_varint(GString *message, uint64_t value) {
    uint8_t bytes[VARINT_MAX_SIZE];
    g_string_append_len(message, (const char *)bytes, varint_encode(bytes, value));
}

static void append_integer_field(GString *message, unsigned field_number, uint64_t value) {
    append_varint(message, field_number << 3 | WIRE_VARINT);
    append_varint(message, value);
}

/* Clears `payload` for reuse. */
static void append_bytes_field(GString *message, unsigned field_number, GString *payload) {
    append_varint(message, field_number << 3 | WIRE_LENGTH_DELIMITED);
    append_varint(message, payload->len);
    g_string_append_len(message, payload->str, payload->len);
    g_string_truncate(payload, 0);
}

static void compress_pending_fields(PprofWriter *writer, int flush_mode) {
    z_stream *stream = &writer->stream;
    stream->next_in = (Bytef *)writer->pending_fields->str;
    stream->avail_in = writer->pending_fields->len;
    do {
        Bytef buffer[BUFFER_SIZE];
        stream->next_out = buffer;
        stream->avail_out = sizeof buffer;
        deflate(stream, flush_mode);
        fwrite(buffer, 1, sizeof buffer - stream->avail_out, writer->export->stream);
    } while (stream->avail_out == 0);
    g_string_truncate(writer->pending_fields, 0);
}

static void emit_field(PprofWriter *writer, unsigned field_number, GString *message) {
    append_bytes_field(writer->pending_fields, field_number, message);
    if (writer->pending_fields->len >= BUFFER_SIZE)
        compress_pending_fields(writer, Z_NO_FLUSH);
}

/* Returns the index of `text` in the string table. Fields may be in any order, so a string is
 * emitted at its first use. */
static size_t intern_string(PprofWriter *writer, const char *text) {
    void *index;
    if (g_hash_table_lookup_extended(writer->string_indexes, text ? text : "", nullptr, &index))
        return GPOINTER_TO_SIZE(index);
    size_t next_index = g_hash_table_size(writer->string_indexes);
    g_hash_table_insert(writer->string_indexes, g_strdup(text ? text : ""),
                        GSIZE_TO_POINTER(next_index));
    g_autofree char *escaped_text = safe_text_escape(text ? text : "");
    g_autoptr(GString) bytes = g_string_new(escaped_text);
    emit_field(writer, PROFILE_STRING, bytes);
    return next_index;
}

static const char *get_type_name(Metric metric) {
    static const char *const go_names[METRIC_COUNT] = {
        [METRIC_TOTALCPU] = "cpu",       [METRIC_SYNC] = "delay",
        [METRIC_SYNCN] = "contentions",  [METRIC_ALLOC] = "alloc_objects",
        [METRIC_BALLOC] = "alloc_space", [METRIC_INUSE] = "inuse_objects",
        [METRIC_BINUSE] = "inuse_space"};
    return go_names[metric] ? go_names[metric] : metric_get_info(metric)->name;
}

static void emit_type(PprofWriter *writer, unsigned field_number, Metric metric) {
    static const char *const unit_names[] = {
        [UNIT_NANOSECONDS] = "nanoseconds", [UNIT_BYTES] = "bytes", [UNIT_COUNT] = "count"};
    g_autoptr(GString) type = g_string_new(nullptr);
    append_integer_field(type, TYPE_NAME, intern_string(writer, get_type_name(metric)));
    append_integer_field(type, TYPE_UNIT,
                         intern_string(writer, unit_names[metric_get_info(metric)->unit]));
    emit_field(writer, field_number, type);
}

static void emit_header(PprofWriter *writer) {
    const Export *export = writer->export;
    for (size_t i = 0; i < export->series.column_count; i++)
        emit_type(writer, PROFILE_SAMPLE_TYPE, export->metrics[i]);
    append_integer_field(writer->pending_fields, PROFILE_DEFAULT_TYPE,
                         intern_string(writer, get_type_name(export->metrics[0])));

    const Manifest *manifest = profile_get_experiment(export->profile, 1)->manifest;
    append_integer_field(writer->pending_fields, PROFILE_TIME,
                         (uint64_t)manifest->started * 1000000000);
    append_integer_field(writer->pending_fields, PROFILE_DURATION,
                         run_get_duration_ns(export->profile));
    emit_type(writer, PROFILE_PERIOD_TYPE,
              manifest->clock_interval_ns ? METRIC_TOTALCPU : METRIC_BALLOC);
    append_integer_field(writer->pending_fields, PROFILE_PERIOD,
                         manifest->clock_interval_ns ? manifest->clock_interval_ns
                                                     : MAX(manifest->heap_sample_bytes, 1));
}

static void emit_samples(PprofWriter *writer) {
    const Export *export = writer->export;
    g_autoptr(GString) sample = g_string_new(nullptr);
    g_autoptr(GString) packed_values = g_string_new(nullptr);
    for (uint32_t trace_id = 1; trace_id < profile_get_trace_count(export->profile); trace_id++) {
        if (!series_has_trace(&export->series, trace_id))
            continue;
        Amount values[METRIC_COUNT] = {};
        series_add_trace(&export->series, trace_id, values);
        g_autoptr(GArray) frames = frames_resolve_trace(export->profile, trace_id);
        for (unsigned i = 0; i < frames->len;) {
            uint32_t location_id = g_array_index(frames, Frame, i).location_id;
            writer->is_location_used[location_id] = true;
            append_varint(packed_values, location_id);
            i += profile_get_location(export->profile, location_id)->frame_count;
        }
        append_bytes_field(sample, SAMPLE_LOCATIONS, packed_values);
        for (size_t i = 0; i < export->series.column_count; i++)
            append_varint(packed_values, values[i]);
        append_bytes_field(sample, SAMPLE_VALUES, packed_values);
        emit_field(writer, PROFILE_SAMPLE, sample);
    }
}

static void emit_mapping(PprofWriter *writer, uint32_t object_id) {
    const LoadObject *object = profile_get_object(writer->export->profile, object_id);
    g_autoptr(GString) mapping = g_string_new(nullptr);
    append_integer_field(mapping, MESSAGE_ID, object_id);
    append_integer_field(mapping, MAPPING_LIMIT, UINT64_C(1) << 47);
    append_integer_field(mapping, MAPPING_FILE, intern_string(writer, object->path));
    append_integer_field(mapping, MAPPING_BUILD_ID, intern_string(writer, object->identity));
    /* Without the MAPPING_HAS_* flags, pprof would search for the file and symbolize the addresses
     * again. */
    for (unsigned field_number = MAPPING_HAS_FUNCTIONS; field_number <= MAPPING_HAS_INLINES;
         field_number++)
        append_integer_field(mapping, field_number, true);
    emit_field(writer, PROFILE_MAPPING, mapping);
}

/* pprof treats the first mapping as the main executable. */
static void emit_mappings(PprofWriter *writer) {
    const Profile *profile = writer->export->profile;
    uint32_t program_id =
        profile->images->len > 1 ? profile_get_image(profile, 1)->program_object_id : 0;
    if (program_id)
        emit_mapping(writer, program_id);
    for (uint32_t object_id = 1; object_id < profile->objects->len; object_id++)
        if (object_id != program_id)
            emit_mapping(writer, object_id);
}

static void emit_locations(PprofWriter *writer) {
    Profile *profile = writer->export->profile;
    g_autoptr(GString) location_message = g_string_new(nullptr);
    g_autoptr(GString) line_message = g_string_new(nullptr);
    for (uint32_t location_id = 1; location_id < profile->locations->len; location_id++) {
        if (!writer->is_location_used[location_id])
            continue;
        const Location *location = profile_get_location(profile, location_id);
        append_integer_field(location_message, MESSAGE_ID, location_id);
        append_integer_field(location_message, PPROF_LOCATION_MAPPING, location->object_id);
        append_integer_field(location_message, PPROF_LOCATION_ADDRESS,
                             frames_get_instruction_address(location));
        uint32_t frame_count;
        const Frame *frames = frames_resolve_location(profile, location_id, &frame_count);
        for (uint32_t i = 0; i < frame_count; i++) {
            Line line = catalog_get_line(profile, frames[i].line_id);
            append_integer_field(
                line_message, LINE_FUNCTION,
                pair_set_intern(&writer->functions, frames[i].function_id, line.file_id));
            append_integer_field(line_message, LINE_NUMBER, line.number);
            append_bytes_field(location_message, PPROF_LOCATION_LINE, line_message);
        }
        emit_field(writer, PROFILE_LOCATION, location_message);
    }
}

static void emit_functions(PprofWriter *writer) {
    Export *export = writer->export;
    g_autoptr(GString) message = g_string_new(nullptr);
    for (uint32_t function_id = 1; function_id <= writer->functions.pair_count; function_id++) {
        Pair pair = writer->functions.pairs[function_id];
        const char *name = export_get_function_name(export, pair.first);
        const char *linkage_name = catalog_get_function(export->profile, pair.first)->linkage_name;
        append_integer_field(message, MESSAGE_ID, function_id);
        append_integer_field(message, FUNCTION_NAME, intern_string(writer, name));
        append_integer_field(message, FUNCTION_LINKAGE, intern_string(writer, linkage_name));
        append_integer_field(
            message, FUNCTION_FILE,
            intern_string(writer, catalog_get_file_path(export->profile, pair.second)));
        emit_field(writer, PROFILE_FUNCTION, message);
    }
}

void export_write_pprof(Export *export) {
    constexpr int GZIP_WINDOW = MAX_WBITS + 16;
    constexpr int MEMORY_LEVEL = 8;
    g_autoptr(GString) pending_fields = g_string_new(nullptr);
    g_autoptr(GHashTable) string_indexes =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    g_autofree bool *is_location_used = g_new0(bool, export->profile->locations->len);
    PprofWriter writer = {export, pending_fields, .string_indexes = string_indexes,
                          .is_location_used = is_location_used};
    if (deflateInit2(&writer.stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        g_error("deflateInit2 failed with memLevel %d: out of memory", MEMORY_LEVEL);

    intern_string(&writer, ""); /* the format requires that string 0 be empty */
    emit_header(&writer);
    emit_samples(&writer);
    emit_mappings(&writer);
    emit_locations(&writer);
    emit_functions(&writer);
    compress_pending_fields(&writer, Z_FINISH);
    deflateEnd(&writer.stream);
    pair_set_clear(&writer.functions);
}
