/* `source`: a source file with the metrics of each line. */
#include "analysis/code/user_code.h"
#include "analysis/model/frames.h"
#include "analysis/model/lookup.h"
#include "analysis/model/ranking.h"
#include "report/code/listing.h"
#include "report/code/source_file.h"
#include "report/core/command_handlers.h"
#include "symbols/code/remarks.h"

/* In a file longer than MAX_FULL_FILE_LINES, only a function's lines that have events are shown,
 * with CONTEXT_LINES before and after. */
constexpr int MAX_FULL_FILE_LINES = 300;
constexpr int CONTEXT_LINES = 12;
constexpr int MAX_LINE_NUMBER = 1 << 24;

typedef struct {
    uint32_t file_id;
    unsigned first_line; /* of the requested function; both are 0 for a whole file */
    unsigned last_line;
} SourceRange;

static SourceRange get_function_range(const Profile *profile, const bool *is_match,
                                      uint32_t first_function_id) {
    SourceRange range = {};
    const char *path = catalog_get_function(profile, first_function_id)->file_path;
    FOR_EACH (const Line, line, profile->catalog->lines) {
        if (!is_match[line->function_id] || !line->number ||
            catalog_get_file_path(profile, line->file_id) != path)
            continue;
        range.first_line = range.file_id ? MIN(range.first_line, line->number) : line->number;
        range.last_line = MAX(range.last_line, line->number);
        range.file_id = line->file_id;
    }
    return range;
}

static bool find_hottest_line(const MetricColumns *columns, SourceRange *range, GError **error) {
    View *view = columns->view;
    Metric metric;
    if (!analyzer_get_primary_metric(columns->analyzer, view, &metric, nullptr) ||
        !view_get_total(view, metric))
        return FAIL(error, "the sort metric %s is 0 in the selection; specify a function or a file",
                    metric_get_info(metric)->name);
    Profile *profile = view->profile;
    g_autofree const Frame **frames = user_code_find_frames(profile);
    g_autofree Amount *sums =
        user_code_sum_by_line(profile, frames, view_get_amounts(view, metric));
    g_autoptr(GArray) line_ids =
        ranking_select_top_indices(sums, nullptr, profile->catalog->lines->len, 0, nullptr);
    FOR_EACH (const uint32_t, line_id, line_ids) {
        Line line = catalog_get_line(profile, *line_id);
        *range = (SourceRange){line.file_id, line.number, line.number};
        if (line.file_id && line.number)
            return true;
    }
    return FAIL(error, "no recorded code has line information; build it with -g");
}

static bool resolve_source_range(const MetricColumns *columns, const char *function_or_file,
                                 SourceRange *range, GError **error) {
    Profile *profile = columns->view->profile;
    if (!function_or_file)
        return find_hottest_line(columns, range, error);
    *range = (SourceRange){lookup_find_file(profile, function_or_file)};
    if (range->file_id)
        return true;
    uint32_t first_function_id;
    g_autofree bool *is_match =
        lookup_find_unique_function(profile, function_or_file, &first_function_id, error);
    if (!is_match)
        return false;
    *range = get_function_range(profile, is_match, first_function_id);
    return range->file_id ||
           FAIL(error, "%s has no line information; build it with -g, or try 'disasm'",
                function_or_file);
}

/* Returns flags, indexed by file id, that select `file_id` and, in a comparison, its copies in the
 * other builds' directories. */
static bool *find_equivalent_files(const MetricColumns *columns, uint32_t file_id) {
    const Profile *profile = columns->view->profile;
    const GArray *lines = profile->catalog->lines;
    g_autofree bool *is_in_file = g_new0(bool, lines->len);
    FOR_EACH (const Line, line, lines)
        is_in_file[line->equivalent_line_id] |= line->file_id == file_id;
    bool *is_equivalent = g_new0(bool, profile->catalog->files->len);
    is_equivalent[file_id] = true;
    FOR_EACH (const Line, line, lines)
        is_equivalent[line->file_id] |=
            columns->group_count > 1 && is_in_file[line->equivalent_line_id];
    return is_equivalent;
}

static uint32_t get_line_number_key(const Profile *profile, const Frame *frame,
                                    const void *is_equivalent) {
    Line line = catalog_get_line(profile, frame->line_id);
    return ((const bool *)is_equivalent)[line.file_id] && line.number < MAX_LINE_NUMBER
               ? line.number
               : 0;
}

/* Returns the compiler's optimization remarks for `file_id`, from the first load object that has
 * code from that file. */
