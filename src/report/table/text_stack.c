/* Prints a stack as text. Recursion and long sequences of runtime frames are collapsed, the middle
 * of a very deep stack is omitted, and the innermost line of user code is highlighted. */
#include "analysis/code/user_code.h"
#include "analysis/model/frames.h"
#include "base/safe_text.h"
#include "report/table/text_line.h"

constexpr int MAX_INNER_LINES = 24;
constexpr int MAX_OUTER_LINES = 6;
constexpr int MIN_COLLAPSED_GROUPS = 5;

/* Consecutive frames that print as one line. */
typedef struct {
    Frame frame;
    unsigned frame_count;
    bool is_runtime_placeholder; /* for `frame_count` runtime frames; `frame` is unused */
} FrameGroup;

static GArray *collapse_recursion(const GArray *frames) {
    GArray *groups = g_array_new(false, false, sizeof(FrameGroup));
    FOR_EACH (const Frame, frame, frames) {
        FrameGroup *last_group =
            groups->len ? &g_array_index(groups, FrameGroup, groups->len - 1) : nullptr;
        if (last_group && last_group->frame.line_id == frame->line_id)
            last_group->frame_count++;
        else
            g_array_append_vals(groups, &(FrameGroup){*frame, 1}, 1);
    }
    return groups;
}

/* The first and last frames of a sequence are retained: the runtime's entry point, and its
 * innermost function. */
static GArray *collapse_runtime_frames(const Profile *profile, const GArray *groups) {
    GArray *collapsed_groups = g_array_new(false, false, sizeof(FrameGroup));
    const FrameGroup *input_groups = &g_array_index(groups, FrameGroup, 0);
    for (unsigned start_index = 0, end_index; start_index < groups->len; start_index = end_index) {
        for (end_index = start_index;
             end_index < groups->len &&
             user_code_is_runtime_frame(profile, &input_groups[end_index].frame);)
            end_index++;
        if (end_index - start_index < MIN_COLLAPSED_GROUPS ||
            end_index - start_index == groups->len) {
            end_index = MAX(end_index, start_index + 1);
            g_array_append_vals(collapsed_groups, &input_groups[start_index],
                                end_index - start_index);
            continue;
        }
        FrameGroup placeholder = {.is_runtime_placeholder = true};
        for (unsigned i = start_index + 1; i < end_index - 1; i++)
            placeholder.frame_count += input_groups[i].frame_count;
        g_array_append_vals(
            collapsed_groups,
            (FrameGroup[]){input_groups[start_index], placeholder, input_groups[end_index - 1]}, 3);
    }
    return collapsed_groups;
}

static void write_group(const Display *display, const FrameGroup *group, CellStyle style,
                        unsigned indent, FILE *stream) {
    if (group->is_runtime_placeholder) {
        g_autofree char *line =
            g_strdup_printf("%*s... %u runtime frames", indent, "", group->frame_count);
        text_write_line(display, line, STYLE_DIM, stream);
        return;
    }
    g_autofree char *frame_text = display_format_line(display, group->frame.line_id);
    g_autoptr(GString) text = g_string_new(frame_text);
    if (group->frame.is_inlined)
        g_string_append(text, " (inlined)");
    if (group->frame_count > 1)
        g_string_append_printf(text, " (%u times)", group->frame_count);
    g_autofree char *escaped_text = safe_text_escape(text->str);
    g_string_printf(text, "%*s", indent, "");
    text_append_truncated(
        text, escaped_text,
        display->terminal_width > indent ? display->terminal_width - indent : SIZE_MAX, true);
    text_write_line(display, text->str, style, stream);
}

void text_write_stack(const Display *display, uint32_t trace_id, unsigned indent, FILE *stream) {
    g_autoptr(GArray) frames = frames_resolve_trace(display->profile, trace_id);
    g_autoptr(GArray) all_groups = collapse_recursion(frames);
    g_autoptr(GArray) groups = display->name_style == NAMES_LONG
                                   ? g_array_ref(all_groups)
                                   : collapse_runtime_frames(display->profile, all_groups);
    uint32_t user_line_id =
        display->uses_color ? user_code_find_frame(display->profile, trace_id).line_id : 0;
    bool shows_all_frames =
        display->name_style == NAMES_LONG || groups->len <= MAX_INNER_LINES + MAX_OUTER_LINES + 1;
    unsigned omitted_count = 0;
    for (unsigned i = 0; i < groups->len; i++) {
        const FrameGroup *group = &g_array_index(groups, FrameGroup, i);
        if (!shows_all_frames && i >= MAX_INNER_LINES && i < groups->len - MAX_OUTER_LINES) {
            omitted_count += group->frame_count;
            continue;
        }
        if (omitted_count)
            fprintf(stream, "%*s... %u more frames ('name long' shows all)\n", indent, "",
                    omitted_count);
        omitted_count = 0;
        write_group(display, group, group->frame.line_id == user_line_id ? STYLE_HEADING : 0,
                    indent, stream);
    }
}
