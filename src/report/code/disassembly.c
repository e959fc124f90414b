/* `disasm`: a function's instructions with their metrics, interleaved with source lines. */
#include <inttypes.h>

#include "analysis/model/frames.h"
#include "analysis/model/lookup.h"
#include "analysis/model/ranking.h"
#include "report/code/listing.h"
#include "report/code/source_file.h"
#include "report/core/command_handlers.h"
#include "symbols/code/disasm.h"
#include "symbols/code/function_bounds.h"
#include "symbols/dwarf/lines.h"

typedef struct {
    uint32_t object_id;
    Instruction instruction;
} ObjectInstruction;

static int compare_instructions(const void *left, const void *right) {
    const ObjectInstruction *a = left, *b = right;
    int order = ranking_compare_descending(b->object_id, a->object_id);
    return order ? order
                 : ranking_compare_descending(b->instruction.address, a->instruction.address);
}

/* Returns the 1-based index in `object_instructions` of the instruction that contains `location`,
 * or 0. */
static uint32_t find_instruction(const GArray *object_instructions, const Location *location) {
    ObjectInstruction key = {location->object_id, {frames_get_instruction_address(location)}};
    uint32_t low_index = 0;
    for (uint32_t high_index = object_instructions->len; low_index < high_index;) {
        uint32_t middle_index = (low_index + high_index) / 2;
        if (compare_instructions(
                &g_array_index(object_instructions, ObjectInstruction, middle_index), &key) <= 0)
            low_index = middle_index + 1;
        else
            high_index = middle_index;
    }
    const ObjectInstruction *candidate =
        low_index ? &g_array_index(object_instructions, ObjectInstruction, low_index - 1) : nullptr;
    return candidate && candidate->object_id == key.object_id &&
                   key.instruction.address - candidate->instruction.address <
                       candidate->instruction.size
               ? low_index
               : 0;
}

static uint32_t get_instruction_key(const Profile *profile, const Frame *frame,
                                    const void *object_instructions) {
    return find_instruction(object_instructions, profile_get_location(profile, frame->location_id));
}

/* Appends the instructions of the function that contains `address`, unless it is already in
 * `added_functions`. */
static void add_function_code(const Profile *profile, uint32_t object_id, uint64_t address,
                              GHashTable *added_functions, GArray *object_instructions) {
    Module *module = profile_get_object(profile, object_id)->module;
    uint64_t start_address, end_address;
    if (!module || !function_bounds_find(module, address, &start_address, &end_address) ||
        !g_hash_table_add(added_functions,
                          g_strdup_printf("%u %" PRIx64, object_id, start_address)))
        return;
    g_autoptr(GArray) instructions = g_array_new(false, false, sizeof(Instruction));
    disasm_decode_function(module, address, instructions);
    FOR_EACH (const Instruction, instruction, instructions)
        g_array_append_vals(object_instructions, &(ObjectInstruction){object_id, *instruction}, 1);
}

/* Disassembling any part of a split function, such as its .cold part, yields all its parts, so
 * `object_instructions` can have duplicates. */
static void sort_and_deduplicate_code(GArray *object_instructions) {
    g_array_sort(object_instructions, compare_instructions);
    unsigned unique_count = 0;
    FOR_EACH (const ObjectInstruction, object_instruction, object_instructions)
        if (unique_count == 0 ||
            compare_instructions(
                object_instruction,
                &g_array_index(object_instructions, ObjectInstruction, unique_count - 1)) != 0)
            g_array_index(object_instructions, ObjectInstruction, unique_count++) =
                *object_instruction;
    g_array_set_size(object_instructions, unique_count);
}

/* Returns the code of every function that contains a frame of a function in `is_match`. Inlined
 * frames are used only if there are no others. */
static GArray *collect_code(Profile *profile, const bool *is_match) {
    GArray *object_instructions = g_array_new(false, false, sizeof(ObjectInstruction));
    g_autoptr(GHashTable) added_functions =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    for (int accepts_inlined = 0; accepts_inlined <= 1 && object_instructions->len == 0;
         accepts_inlined++)
        FOR_EACH (const Frame, frame, profile->catalog->frames) {
            if (!is_match[frame->function_id] || frame->is_inlined != accepts_inlined)
                continue;
            const Location *location = profile_get_location(profile, frame->location_id);
            add_function_code(profile, location->object_id,
                              frames_get_instruction_address(location), added_functions,
                              object_instructions);
        }
    sort_and_deduplicate_code(object_instructions);
    return object_instructions;
}

typedef struct {
    Listing listing;
    GHashTable *source_files;  /* SourceFile by its recorded path */
    SourceFrame source_frame;  /* of the previous instruction */
    const char *function_name; /* of the function that contains that instruction */
} DisassemblyState;

static void add_text_row(DisassemblyState *state, const char *kind, const char *text,
                         CellStyle style) {
    Table *table = state->listing.table;
    listing_begin_row(&state->listing, 0);
    TABLE_ADD_CELLS(table, cell_new_text(kind), cell_new_empty(), cell_new_empty(),
                    cell_new_text(state->source_frame.file_path),
                    cell_new_ordinal(state->source_frame.line), cell_new_empty(), cell_new_empty(),
                    cell_add_style(cell_new_text(text), style | STYLE_TRUNCATE_END));
}

