/* The flat lists: `functions`, `lines`, `pcs`, `files` and `objects`. */
#include "report/code/code_lists.h"

#include <gelf.h>
#include <inttypes.h>

#include "analysis/model/frames.h"
#include "report/code/openmp.h"
#include "report/core/command_handlers.h"
#include "report/table/table_notes.h"

static Cell make_file_cell(const Profile *profile, uint32_t line_id) {
    return cell_new_text(
        catalog_get_file_path(profile, catalog_get_line(profile, line_id).file_id));
}

static Cell make_object_cell(const Profile *profile, uint32_t function_id) {
    return cell_new_text(
        profile_get_object(profile, catalog_get_function(profile, function_id)->object_id)->name);
}

/* ---- Functions ---- */

static void describe_function(const Display *display, Table *, MetricRow *row) {
    const Function *function = catalog_get_function(display->profile, row->key);
    row->name = display_get_function_name(display, row->key);
    row->size = function->size;
    row->address = function->address;
}

static void add_function_cells(const Display *display, Table *table, const MetricRow *row) {
    const Profile *profile = display->profile;
    const Function *function = catalog_get_function(profile, row->key);
    /* Two static functions, or the main functions of two programs, can have the same name. */
    const char *label = row->name;
    if (catalog_get_function(profile, function->name_id)->next_same_name_id && row->key) {
        g_autofree char *file_name =
            function->compilation_unit ? g_path_get_basename(function->compilation_unit) : nullptr;
        label = table_printf(table, "%s (%s)", row->name,
                             file_name ? file_name
                                       : profile_get_object(profile, function->object_id)->name);
    }
    TABLE_ADD_CELLS(table, cell_new_text(row->name),
                    cell_new_text(row->is_merged ? row->name : label),
                    cell_new_text(function->file_path), make_object_cell(profile, row->key));
}

/* ---- Lines ---- */

static void describe_line(const Display *display, Table *table, MetricRow *row) {
    row->name = table_intern_owned_string(table, display_format_line(display, row->key));
}

static void add_line_cells(const Display *display, Table *table, const MetricRow *row) {
    Line line = catalog_get_line(display->profile, row->key);
    TABLE_ADD_CELLS(table, cell_new_text(display_get_function_name(display, line.function_id)),
                    cell_new_text(row->name), make_file_cell(display->profile, row->key),
                    cell_new_ordinal(line.number));
}

/* ---- Instructions ---- */

static uint32_t get_location_key(const Profile *, const Frame *frame, const void *) {
    return frame->location_id;
}

static void describe_pc(const Display *display, Table *table, MetricRow *row) {
    uint32_t frame_count;
    const Frame *frames = frames_resolve_location(display->profile, row->key, &frame_count);
    while (frames->is_inlined && --frame_count)
        frames++;
    const Function *function = catalog_get_function(display->profile, frames->function_id);
    row->name = display_get_function_name(display, frames->function_id);
    row->address = profile_get_location(display->profile, row->key)->address;
    if (function->kind == FUNCTION_PSEUDO || function->kind == FUNCTION_HIDDEN)
        return;
    /* A function's .cold part may precede its entry point. */
    bool precedes_entry = row->address < function->address;
    row->name = table_printf(table, "%s %c 0x%" PRIx64, row->name, precedes_entry ? '-' : '+',
                             precedes_entry ? function->address - row->address
                                            : row->address - function->address);
}

static void add_pc_cells(const Display *display, Table *table, const MetricRow *row) {
    uint32_t frame_count;
    Frame frame =
        row->key ? *frames_resolve_location(display->profile, row->key, &frame_count) : (Frame){};
    Line line = catalog_get_line(display->profile, frame.line_id);
    TABLE_ADD_CELLS(table, cell_new_text(row->name),
                    cell_new_text(display_get_function_name(display, frame.function_id)),
                    cell_new_ordinal(row->address),
                    make_object_cell(display->profile, frame.function_id),
                    make_file_cell(display->profile, frame.line_id), cell_new_ordinal(line.number),
                    cell_new_text(table_intern_owned_string(
                        table, display_format_location(display, frame.line_id))));
}

/* ---- Files and objects ---- */

static void describe_file(const Display *display, Table *, MetricRow *row) {
    const Catalog *catalog = display->profile->catalog;
    const char *path = catalog_get_file_path(display->profile, row->key - 1);
    row->name = path ? path : "<No-source>";
    for (uint32_t function_id = 1; path && function_id < catalog->functions->len; function_id++)
        if (catalog_get_function(display->profile, function_id)->file_path == path)
            row->size += catalog_get_function(display->profile, function_id)->size;
}

static void add_file_cells(const Display *, Table *table, const MetricRow *row) {
    TABLE_ADD_CELLS(table, cell_new_text(row->name));
}

static void describe_object(const Display *display, Table *, MetricRow *row) {
    const char *name = profile_get_object(display->profile, row->key - 1)->name;
    row->name = name ? name : "<No-object>";
    Module *module = profile_get_module(display->profile, row->key - 1);
    GElf_Phdr segment;
    for (int i = 0; module && gelf_getphdr(module_get_elf(module), i, &segment); i++)
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
            row->size += segment.p_memsz;
}

