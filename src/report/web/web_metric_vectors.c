#include "report/web/web_metric_vectors.h"

#include "analysis/code/callgraph.h"
#include "analysis/code/user_code.h"
#include "report/table/json_writer.h"
#include "symbols/code/disasm.h"

FrameKeyFunction *web_select_key_function(const Profile *profile) {
    return profile->group_count > 1 ? rollup_get_name_key : rollup_get_function_key;
}

static uint64_t get_instruction_end(Profile *profile, const Location *location) {
    Module *module = location->kind == LOCATION_PC && location->object_id
                         ? profile_get_module(profile, location->object_id)
                         : nullptr;
    g_autoptr(GArray) decoded_instructions = g_array_new(false, false, sizeof(Instruction));
    if (module)
        disasm_decode_range(module, location->address, location->address + 1, decoded_instructions);
    return location->address + (decoded_instructions->len
                                    ? g_array_index(decoded_instructions, Instruction, 0).size
                                    : 0);
}

uint32_t *web_intern_instructions(Profile *profile, PairSet *instructions) {
    uint32_t *instruction_keys = g_new0(uint32_t, profile->locations->len);
    for (uint32_t location_id = 1; location_id < profile->locations->len; location_id++) {
        const Location *location = profile_get_location(profile, location_id);
        instruction_keys[location_id] = pair_set_intern(
            instructions, location->object_id, (uint32_t)get_instruction_end(profile, location));
    }
    return instruction_keys;
}

/* ---- Vector kinds. Each function appends to one encoder per metric of `series`. ---- */

/* A vector is encoded as a flat array of triples: the delta from the previous key, and two sums.
 * Keys whose sums are both 0 are omitted. */
typedef struct {
    JsonWriter *writer;
    uint32_t last_key;
} VectorEncoder;

static void add_entry(VectorEncoder *encoder, uint32_t key, Amount first_sum, Amount second_sum) {
    if (!first_sum && !second_sum)
        return;
    json_writer_add_unsigned(encoder->writer, key - encoder->last_key);
    json_writer_add_unsigned(encoder->writer, first_sum);
    json_writer_add_unsigned(encoder->writer, second_sum);
    encoder->last_key = key;
}

typedef void VectorFiller(Profile *profile, const Series *series, VectorEncoder *encoders);

static void fill_rollup(Profile *profile, const Series *series, FrameKeyFunction *get_key,
                        const void *data, VectorEncoder *encoders) {
    g_autoptr(Rollup) rollup = rollup_new(profile, series, get_key, data);
    for (uint32_t key = 1; key < rollup->key_count; key++)
        for (size_t i = 0; i < series->column_count; i++)
            add_entry(&encoders[i], key, rollup_get_exclusive_sums(rollup, key)[i],
                      rollup_get_inclusive_sums(rollup, key)[i]);
}

static void fill_functions(Profile *profile, const Series *series, VectorEncoder *encoders) {
    fill_rollup(profile, series, web_select_key_function(profile), nullptr, encoders);
}

static uint32_t get_source_line_key(const Profile *profile, const Frame *frame, const void *) {
    return web_get_source_line_key(profile, frame->line_id);
}

static void fill_source_lines(Profile *profile, const Series *series, VectorEncoder *encoders) {
    fill_rollup(profile, series, get_source_line_key, nullptr, encoders);
}

static uint32_t get_instruction_key(const Profile *, const Frame *frame,
                                    const void *instruction_keys) {
    return ((const uint32_t *)instruction_keys)[frame->location_id];
}

static void fill_instructions(Profile *profile, const Series *series, VectorEncoder *encoders) {
    PairSet instructions = {};
    g_autofree uint32_t *instruction_keys = web_intern_instructions(profile, &instructions);
    pair_set_clear(&instructions);
    fill_rollup(profile, series, get_instruction_key, instruction_keys, encoders);
}

static void fill_calls(Profile *profile, const Series *series, VectorEncoder *encoders) {
    g_autoptr(CallGraph) graph =
        callgraph_new(profile, series, web_select_key_function(profile), nullptr, 0);
    for (uint32_t call_id = 1; call_id <= graph->calls.pair_count; call_id++)
        for (size_t i = 0; i < series->column_count; i++)
            add_entry(&encoders[i], call_id, callgraph_get_caller_amounts(graph, call_id)[i],
                      callgraph_get_callee_amounts(graph, call_id)[i]);
}

