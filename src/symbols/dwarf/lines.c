#include "symbols/dwarf/lines.h"

#include "symbols/names/function_name.h"

static void resolve_scope(Unit *unit, Scope *scope) {
    FunctionName name = function_name_get_for_scope(unit, scope);
    scope->name = name.name;
    scope->linkage_name = name.linkage_name;
    if (scope->caller) {
        scope->call_file =
            unit_resolve_file_index(unit, die_get_unsigned_attribute(&scope->die, DW_AT_call_file));
        scope->call_line = die_get_unsigned_attribute(&scope->die, DW_AT_call_line);
    }
    scope->is_resolved = true;
}

static SourceFrame get_source_position(Unit *unit, uint64_t address) {
    Dwarf_Line *row = unit ? dwarf_getsrc_die(&unit->root, address) : nullptr;
    int line;
    if (!row || dwarf_lineno(row, &line) != 0)
        return (SourceFrame){};
    return (SourceFrame){.file_path = unit_resolve_path(unit, dwarf_linesrc(row, nullptr, nullptr)),
                         .line = line};
}

void lines_get_frames(Module *module, uint64_t address, GArray *frames) {
    Unit *unit = units_find_unit_by_address(module, address);
    Scope *scope = unit ? unit_find_scope(unit, address) : nullptr;
    SourceFrame frame = get_source_position(unit, address);
    if (!scope) {
        FunctionName name =
            function_name_get_for_symbol(module, symtab_find_symbol(module, address));
        frame.function_name = name.name;
        frame.linkage_name = name.linkage_name;
        g_array_append_val(frames, frame);
    }
    for (; scope; scope = scope->caller) {
        if (!scope->is_resolved)
            resolve_scope(unit, scope);
        frame.function_name = scope->name;
        frame.linkage_name = scope->linkage_name;
        frame.is_inlined = scope->caller != nullptr;
        g_array_append_val(frames, frame);
        frame = (SourceFrame){.file_path = scope->call_file, .line = scope->call_line};
    }
}
