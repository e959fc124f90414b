#include "report/core/experiment_set.h"

#include <string.h>
#include <unistd.h>

#include "analysis/model/frames.h"
#include "analysis/model/lookup.h"
#include "base/error.h"
#include "base/safe_text.h"
#include "experiment/store.h"

/* A load that takes less than PROGRESS_DELAY_US shows no progress line. */
constexpr int PROGRESS_DELAY_US = 500000;

typedef struct {
    int64_t start_us;
    bool is_visible;
} ProgressState;

static void show_progress(const char *experiment_path, uint64_t record_count, void *data) {
    ProgressState *progress = data;
    if (g_get_monotonic_time() - progress->start_us < PROGRESS_DELAY_US)
        return;
    g_autofree char *base_name = g_path_get_basename(experiment_path);
    g_autofree char *escaped_name = safe_text_escape(base_name);
    fprintf(stderr, "\rReading %s: %.1f million records\033[K", escaped_name,
            (double)record_count / 1e6);
    progress->is_visible = true;
}

static void clear_entry(void *data) {
    ExperimentEntry *entry = data;
    g_free(entry->path);
    g_free(entry->origin_path);
}

static GArray *create_entries(void) {
    GArray *entries = g_array_new(false, false, sizeof(ExperimentEntry));
    g_array_set_clear_func(entries, clear_entry);
    return entries;
}

static void append_entry(GArray *entries, const char *path, const char *origin_path, bool is_live) {
    ExperimentEntry entry = {g_strdup(path), g_strdup(origin_path), is_live};
    g_array_append_val(entries, entry);
}

static void clear_object_rule(void *rule) {
    g_free(((ObjectRule *)rule)->pattern);
}

ExperimentSet *experiment_set_new(void) {
    ExperimentSet *set = g_rc_box_new0(ExperimentSet);
    set->entries = create_entries();
    set->object_rules = g_array_new(false, false, sizeof(ObjectRule));
    g_array_set_clear_func(set->object_rules, clear_object_rule);
    set->reported_warnings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    return set;
}

ExperimentSet *experiment_set_ref(ExperimentSet *set) {
    return g_rc_box_acquire(set);
}

static void clear_set(void *data) {
    ExperimentSet *set = data;
    profile_free(set->profile);
    g_array_unref(set->entries);
    g_array_unref(set->object_rules);
    g_hash_table_unref(set->reported_warnings);
}

void experiment_set_unref(ExperimentSet *set) {
    g_rc_box_release_full(set, clear_set);
}

void experiment_set_apply_object_rules(ExperimentSet *set) {
    Profile *profile = set->profile;
    for (uint32_t object_id = 1; profile && object_id < profile->objects->len; object_id++) {
        bool is_hidden = false;
        FOR_EACH (const ObjectRule, rule, set->object_rules)
            if (lookup_matches_object(profile_get_object(profile, object_id), rule->pattern))
                is_hidden = rule->is_hidden;
        frames_set_object_hidden(profile, object_id, is_hidden);
    }
}

static bool is_same_path(const char *left, const char *right) {
    g_autofree char *canonical_left = g_canonicalize_filename(left, nullptr);
    g_autofree char *canonical_right = g_canonicalize_filename(right, nullptr);
    return strcmp(canonical_left, canonical_right) == 0;
}

/* Entries with the same `origin_path` belong to the same group. */
static uint32_t get_group_id(const Profile *profile, const GArray *entries, unsigned index) {
    for (unsigned i = 0; i < index; i++)
        if (g_str_equal(g_array_index(entries, ExperimentEntry, i).origin_path,
                        g_array_index(entries, ExperimentEntry, index).origin_path))
            return profile_get_experiment(profile, i + 1)->group_id;
    return profile->group_count + 1;
}