static void add_source_row(DisassemblyState *state) {
    const SourceFrame *source_frame = &state->source_frame;
    Table *table = state->listing.table;
    SourceFile *source_file = g_hash_table_lookup(state->source_files, source_frame->file_path);
    if (!source_file) {
        source_file =
            source_file_read(state->listing.columns->analyzer, source_frame->file_path, table);
        g_hash_table_insert(state->source_files, (void *)source_frame->file_path, source_file);
    }
    const char *text = source_file_get_line(source_file, source_frame->line);
    g_autofree char *file_name = g_path_get_basename(source_frame->file_path);
    add_text_row(state, "source",
                 table_printf(table, "%s:%u: %s", file_name, source_frame->line,
                              text ? text + strspn(text, " ") : ""),
                 STYLE_DIM);
}

/* Adds heading rows if the instruction at `address` starts a new function or source line. */
static void add_source_context(DisassemblyState *state, Module *module, uint64_t address) {
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(SourceFrame));
    lines_get_frames(module, address, frames);
    SourceFrame previous_source_frame = state->source_frame;
    state->source_frame = g_array_index(frames, SourceFrame, 0);
    const char *function_name = g_array_index(frames, SourceFrame, frames->len - 1).function_name;
    if (function_name && function_name != state->function_name)
        add_text_row(state, "function", table_printf(state->listing.table, "<%s>:", function_name),
                     state->function_name ? STYLE_BLANK_LINE_BEFORE : 0);
    state->function_name = function_name;
    if (state->source_frame.file_path && state->source_frame.line &&
        (state->source_frame.line != previous_source_frame.line ||
         g_strcmp0(state->source_frame.file_path, previous_source_frame.file_path)))
        add_source_row(state);
}

static void add_instruction(DisassemblyState *state, Module *module, const Instruction *instruction,
                            uint32_t key) {
    Table *table = state->listing.table;
    add_source_context(state, module, instruction->address);
    g_autofree char *target_name =
        instruction->target ? disasm_format_target(module, instruction->target) : nullptr;
    g_autofree char *text = g_strdup_printf("  %8" PRIx64 ":  %s%s%s%s", instruction->address,
                                            instruction->text, target_name ? "  <" : "",
                                            target_name ? target_name : "", target_name ? ">" : "");
    listing_begin_row(&state->listing, key);
    TABLE_ADD_CELLS(table, cell_new_text("instruction"), cell_new_count(instruction->address),
                    cell_new_count(instruction->size), cell_new_text(state->source_frame.file_path),
                    cell_new_ordinal(state->source_frame.line), cell_new_text(instruction->text),
                    cell_new_text(target_name),
                    cell_add_style(cell_new_text(text), STYLE_TRUNCATE_END));
}

bool report_disasm(Analyzer *analyzer, char *const *arguments, GError **error) {
    g_autoptr(MetricColumns) columns = metric_columns_new(analyzer, COLUMN_MODE_SELECTED, error);
    uint32_t function_id;
    g_autofree bool *is_match = columns
                                    ? lookup_find_unique_function(analyzer->experiments->profile,
                                                                  arguments[0], &function_id, error)
                                    : nullptr;
    if (!is_match)
        return false;
    Profile *profile = analyzer->experiments->profile;
    g_autoptr(GArray) object_instructions = collect_code(profile, is_match);
    if (object_instructions->len == 0)
        return FAIL(error,
                    "cannot disassemble '%s': its machine code is not in the archive or in a "
                    "readable load object",
                    arguments[0]);
    g_autoptr(Rollup) rollup =
        rollup_new(profile, &columns->series, get_instruction_key, object_instructions);
    g_autoptr(Table) table = table_new("disasm", LAYOUT_GRID);
    table_set_title(table, "Code of %s, in %s",
                    display_get_function_name(&analyzer->output.display, function_id),
                    profile_get_object(
                        profile, g_array_index(object_instructions, ObjectInstruction, 0).object_id)
                        ->path);
    g_autoptr(GHashTable) source_files =
        g_hash_table_new_full(g_str_hash, g_str_equal, nullptr, (GDestroyNotify)source_file_free);
    DisassemblyState state = {listing_begin_table(columns, rollup, table), source_files};
    TABLE_ADD_COLUMNS(table, {"kind", nullptr}, {"pc", nullptr}, {"length", nullptr},
                      {"file", nullptr}, {"line", nullptr}, {"instruction", nullptr},
                      {"target", nullptr}, {"text", ""});
    for (uint32_t i = 0; i < object_instructions->len; i++) {
        const ObjectInstruction *object_instruction =
            &g_array_index(object_instructions, ObjectInstruction, i);
        add_instruction(&state, profile_get_module(profile, object_instruction->object_id),
                        &object_instruction->instruction, i + 1);
    }
    return metric_columns_print_table(columns, table);
}