static void fill_user_lines(Profile *profile, const Series *series, VectorEncoder *encoders) {
    g_autofree const Frame **frames = user_code_find_frames(profile);
    for (size_t i = 0; i < series->column_count; i++) {
        g_autofree Amount *sums = user_code_sum_by_line(profile, frames, series->amounts[i]);
        for (uint32_t line_id = 1; line_id < profile->catalog->lines->len; line_id++)
            add_entry(&encoders[i], line_id, sums[line_id], 0);
    }
}

static void fill_stacks(Profile *profile, const Series *series, VectorEncoder *encoders) {
    for (size_t i = 0; i < series->column_count; i++)
        for (uint32_t trace_id = 1; trace_id < profile_get_trace_count(profile); trace_id++)
            add_entry(&encoders[i], trace_id, series->amounts[i][trace_id], 0);
}

/* The experiment groups that a vector covers. Like `compare`, the web UI compares the last group
 * with the first. */
typedef enum { ALL_GROUPS, FIRST_GROUP, LAST_GROUP } GroupSelector;

typedef struct {
    const char *name;
    VectorFiller *fill_function;
    GroupSelector group;
} VectorKind;

static const VectorKind vector_kinds[] = {
    {"functions", fill_functions},        {"source_lines", fill_source_lines},
    {"instructions", fill_instructions},  {"calls", fill_calls},
    {"user_lines", fill_user_lines},      {"stacks", fill_stacks},
    {"before", fill_stacks, FIRST_GROUP}, {"after", fill_stacks, LAST_GROUP},
};

/* ---- Encoding ---- */

static View *get_view(WebScope *scope, const VectorKind *vector_kind) {
    uint32_t group_ids[] = {[FIRST_GROUP] = 1,
                            [LAST_GROUP] = scope->experiments->profile->group_count};
    return analyzer_get_group_view(scope, group_ids[vector_kind->group]);
}

/* Encodes the vectors of `first_metric` to `last_metric`, inclusive, in one walk of the stacks.
 * Skips metrics whose total is 0. */
static void encode_vectors(WebScope *scope, const VectorKind *vector_kind, Metric first_metric,
                           Metric last_metric, MetricVectorCallback *callback, void *data) {
    View *view = get_view(scope, vector_kind);
    const Amount *amounts[METRIC_COUNT];
    Metric metrics[METRIC_COUNT] = {};
    VectorEncoder encoders[METRIC_COUNT] = {};
    Series series = {amounts};
    for (Metric metric = first_metric; metric <= last_metric; metric++)
        if (view_get_total(view, metric)) {
            amounts[series.column_count] = view_get_amounts(view, metric);
            metrics[series.column_count] = metric;
            encoders[series.column_count] =
                (VectorEncoder){json_writer_new(nullptr, JSON_ESCAPE_NON_ASCII)};
            json_writer_begin_array(encoders[series.column_count++].writer);
        }
    if (series.column_count)
        vector_kind->fill_function(scope->experiments->profile, &series, encoders);
    for (size_t i = 0; i < series.column_count; i++) {
        g_autofree char *name =
            g_strdup_printf("vector %s %s", vector_kind->name, metric_get_info(metrics[i])->name);
        json_writer_end_array(encoders[i].writer);
        callback(name, encoders[i].writer->buffer->str, data);
        json_writer_free(encoders[i].writer);
    }
}

void web_for_each_metric_vector(WebScope *scope, MetricVectorCallback *callback, void *data) {
    for (const VectorKind *vector_kind = vector_kinds;
         vector_kind < vector_kinds + G_N_ELEMENTS(vector_kinds); vector_kind++)
        if (vector_kind->group == ALL_GROUPS || scope->experiments->profile->group_count > 1)
            encode_vectors(scope, vector_kind, 0, METRIC_COUNT - 1, callback, data);
}

static void print_vector(const char *, const char *json, void *stream) {
    fputs(json, stream);
}

bool web_write_metric_vector(WebScope *scope, const char *vector_name, GError **error) {
    g_auto(GStrv) tokens = g_strsplit(vector_name, " ", 2);
    const VectorKind *vector_kind = vector_kinds;
    while (vector_kind < vector_kinds + G_N_ELEMENTS(vector_kinds) &&
           g_strcmp0(vector_kind->name, tokens[0]) != 0)
        vector_kind++;
    Metric metric;
    if (vector_kind == vector_kinds + G_N_ELEMENTS(vector_kinds) || !tokens[1] ||
        !metric_find_by_name(tokens[1], &metric))
        return FAIL(error, "unknown metric vector '%s'", vector_name);
    FILE *stream = analyzer_get_stream(scope);
    if (view_get_total(get_view(scope, vector_kind), metric))
        encode_vectors(scope, vector_kind, metric, metric, print_vector, stream);
    else
        fputs("[]", stream);
    return true;
}