/* Adds to `profile` the trailing `entries` that it does not contain yet. */
static bool read_entries(Profile *profile, const GArray *entries, GError **error) {
    ProgressState progress = {g_get_monotonic_time()};
    bool succeeded = true;
    for (unsigned i = profile->experiments->len - 1; succeeded && i < entries->len; i++) {
        const ExperimentEntry *entry = &g_array_index(entries, ExperimentEntry, i);
        LoadOptions options = {get_group_id(profile, entries, i), entry->is_live,
                               isatty(STDERR_FILENO) ? show_progress : nullptr, &progress};
        succeeded = profile_add_experiment(profile, entry->path, &options, error);
    }
    if (progress.is_visible)
        fputs("\r\033[K", stderr);
    return succeeded;
}

/* Takes ownership of `profile`, and a reference to `entries`. */
static void set_profile(ExperimentSet *set, Profile *profile, GArray *entries) {
    if (profile != set->profile)
        profile_free(set->profile);
    set->profile = profile;
    g_array_ref(entries);
    g_array_unref(set->entries);
    set->entries = entries;
    set->load_count++;
}

static bool rebuild_profile(ExperimentSet *set, GArray *entries, GError **error) {
    g_autoptr(Profile) profile = entries->len ? profile_new() : nullptr;
    if (profile && !read_entries(profile, entries, error))
        return false;
    if (profile && set->profile)
        profile_inherit_modules(profile, set->profile);
    set_profile(set, g_steal_pointer(&profile), entries);
    return true;
}

/* Extending the profile in place keeps the time to load many experiments linear. A failure leaves
 * the profile inconsistent, so it is then rebuilt from the previous entries. */
static bool extend_profile(ExperimentSet *set, GArray *entries, GError **error) {
    if (read_entries(set->profile, entries, error)) {
        set_profile(set, set->profile, entries);
        return true;
    }
    if (!rebuild_profile(set, set->entries, nullptr))
        experiment_set_unload(set, nullptr, nullptr);
    return false;
}

/* Returns the members of the group at `path`, or `path` itself if it names an experiment. */
static char **list_experiment_paths(const char *path, GError **error) {
    if (!store_is_group_path(path))
        return g_strdupv((char *[]){(char *)path, nullptr});
    g_auto(GStrv) member_paths = store_read_group(path, error);
    if (member_paths && !member_paths[0]) {
        FAIL(error, "the group %s lists no experiment", path);
        return nullptr;
    }
    return g_steal_pointer(&member_paths);
}

static ExperimentEntry *find_entry(const GArray *entries, const char *path) {
    FOR_EACH (ExperimentEntry, entry, entries)
        if (is_same_path(entry->path, path))
            return entry;
    return nullptr;
}

bool experiment_set_load(ExperimentSet *set, const char *path, LoadFlags flags, GError **error) {
    g_auto(GStrv) member_paths = list_experiment_paths(path, error);
    if (!member_paths)
        return false;
    g_autoptr(GArray) entries = create_entries();
    if (flags & LOAD_ADD) {
        FOR_EACH (const ExperimentEntry, entry, set->entries)
            append_entry(entries, entry->path, entry->origin_path, entry->is_live);
    } else if (!(flags & LOAD_LIVE)) {
        g_hash_table_remove_all(set->reported_warnings);
    }
    bool can_extend = entries->len > 0;
    for (char **member_path = member_paths; *member_path; member_path++) {
        ExperimentEntry *existing_entry = find_entry(entries, *member_path);
        if (existing_entry)
            existing_entry->is_live = flags & LOAD_LIVE;
        else
            append_entry(entries, *member_path, path, flags & LOAD_LIVE);
        can_extend &= !existing_entry;
    }
    return can_extend ? extend_profile(set, entries, error) : rebuild_profile(set, entries, error);
}

bool experiment_set_unload(ExperimentSet *set, const char *path, GError **error) {
    g_autoptr(GArray) entries = create_entries();
    FOR_EACH (const ExperimentEntry, entry, set->entries)
        if (path && !is_same_path(entry->path, path) && !is_same_path(entry->origin_path, path))
            append_entry(entries, entry->path, entry->origin_path, entry->is_live);
    if (path && entries->len == set->entries->len)
        return FAIL(error, "%s is not loaded; see 'experiment_list'", path);
    return rebuild_profile(set, entries, error);
}
