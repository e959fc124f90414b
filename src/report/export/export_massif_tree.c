#include "report/export/export_massif_tree.h"

#include <inttypes.h>
#include <stdlib.h>

#include "analysis/model/frames.h"
#include "base/safe_text.h"

/* massif's own limits: nodes below 1% of the total are aggregated, and the maximum depth is 200. */
constexpr int THRESHOLD_DIVISOR = 100;
constexpr int MAX_DEPTH = 200;

/* One trace's bytes, and the current position in its stack. */
typedef struct {
    Amount bytes;
    uint32_t stack_id;  /* 0 past the outermost frame */
    const Frame *frame; /* null past the outermost frame */
} StackCursor;

/* Consecutive cursors that are at the same line. */
typedef struct {
    StackCursor *cursors;
    size_t cursor_count;
    Amount bytes;
} Branch;

static void move_cursor_to_stack(Profile *profile, StackCursor *cursor, uint32_t stack_id) {
    uint32_t frame_count;
    cursor->stack_id = stack_id;
    cursor->frame =
        stack_id ? frames_resolve_location(profile, profile_get_stack_location(profile, stack_id),
                                           &frame_count)
                 : nullptr;
}

static void move_cursor_to_caller(Profile *profile, StackCursor *cursor) {
    const Frame *callee = cursor->frame;
    uint32_t frame_count;
    const Frame *frames = frames_resolve_location(profile, callee->location_id, &frame_count);
    if (callee + 1 < frames + frame_count) {
        cursor->frame++;
        return;
    }
    do
        move_cursor_to_stack(profile, cursor, profile_get_stack_parent(profile, cursor->stack_id));
    while (callee->is_hidden && cursor->frame && cursor->frame->function_id == callee->function_id);
}

static uint32_t get_line_id(const StackCursor *cursor) {
    return cursor->frame ? cursor->frame->line_id : 0;
}

static int compare_lines(const void *left, const void *right) {
    return (get_line_id(left) > get_line_id(right)) - (get_line_id(left) < get_line_id(right));
}

static int compare_branches(const void *left, const void *right) {
    Amount a = ((const Branch *)left)->bytes, b = ((const Branch *)right)->bytes;
    return (a < b) - (a > b);
}

/* Returns the children of `node`, largest first. Cursors past the outermost frame belong to none.
 */
static GArray *split_branch_by_line(Branch node) {
    if (node.cursor_count > 1)
        qsort(node.cursors, node.cursor_count, sizeof(StackCursor), compare_lines);
    GArray *branches = g_array_new(false, false, sizeof(Branch));
    for (size_t i = 0; i < node.cursor_count; i++) {
        StackCursor *cursor = &node.cursors[i];
        if (!cursor->frame)
            continue;
        if (i == 0 || get_line_id(cursor) != get_line_id(cursor - 1))
            g_array_append_vals(branches, &(Branch){cursor}, 1);
        Branch *branch = &g_array_index(branches, Branch, branches->len - 1);
        branch->cursor_count++;
        branch->bytes += cursor->bytes;
    }
    g_array_sort(branches, compare_branches);
    return branches;
}

static char *format_frame(Export *export, const Frame *frame) {
    g_autofree char *location = display_format_location(&export->display, frame->line_id);
    g_autofree char *text = g_strdup_printf(
        "0x%" PRIX64 ": %s (%s)",
        frames_get_instruction_address(profile_get_location(export->profile, frame->location_id)),
        export_get_function_name(export, frame->function_id), location ? location : "???");
    /* ms_print treats '#' as the start of a comment, and lambda names contain it. */
    return g_strdelimit(safe_text_escape(text), "#", '_');
}

static void write_node(Export *export, Branch node, const char *label, int depth,
                       Amount min_bytes) {
    g_autoptr(GArray) branches = split_branch_by_line(depth < MAX_DEPTH ? node : (Branch){});
    unsigned shown_count = 0;
    Amount omitted_bytes = 0;
    FOR_EACH (const Branch, branch, branches) {
        shown_count += branch->bytes >= min_bytes;
        omitted_bytes += branch->bytes >= min_bytes ? 0 : branch->bytes;
    }
    unsigned omitted_count = branches->len - shown_count;
    fprintf(export->stream, "%*sn%u: %" PRIu64 " %s\n", depth, "",
            shown_count + (omitted_count > 0), node.bytes, label);
    for (unsigned i = 0; i < shown_count; i++) {
        Branch branch = g_array_index(branches, Branch, i);
        g_autofree char *child_label = format_frame(export, branch.cursors->frame);
        for (size_t j = 0; j < branch.cursor_count; j++)
            move_cursor_to_caller(export->profile, &branch.cursors[j]);
        write_node(export, branch, child_label, depth + 1, min_bytes);
    }
    if (omitted_count)
        fprintf(export->stream, "%*sn0: %" PRIu64 " in %u %s below massif's threshold (1.00%%)\n",
                depth + 1, "", omitted_bytes, omitted_count,
                omitted_count > 1 ? "places, all" : "place,");
}

void export_write_massif_tree(Export *export, const Amount *bytes, Amount total_bytes) {
    Profile *profile = export->profile;
    g_autoptr(GArray) cursors = g_array_new(false, false, sizeof(StackCursor));
    for (uint32_t trace_id = 1; total_bytes && trace_id < profile_get_trace_count(profile);
         trace_id++) {
        StackCursor cursor = {bytes[trace_id]};
        if (!cursor.bytes)
            continue;
        move_cursor_to_stack(profile, &cursor, profile_get_trace_stack(profile, trace_id));
        g_array_append_val(cursors, cursor);
    }
    write_node(export, (Branch){(StackCursor *)(void *)cursors->data, cursors->len, total_bytes},
               "(heap allocation functions) malloc/new/new[], --alloc-fns, etc.", 0,
               total_bytes / THRESHOLD_DIVISOR + (total_bytes % THRESHOLD_DIVISOR != 0));
}