static GArray *read_remarks(const Analyzer *analyzer, uint32_t file_id) {
    Profile *profile = analyzer->experiments->profile;
    g_autoptr(GPtrArray) directories = g_ptr_array_new();
    g_ptr_array_extend(directories, analyzer->options.source_directories, nullptr, nullptr);
    g_ptr_array_add(directories, nullptr);
    FOR_EACH (const Frame, frame, profile->catalog->frames)
        if (catalog_get_line(profile, frame->line_id).file_id == file_id &&
            !profile_get_location(profile, frame->location_id)->code_record.function_name)
            return remarks_read_for_file(
                profile_get_module(profile,
                                   profile_get_location(profile, frame->location_id)->object_id),
                catalog_get_file_path(profile, file_id), (const char *const *)directories->pdata);
    return g_array_new(false, false, sizeof(Remark));
}

/* Returns the remarks for `line_number`, starting at `*next_index`, which it advances. */
static Cell make_remarks_cell(const GArray *remarks, unsigned *next_index, unsigned line_number,
                              int indent) {
    Table *table = nullptr;
    for (; *next_index < remarks->len &&
           g_array_index(remarks, Remark, *next_index).line <= line_number;
         ++*next_index) {
        const Remark *remark = &g_array_index(remarks, Remark, *next_index);
        if (remark->line < line_number)
            continue;
        if (!table) {
            table = table_new("commentary", LAYOUT_GRID);
            TABLE_ADD_COLUMNS(table, {"text", nullptr}, {"missed", nullptr}, {nullptr, ""});
        }
        const char *label = table_printf(table, "%*s^ %s", indent, "", remark->text);
        TABLE_ADD_CELLS(table, cell_new_text(remark->text),
                        cell_new_flag(remark->kind == REMARK_MISSED),
                        cell_add_style(cell_new_text(label), STYLE_DIM | STYLE_TRUNCATE_END));
    }
    return table ? cell_new_table(table) : cell_new_empty();
}

static void add_lines(const Listing *listing, const SourceFile *source_file,
                      const SourceRange *range) {
    Table *table = listing->table;
    unsigned first_line = 1,
             last_line = MAX(source_file->line_count, listing->rollup->key_count - 1);
    if (range->last_line && source_file->line_count > MAX_FULL_FILE_LINES) {
        first_line = MAX(range->first_line, CONTEXT_LINES + 1) - CONTEXT_LINES;
        last_line = MIN(last_line, range->last_line + CONTEXT_LINES);
        table_add_note_with_kind(table, TABLE_NOTE_OMITTED_ROWS,
                                 "Showing lines %u to %u of %u; specify the file to see all.",
                                 first_line, last_line, source_file->line_count);
    }
    g_autoptr(GArray) remarks = read_remarks(listing->columns->analyzer, range->file_id);
    int digit_count = g_snprintf(nullptr, 0, "%u", last_line);
    for (unsigned line_number = first_line, next_remark = 0; line_number <= last_line;
         line_number++) {
        const char *text = source_file_get_line(source_file, line_number);
        if (!text && !listing_has_events(listing, line_number))
            continue;
        g_autofree char *label =
            g_strdup_printf("%*u. %s", digit_count, line_number, text ? text : "");
        int indent = digit_count + (int)(strlen(". ") + (text ? strspn(text, " ") : 0));
        listing_begin_row(listing, line_number);
        TABLE_ADD_CELLS(table, cell_new_count(line_number), cell_new_text(text),
                        cell_add_style(cell_new_text(label), STYLE_TRUNCATE_END),
                        make_remarks_cell(remarks, &next_remark, line_number, indent));
    }
}

bool report_source(Analyzer *analyzer, char *const *arguments, GError **error) {
    g_autoptr(MetricColumns) columns = metric_columns_new(analyzer, COLUMN_MODE_SELECTED, error);
    SourceRange range = {};
    if (!columns || !resolve_source_range(columns, arguments[0], &range, error))
        return false;
    frames_resolve_all_stacks(analyzer->experiments->profile);
    g_autofree bool *is_equivalent = find_equivalent_files(columns, range.file_id);
    g_autoptr(Rollup) rollup = rollup_new(analyzer->experiments->profile, &columns->series,
                                          get_line_number_key, is_equivalent);
    g_autoptr(Table) table = table_new("source", LAYOUT_GRID);
    const char *recorded_path =
        catalog_get_file_path(analyzer->experiments->profile, range.file_id);
    g_autoptr(SourceFile) source_file = source_file_read(analyzer, recorded_path, table);
    table_set_title(table, "Source file: %s",
                    source_file->path ? source_file->path : recorded_path);
    table_add_property(table, "file",
                       cell_new_text(source_file->path ? source_file->path : recorded_path));
    Listing listing = listing_begin_table(columns, rollup, table);
    TABLE_ADD_COLUMNS(table, {"line", nullptr}, {"text", nullptr}, {nullptr, ""},
                      {"commentary", ""});
    add_lines(&listing, source_file, &range);
    return metric_columns_print_table(columns, table);
}