static void add_object_cells(const Display *display, Table *table, const MetricRow *row) {
    TABLE_ADD_CELLS(table, cell_new_text(row->name),
                    cell_new_text(row->key
                                      ? profile_get_object(display->profile, row->key - 1)->path
                                      : nullptr));
}

/* ---- Shared implementation ---- */

typedef struct {
    const char *name;
    const char *title;
    FrameKeyFunction *get_key; /* null to group by function */
    void (*describe_row)(const Display *display, Table *table, MetricRow *row);
    void (*add_cells)(const Display *display, Table *table, const MetricRow *row);
    bool includes_size;
    Column columns[8]; /* the columns after the metric columns */
} ListSpec;

static const ListSpec FUNCTION_LIST = {
    "functions",
    "Functions",
    nullptr,
    describe_function,
    add_function_cells,
    .columns = {{"name", nullptr}, {nullptr, "Name"}, {"file", nullptr}, {"object", nullptr}}};

static GArray *rank_rows(const ListSpec *spec, const MetricColumns *columns, const Rollup *rollup,
                         Table *table) {
    GArray *rows = g_array_new(false, false, sizeof(MetricRow));
    for (uint32_t key = 0; key < rollup->key_count; key++) {
        MetricRow row = metric_row_create_from_rollup(rollup, key, "<Total>");
        row.is_merged = columns->compare_mode;
        if (key && !metric_columns_has_values(columns, &row))
            continue;
        if (key)
            spec->describe_row(&columns->analyzer->output.display, table, &row);
        g_array_append_val(rows, row);
    }
    metric_columns_sort_rows(columns, rows, 1);
    return rows;
}

GArray *code_lists_rank_functions(const MetricColumns *columns, const Rollup *rollup) {
    return rank_rows(&FUNCTION_LIST, columns, rollup, nullptr);
}

static bool print_list(Analyzer *analyzer, const ListSpec *spec, GError **error) {
    g_autoptr(MetricColumns) columns = metric_columns_new(analyzer, COLUMN_MODE_SELECTED, error);
    if (!columns)
        return false;
    if (spec->includes_size)
        metric_spec_add_to_list(columns->metric_specs, (MetricSpec){0, METRIC_SIZE, true});
    g_autoptr(Table) table = table_new(spec->name, LAYOUT_GRID);
    table_set_title(table, "%s, by %s", spec->title, metric_columns_describe_sort(columns, table));
    metric_columns_add_to_table(columns, table);
    for (const Column *column = spec->columns; column->key || column->title; column++)
        table_add_columns(table, column, 1);

    FrameKeyFunction *get_key =
        spec->get_key ? spec->get_key : metric_columns_select_key_function(columns);
    if (get_key == rollup_get_line_key && columns->compare_mode)
        get_key = rollup_get_equivalent_line_key;
    g_autoptr(Rollup) rollup = metric_columns_get_rollup(columns, get_key);
    g_autoptr(GArray) rows = rank_rows(spec, columns, rollup, table);
    size_t shown_count = MIN(rows->len, analyzer_get_row_limit(analyzer, DEFAULT_ROW_LIMIT));
    for (size_t i = 0; i < shown_count; i++) {
        metric_columns_add_cells(columns, table, &g_array_index(rows, MetricRow, i));
        spec->add_cells(&analyzer->output.display, table, &g_array_index(rows, MetricRow, i));
    }
    table_add_limit_note(table, shown_count, rows->len);
    if (spec == &FUNCTION_LIST && !columns->compare_mode)
        openmp_add_section(analyzer, columns->view, table);
    return metric_columns_print_table(columns, table);
}

bool report_functions(Analyzer *analyzer, char *const *, GError **error) {
    return print_list(analyzer, &FUNCTION_LIST, error);
}

bool report_lines(Analyzer *analyzer, char *const *, GError **error) {
    static const ListSpec spec = {
        "lines",
        "Lines",
        rollup_get_line_key,
        describe_line,
        add_line_cells,
        .columns = {{"name", nullptr}, {nullptr, "Line"}, {"file", nullptr}, {"line", nullptr}}};
    return print_list(analyzer, &spec, error);
}

bool report_pcs(Analyzer *analyzer, char *const *, GError **error) {
    static const ListSpec spec = {"pcs",
                                  "Instructions",
                                  get_location_key,
                                  describe_pc,
                                  add_pc_cells,
                                  .columns = {{"name", "Instruction"},
                                              {"function", nullptr},
                                              {"pc", nullptr},
                                              {"object", nullptr},
                                              {"file", nullptr},
                                              {"line", nullptr},
                                              {nullptr, "Source"}}};
    return print_list(analyzer, &spec, error);
}

bool report_files(Analyzer *analyzer, char *const *, GError **error) {
    static const ListSpec spec = {"files",           "Source files", rollup_get_file_key,
                                  describe_file,     add_file_cells, true,
                                  {{"name", "File"}}};
    return print_list(analyzer, &spec, error);
}

bool report_objects(Analyzer *analyzer, char *const *, GError **error) {
    static const ListSpec spec = {"objects",
                                  "Load objects",
                                  rollup_get_object_key,
                                  describe_object,
                                  add_object_cells,
                                  true,
                                  {{"name", "Name"}, {"path", nullptr}}};
    return print_list(analyzer, &spec, error);
}
