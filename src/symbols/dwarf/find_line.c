/* Resolves a source line to addresses: lines_find_line(). */
#include "symbols/dwarf/lines.h"

#include <limits.h>
#include <string.h>

#include "base/for_each.h"
#include "symbols/dwarf/units.h"
#include "symbols/elf/symtab.h"

typedef struct {
    Unit *unit;
    uint64_t address;
} LineStart;

typedef struct {
    const char *file;
    unsigned requested_line;
    unsigned best_line; /* the first line at or after `requested_line` that has code */
    GArray *line_starts;
} LineSearch;

static bool has_path_suffix(const char *path, const char *file) {
    if (!path || !g_str_has_suffix(path, file))
        return false;
    size_t suffix_offset = strlen(path) - strlen(file);
    return suffix_offset == 0 || path[suffix_offset - 1] == '/';
}

static void search_unit(LineSearch *search, Unit *unit) {
    Dwarf_Lines *rows;
    size_t row_count;
    if (dwarf_getsrclines(&unit->root, &rows, &row_count) != 0)
        return;
    for (size_t i = 0; i < row_count; i++) {
        Dwarf_Line *row = dwarf_onesrcline(rows, i);
        int line_number = 0;
        dwarf_lineno(row, &line_number);
        unsigned line = line_number;
        if (line < search->requested_line || line > search->best_line)
            continue;
        bool is_statement = false, is_sequence_end = true;
        LineStart line_start = {unit};
        dwarf_linebeginstatement(row, &is_statement);
        dwarf_lineendsequence(row, &is_sequence_end);
        dwarf_lineaddr(row, &line_start.address);
        if (!is_statement || is_sequence_end ||
            units_find_unit_by_address(unit->module, line_start.address) != unit ||
            !has_path_suffix(unit_resolve_path(unit, dwarf_linesrc(row, nullptr, nullptr)),
                             search->file))
            continue;
        if (line < search->best_line)
            g_array_set_size(search->line_starts, 0);
        search->best_line = line;
        g_array_append_val(search->line_starts, line_start);
    }
}

/* Returns the scope whose source contains the line. It may not be the innermost scope at the
 * address, because a row can share its address with the start of an inlined call on that line. */
static const Scope *find_line_scope(const LineSearch *search, const LineStart *line_start) {
    Scope *line_scope = unit_find_scope(line_start->unit, line_start->address);
    for (Scope *scope = line_scope; scope && scope->caller; scope = scope->caller) {
        const char *file = unit_resolve_file_index(
            line_start->unit, die_get_unsigned_attribute(&scope->die, DW_AT_call_file));
        if (die_get_unsigned_attribute(&scope->die, DW_AT_call_line) == search->best_line &&
            has_path_suffix(file, search->file))
            line_scope = scope->caller;
    }
    return line_scope;
}

void lines_find_line(Module *module, const char *file, unsigned line, GArray *addresses) {
    while (g_str_has_prefix(file, "./"))
        file += strlen("./");
    g_autoptr(GArray) line_starts = g_array_new(false, false, sizeof(LineStart));
    LineSearch search = {file, MAX(line, 1), UINT_MAX, line_starts};
    const GPtrArray *units = units_get_all_units(module);
    FOR_EACH_POINTER (Unit, unit, units)
        search_unit(&search, unit);

    /* Rows are sorted by address, so the first row in a scope is the start of the line. */
    g_autoptr(GHashTable) visited_scopes = g_hash_table_new(nullptr, nullptr);
    FOR_EACH (const LineStart, line_start, line_starts) {
        const void *scope = find_line_scope(&search, line_start);
        if (g_hash_table_add(
                visited_scopes,
                (void *)(scope ? scope : symtab_find_symbol(module, line_start->address))))
            g_array_append_val(addresses, line_start->address);
    }
}
