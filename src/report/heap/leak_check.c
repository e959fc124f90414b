#include "report/heap/leak_check.h"

#include "analysis/model/walk.h"
#include "analysis/run/caveats.h"
#include "report/heap/heap_stacks.h"
#include "report/table/format.h"

static bool is_frame_suppressed(const Profile *profile, const Frame *frame,
                                const void *suppressions) {
    const Function *function = catalog_get_function(profile, frame->function_id);
    return suppressions_match_name(suppressions, function->name) ||
           suppressions_match_name(suppressions, function->short_name) ||
           suppressions_match_name(suppressions, function->linkage_name) ||
           suppressions_match_name(
               suppressions,
               catalog_get_file_path(profile, catalog_get_line(profile, frame->line_id).file_id)) ||
           suppressions_match_name(suppressions,
                                   profile_get_object(profile, function->object_id)->path);
}

static bool *find_suppressed_traces(Profile *profile, const Suppressions *suppressions) {
    bool *is_hidden = g_new0(bool, profile_get_trace_count(profile));
    g_autofree const Frame **matching_frames =
        suppressions ? walk_find_innermost_frames(profile, is_frame_suppressed, suppressions)
                     : nullptr;
    for (uint32_t trace_id = 0; matching_frames && trace_id < profile_get_trace_count(profile);
         trace_id++)
        is_hidden[trace_id] = matching_frames[trace_id] != nullptr;
    return is_hidden;
}

/* Returns the reason that a scan without leaks is inconclusive, or null if it is conclusive. An
 * image that ends in exec is never scanned, and needs no scan because exec discards its heap. */
static char *find_incomplete_reason(const Profile *profile) {
    for (uint32_t experiment_id = 1; experiment_id < profile->experiments->len; experiment_id++)
        if (!profile_get_experiment(profile, experiment_id)->is_complete)
            return g_strdup_printf("%s is truncated",
                                   profile_get_experiment(profile, experiment_id)->path);
    FOR_EACH (const NoteEvent, event, profile->notes)
        if (event->note.kind == NOTE_LOST_EVENTS && event->note.value)
            return g_strdup_printf("at least %" G_GUINT64_FORMAT " events were lost",
                                   event->note.value);
    const Image *first_image = profile_get_image(profile, 1);
    for (uint32_t image_id = 1; image_id < profile->images->len; image_id++) {
        const Image *image = profile_get_image(profile, image_id);
        if (image->pid == first_image->pid && !image->latest_scan_id && image->end_kind != END_EXEC)
            return g_strdup_printf("%s was not scanned",
                                   profile_get_program_name(profile, image_id));
    }
    return nullptr;
}

static LeakCheckResult fail_leak_check(char *reason, GError **error) {
    FAIL(error, "leaks could not be checked: %s", reason);
    g_free(reason);
    return LEAKS_UNCHECKED;
}

LeakCheckResult leak_check_report_leaks(Analyzer *analyzer, const Suppressions *suppressions,
                                        FILE *stream, GError **error) {
    Profile *profile = analyzer->experiments->profile;
    if (!profile)
        return fail_leak_check(g_strdup("no experiment is loaded"), error);
    g_autoptr(Filter) empty_filter = filter_new();
    g_autoptr(View) view = view_new(profile, empty_filter, 0);
    const Amount *leak_counts = view_get_amounts(view, METRIC_LEAK);
    if (!leak_counts)
        return fail_leak_check(view_has_source(view, SOURCE_HEAP)
                                   ? g_strdup("no process was scanned")
                                   : caveats_explain_missing_source(view, SOURCE_HEAP),
                               error);

    Amount leak_count = view_get_total(view, METRIC_LEAK), suppressed_count = 0;
    g_autofree bool *is_hidden =
        find_suppressed_traces(profile, leak_count ? suppressions : nullptr);
    for (uint32_t trace_id = 0; trace_id < profile_get_trace_count(profile); trace_id++)
        suppressed_count += is_hidden[trace_id] ? leak_counts[trace_id] : 0;
    if (suppressed_count == leak_count) {
        char *reason = find_incomplete_reason(profile);
        return reason ? fail_leak_check(reason, error) : LEAKS_NONE;
    }
    g_autoptr(Table) table = heap_stacks_build_leak_report(analyzer, view, "leaks", is_hidden);
    if (suppressed_count)
        table_add_note(table, "Suppressed: %s.", format_quantity(suppressed_count, "leak").text);
    display_print_text(&(Display){profile, PRINT_TEXT, analyzer->output.display.name_style}, table,
                       stream);
    fflush(stream);
    return LEAKS_FOUND;
}
