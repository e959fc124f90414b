#include "report/run/run_info.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>

#include "analysis/model/language.h"
#include "report/table/format.h"

const char *run_describe_data(Table *table, const Manifest *manifest) {
    g_autoptr(GString) text = g_string_new(nullptr);
    if (manifest->clock_interval_ns)
        g_string_append_printf(text, ", clock (every %s)",
                               format_duration(manifest->clock_interval_ns).text);
    if (manifest->heap)
        g_string_append(text, ", heap");
    if (manifest->heap && manifest->heap_sample_bytes)
        g_string_append_printf(text, " (sampled every %s)",
                               format_size(manifest->heap_sample_bytes).text);
    if (manifest->sync)
        g_string_append(text, ", sync");
    for (Language language = 0; language < LANGUAGE_COUNT; language++)
        if (language_is_requested(language, manifest))
            g_string_append_printf(text, ", %s", language_get_traits(language)->name);
    if (manifest->address_space)
        g_string_append(text, ", address space");
    return text->len ? table_printf(table, "%s", text->str + strlen(", ")) : "statistics only";
}

static const char *format_signal(Table *table, uint64_t signal_number) {
    const char *signal_name = signal_number < NSIG ? sigabbrev_np((int)signal_number) : nullptr;
    return signal_name ? table_printf(table, "SIG%s", signal_name)
                       : table_printf(table, "signal %" PRIu64, signal_number);
}

const char *run_describe_termination(Table *table, const Image *image) {
    if (!image->has_ended)
        return "running";
    switch (image->end_kind) {
    case END_EXIT:
        return table_printf(table, "exit %" PRIu64, image->status);
    case END_SIGNAL:
        return format_signal(table, image->status);
    case END_EXEC:
        return "exec";
    case END_UNRECORDED:
    case END_KIND_COUNT:
        break;
    }
    return "ran on";
}

uint64_t run_get_duration_ns(const Profile *profile) {
    uint64_t duration_ns = 0;
    FOR_EACH (const Experiment, experiment, profile->experiments)
        duration_ns = MAX(duration_ns, experiment->duration_ns);
    return duration_ns;
}

const Image *run_get_first_image(const Profile *profile, uint32_t experiment_id) {
    FOR_EACH (const Image, image, profile->images)
        if (image->experiment_id == experiment_id)
            return image;
    return profile_get_image(profile, 0);
}

const Image *run_get_last_image(const Profile *profile, uint32_t experiment_id) {
    const Image *last_image = run_get_first_image(profile, experiment_id);
    FOR_EACH (const Image, image, profile->images)
        if (image->experiment_id == experiment_id && image->pid == last_image->pid &&
            last_image->end_kind == END_EXEC)
            last_image = image;
    return last_image;
}

Cell run_make_experiment_cell(const Profile *profile, uint32_t experiment_id) {
    Cell cell = cell_new_count(experiment_id);
    return profile->experiments->len > 2 ? cell : cell_add_style(cell, STYLE_BLANK);
}
