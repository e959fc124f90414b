/* The queries that map the keys of metric vectors to functions, lines, calls, instructions and
 * stacks. Each array is indexed by key; as in the Profile, index 0 means none. */
#include "analysis/code/callgraph.h"
#include "analysis/code/user_code.h"
#include "analysis/model/walk.h"
#include "report/web/web_metric_vectors.h"
#include "report/web/web_queries.h"

static GArray *create_uint32_array(size_t length) {
    return g_array_set_size(g_array_new(false, true, sizeof(uint32_t)), length);
}

static void write_pairs(FILE *stream, const char *first_key, const char *second_key,
                        const PairSet *pairs) {
    g_autoptr(GArray) first_values = create_uint32_array(1);
    g_autoptr(GArray) second_values = create_uint32_array(1);
    for (uint32_t pair_id = 1; pair_id <= pairs->pair_count; pair_id++) {
        g_array_append_val(first_values, pairs->pairs[pair_id].first);
        g_array_append_val(second_values, pairs->pairs[pair_id].second);
    }
    g_autoptr(JsonWriter) writer = json_writer_new(stream, JSON_ESCAPE_NON_ASCII);
    json_writer_begin_object(writer);
    web_write_uint32_array(writer, first_key, first_values);
    web_write_uint32_array(writer, second_key, second_values);
    json_writer_end_object(writer);
}

void web_write_calls(WebScope *scope) {
    static const Amount *const no_amounts = nullptr;
    g_autoptr(CallGraph) graph =
        callgraph_new(scope->experiments->profile, &(Series){&no_amounts, 1},
                      web_select_key_function(scope->experiments->profile), nullptr, 0);
    write_pairs(analyzer_get_stream(scope), "callers", "callees", &graph->calls);
}

void web_write_instructions(WebScope *scope) {
    PairSet instructions = {};
    g_free(web_intern_instructions(scope->experiments->profile, &instructions));
    write_pairs(analyzer_get_stream(scope), "objects", "ends", &instructions);
    pair_set_clear(&instructions);
}

static void add_functions(Table *table, const Profile *profile) {
    TABLE_ADD_COLUMNS(table, {"name", nullptr}, {"short", nullptr}, {"file", nullptr},
                      {"object", nullptr});
    for (uint32_t function_id = 0; function_id < profile->catalog->functions->len; function_id++) {
        const Function *function = catalog_get_function(profile, function_id);
        TABLE_ADD_CELLS(table, cell_new_text(function->name), cell_new_text(function->short_name),
                        cell_new_text(function->file_path), cell_new_count(function->object_id));
    }
}

static void add_lines(Table *table, const Profile *profile) {
    TABLE_ADD_COLUMNS(table, {"function", nullptr}, {"file", nullptr}, {"number", nullptr},
                      {"source_line_key", nullptr});
    FrameKeyFunction *get_function_key = web_select_key_function(profile);
    for (uint32_t line_id = 0; line_id < profile->catalog->lines->len; line_id++) {
        Line line = catalog_get_line(profile, line_id);
        TABLE_ADD_CELLS(table,
                        cell_new_count(get_function_key(
                            profile, &(Frame){.function_id = line.function_id}, nullptr)),
                        cell_new_count(line.file_id), cell_new_count(line.number),
                        cell_new_count(web_get_source_line_key(profile, line_id)));
    }
}

void web_write_code(WebScope *scope) {
    const Profile *profile = scope->experiments->profile;
    g_autoptr(Table) table = table_new("code", LAYOUT_GRID);
    add_functions(table_add_section(table, "functions", LAYOUT_GRID, nullptr), profile);
    add_lines(table_add_section(table, "lines", LAYOUT_GRID, nullptr), profile);
    Table *file_table = table_add_section(table, "files", LAYOUT_GRID, nullptr);
    TABLE_ADD_COLUMNS(file_table, {"path", nullptr});
    for (uint32_t file_id = 0; file_id < profile->catalog->files->len; file_id++)
        TABLE_ADD_CELLS(file_table, cell_new_text(catalog_get_file_path(profile, file_id)));
    Table *object_table = table_add_section(table, "objects", LAYOUT_GRID, nullptr);
    TABLE_ADD_COLUMNS(object_table, {"name", nullptr});
    FOR_EACH (const LoadObject, object, profile->objects)
        TABLE_ADD_CELLS(object_table, cell_new_text(object->name));
    analyzer_print_table(scope, table);
}

/* The call tree in depth-first order. It stores each node's depth, which compresses to a much
 * smaller size than a parent index. */
typedef struct {
    GArray *depths;
    GArray *line_ids;
    GArray *leaf_nodes; /* the leaf node of each trace */
    GArray *path;       /* the current node at each depth */
    uint32_t node_count;
} TreeEncoder;

static void append_node(const Walk *walk) {
    TreeEncoder *encoder = walk->data;
    if (++encoder->node_count == encoder->depths->len) {
        g_array_set_size(encoder->depths, encoder->node_count + encoder->node_count / 4 + 1);
        g_array_set_size(encoder->line_ids, encoder->depths->len);
    }
    if (walk->depth == encoder->path->len)
        g_array_set_size(encoder->path, 2 * walk->depth);
    g_array_index(encoder->path, uint32_t, walk->depth) = encoder->node_count;
    g_array_index(encoder->depths, uint32_t, encoder->node_count) = walk->depth;
    g_array_index(encoder->line_ids, uint32_t, encoder->node_count) = walk_get_frame(walk)->line_id;
}

static void set_leaf_node(const Walk *walk, uint32_t trace_id) {
    TreeEncoder *encoder = walk->data;
    g_array_index(encoder->leaf_nodes, uint32_t, trace_id) =
        g_array_index(encoder->path, uint32_t, walk->depth);
}

void web_write_tree(WebScope *scope) {
    Profile *profile = scope->experiments->profile;
    g_autoptr(GArray) depths = create_uint32_array(1);
    g_autoptr(GArray) line_ids = create_uint32_array(1);
    g_autoptr(GArray) leaf_nodes = create_uint32_array(profile_get_trace_count(profile));
    g_autoptr(GArray) path = create_uint32_array(1);
    TreeEncoder encoder = {depths, line_ids, leaf_nodes, path};
    walk_stacks(profile, &(Walker){append_node, set_leaf_node}, &encoder);
    g_array_set_size(depths, encoder.node_count + 1);
    g_array_set_size(line_ids, encoder.node_count + 1);

    g_autofree const Frame **user_frames = user_code_find_frames(profile);
    g_autoptr(GArray) user_line_ids = create_uint32_array(profile_get_trace_count(profile));
    for (uint32_t trace_id = 1; trace_id < profile_get_trace_count(profile); trace_id++)
        g_array_index(user_line_ids, uint32_t, trace_id) = user_frames[trace_id]->line_id;

    g_autoptr(JsonWriter) writer =
        json_writer_new(analyzer_get_stream(scope), JSON_ESCAPE_NON_ASCII);
    json_writer_begin_object(writer);
    web_write_uint32_array(writer, "depths", depths);
    web_write_uint32_array(writer, "lines", line_ids);
    web_write_uint32_array(writer, "nodes", leaf_nodes);
    web_write_uint32_array(writer, "user_lines", user_line_ids);
    json_writer_end_object(writer);
}
