#include "analysis/model/frames.h"

#include <inttypes.h>

#include "analysis/code/openmp_region.h"
#include "symbols/code/function_bounds.h"
#include "symbols/dwarf/lines.h"
#include "symbols/elf/symtab.h"

uint64_t frames_get_instruction_address(const Location *location) {
    return location->address - (location->kind == LOCATION_RETURN_ADDRESS);
}

static void append_frame(Profile *profile, uint32_t location_id, const Function *description,
                         unsigned line_number, bool is_inlined) {
    Frame frame = {.location_id = location_id,
                   .function_id = catalog_add_function(profile, description),
                   .is_inlined = is_inlined,
                   .is_hidden = description->kind == FUNCTION_HIDDEN};
    frame.line_id =
        catalog_add_line(profile, frame.function_id, description->file_path, line_number);
    g_array_append_val(profile->catalog->frames, frame);
}

/* Only the thread that started `region` has the enclosing function on its stack. A frame for that
 * function is added on every thread, so that its inclusive amounts contain the region's. */
static void append_region(Profile *profile, uint32_t location_id, const SourceFrame *source_frame,
                          Function function, const OpenmpRegion *region) {
    function.kind = FUNCTION_REGION;
    function.name = region->name;
    function.first_line = region->line;
    append_frame(profile, location_id, &function, source_frame->line, source_frame->is_inlined);
    Function enclosing_function = {.name = region->enclosing_function_name,
                                   .file_path = source_frame->file_path,
                                   .object_id = function.object_id};
    if (!source_frame->is_inlined)
        append_frame(profile, location_id, &enclosing_function, region->line, false);
}

static void append_source_frame(Profile *profile, uint32_t location_id,
                                const SourceFrame *source_frame, const Symbol *symbol) {
    const Location *location = profile_get_location(profile, location_id);
    const LoadObject *object = profile_get_object(profile, location->object_id);
    Function function = {.name = source_frame->function_name,
                         .linkage_name = source_frame->linkage_name,
                         .file_path = source_frame->file_path,
                         .object_id = location->object_id};
    if (symbol && !source_frame->is_inlined) {
        function.address = symbol->address;
        function.size = symbol->size;
    }
    g_autoptr(OpenmpRegion) region =
        openmp_region_describe(object->module, symbol, source_frame->function_name);
    if (region) {
        append_region(profile, location_id, source_frame, function, region);
        return;
    }
    g_autofree char *name = nullptr;
    if (!function.name) {
        uint64_t address = frames_get_instruction_address(location), start_address, end_address;
        if (!object->module ||
            !function_bounds_find(object->module, address, &start_address, &end_address))
            start_address = end_address = address;
        function.kind = FUNCTION_UNNAMED;
        function.address = start_address;
        function.size = end_address - start_address;
        name = g_strdup_printf("<%s+0x%" PRIx64 ">", object->name, start_address);
        function.name = name;
    }
    append_frame(profile, location_id, &function, source_frame->line, source_frame->is_inlined);
}

static const char *get_pseudo_function_name(const Location *location) {
    switch (location->kind) {
    case LOCATION_TRUNCATED:
        return "<Truncated-stack>";
    case LOCATION_OVERHEAD:
        return "<perfdbg>";
    case LOCATION_NO_STACK:
        return "<No-stack>";
    default:
        return location->object_id ? nullptr : "<Unknown>";
    }
}

static void append_frames(Profile *profile, uint32_t location_id) {
    const Location *location = profile_get_location(profile, location_id);
    const LoadObject *object = profile_get_object(profile, location->object_id);
    const char *pseudo_name = get_pseudo_function_name(location);
    if (pseudo_name) {
        append_frame(profile, location_id,
                     &(Function){.kind = FUNCTION_PSEUDO, .name = pseudo_name}, 0, false);
        return;
    }
    if (object->is_hidden) {
        g_autofree char *name = g_strdup_printf("<%s>", object->name);
        Function hidden_function = {
            .kind = FUNCTION_HIDDEN, .name = name, .object_id = location->object_id};
        append_frame(profile, location_id, &hidden_function, 0, false);
        return;
    }
    if (location->code_record.function_name) {
        Function runtime_function = {.name = location->code_record.function_name,
                                     .file_path = location->code_record.file_path,
                                     .object_id = location->object_id,
                                     .language = (Language)location->code_record.language,
                                     .short_name = location->code_record.function_name};
        /* In scripts, functions in different files often have the same name. */
        if (!language_get_traits(runtime_function.language)->has_unique_function_names)
            runtime_function.compilation_unit = runtime_function.file_path;
        append_frame(profile, location_id, &runtime_function, (unsigned)location->code_record.line,
                     false);
        return;
    }
    g_autoptr(GArray) source_frames = g_array_new(false, true, sizeof(SourceFrame));
    Module *module = profile_get_module(profile, location->object_id);
    if (module)
        lines_get_frames(module, frames_get_instruction_address(location), source_frames);
    else
        g_array_set_size(source_frames, 1);
    const Symbol *symbol =
        module ? symtab_find_symbol(module, frames_get_instruction_address(location)) : nullptr;
    FOR_EACH (const SourceFrame, source_frame, source_frames)
        append_source_frame(profile, location_id, source_frame, symbol);
}

const Frame *frames_resolve_location(Profile *profile, uint32_t location_id,
                                     uint32_t *frame_count) {
    GArray *frames = profile->catalog->frames;
    Location *location = profile_get_location(profile, location_id);
    if (location->frame_count == 0) {
        location->first_frame_index = frames->len;
        append_frames(profile, location_id);
        location->frame_count = frames->len - location->first_frame_index;
    }
    *frame_count = location->frame_count;
    return &g_array_index(frames, Frame, location->first_frame_index);
}

void frames_resolve_all_stacks(Profile *profile) {
    uint32_t frame_count;
    for (uint32_t *resolved_stack_count = &profile->catalog->resolved_stack_count;
         *resolved_stack_count < profile->stacks.pair_count;)
        frames_resolve_location(
            profile, profile_get_stack_location(profile, ++*resolved_stack_count), &frame_count);
}

GArray *frames_resolve_trace(Profile *profile, uint32_t trace_id) {
    GArray *trace_frames = g_array_new(false, false, sizeof(Frame));
    uint32_t callee_function_id = 0;
    for (uint32_t stack_id = profile_get_trace_stack(profile, trace_id); stack_id;
         stack_id = profile_get_stack_parent(profile, stack_id)) {
        uint32_t frame_count;
        const Frame *frames = frames_resolve_location(
            profile, profile_get_stack_location(profile, stack_id), &frame_count);
        if (!frames->is_hidden || frames->function_id != callee_function_id)
            g_array_append_vals(trace_frames, frames, frame_count);
        callee_function_id = frames->function_id;
    }
    return trace_frames;
}

void frames_set_object_hidden(Profile *profile, uint32_t object_id, bool is_hidden) {
    if (profile_get_object(profile, object_id)->is_hidden == is_hidden)
        return;
    profile_get_object(profile, object_id)->is_hidden = is_hidden;
    FOR_EACH (Location, location, profile->locations)
        if (location->object_id == object_id)
            location->frame_count = 0;
    profile->catalog->resolved_stack_count = 0;
}
