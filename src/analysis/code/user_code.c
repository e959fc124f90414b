#include "analysis/code/user_code.h"

#include <string.h>

#include "analysis/model/frames.h"
#include "base/library_names.h"

static bool has_any_prefix(const char *text, const char *const *prefixes) {
    for (; text && *prefixes; prefixes++)
        if (g_str_has_prefix(text, *prefixes))
            return true;
    return false;
}

static bool is_system_object(const LoadObject *object) {
    static const char *const directories[] = {
        "/lib/",      "/lib64/", "/usr/lib/", "/usr/lib64/",   "/usr/bin/",
        "/usr/sbin/", "/bin/",   "/sbin/",    "/usr/libexec/", nullptr};
    return has_any_prefix(object->path, directories);
}

static bool is_runtime_library(const LoadObject *object) {
    static const char *const prefixes[] = {
        "libm.so",      "libpthread",  "ld-",         "libgcc_s.",   "libgomp.", "libomp.",
        "libgfortran.", "libjemalloc", "libtcmalloc", "libmimalloc", nullptr};
    if (!object->path || *object->path == '[')
        return true;
    return strstr(object->name, ".so") &&
           (library_is_libc(object->name) || library_is_cxx_runtime(object->name) ||
            has_any_prefix(object->name, prefixes));
}

/* Examples are xmalloc, g_malloc0 and sqlite3DbMallocRaw. The relevant line is in their caller. */
static bool is_allocator_wrapper(const Function *function) {
    static const char *const allocator_names[] = {"malloc", "calloc",  "realloc", "Malloc",
                                                  "Calloc", "Realloc", "strdup",  "strndup"};
    for (size_t i = 0; i < G_N_ELEMENTS(allocator_names); i++) {
        const char *match = strstr(function->short_name, allocator_names[i]);
        if (!match)
            continue;
        const char *suffix = match + strlen(allocator_names[i]);
        if (*suffix == '\0' || *suffix == '0' ||
            (g_ascii_isupper(*suffix) && g_ascii_isupper(*match)))
            return function->kind == FUNCTION_NAMED &&
                   language_get_traits(function->language)->can_wrap_malloc;
    }
    return false;
}

/* Recognizes library code that is inlined or statically linked, regardless of its load object. */
static bool is_runtime_code(const Function *function, const char *file_path) {
    static const char *const directories[] = {"/usr/include/", "/usr/lib/", "/usr/src/rustc",
                                              "/rustc/",       "node:",     nullptr};
    static const char *const prefixes[] = {
        "std::",        "__gnu_cxx::", "core::",   "alloc::", "__rust_", "__rdl_",
        "operator new", "hashbrown::", "runtime.", "__libc_", nullptr};
    const LanguageTraits *traits = language_get_traits(function->language);
    if (traits->standard_library_prefixes)
        return has_any_prefix(function->name, traits->standard_library_prefixes);
    const char *name = function->short_name + strspn(function->short_name, "<&");
    return has_any_prefix(file_path, directories) || has_any_prefix(name, prefixes) ||
           strcmp(name, "_start") == 0 ||
           (file_path &&
            (strstr(file_path, "/include/c++/") || strstr(file_path, "/.cargo/registry/")));
}

bool user_code_is_runtime_frame(const Profile *profile, const Frame *frame) {
    const Function *function = catalog_get_function(profile, frame->function_id);
    const char *file_path =
        catalog_get_file_path(profile, catalog_get_line(profile, frame->line_id).file_id);
    return is_runtime_library(profile_get_object(profile, function->object_id)) ||
           is_runtime_code(function, file_path);
}

/* How informative a frame is to the user, in ascending order. */
typedef enum {
    RELEVANCE_RUNTIME,
    RELEVANCE_UNINFORMATIVE,
    RELEVANCE_SYSTEM,
    RELEVANCE_USER,
    RELEVANCE_USER_WITH_LINE
} Relevance;

static Relevance get_relevance(const Profile *profile, const Frame *frame) {
    const Function *function = catalog_get_function(profile, frame->function_id);
    const LoadObject *object = profile_get_object(profile, function->object_id);
    if (frame->is_hidden || user_code_is_runtime_frame(profile, frame))
        return RELEVANCE_RUNTIME;
    if (is_allocator_wrapper(function))
        return RELEVANCE_UNINFORMATIVE;
    bool has_line = catalog_get_line(profile, frame->line_id).number;
    /* An installed executable with line information is assumed to be the user's program. */
    if (is_system_object(object) && (!has_line || strstr(object->name, ".so")))
        return function->kind == FUNCTION_UNNAMED ? RELEVANCE_UNINFORMATIVE : RELEVANCE_SYSTEM;
    return has_line ? RELEVANCE_USER_WITH_LINE : RELEVANCE_USER;
}

typedef struct {
    uint32_t frame_index; /* in Catalog.frames */
    Relevance relevance;
} RankedFrame;

/* Returns, indexed by location id, the innermost of the location's most relevant frames. */
static RankedFrame *find_most_relevant_frames(const Profile *profile) {
    RankedFrame *most_relevant_frames = g_new0(RankedFrame, profile->locations->len);
    for (uint32_t location_id = 1; location_id < profile->locations->len; location_id++) {
        const Location *location = profile_get_location(profile, location_id);
        for (uint32_t i = location->frame_count; i > 0; i--) {
            RankedFrame candidate = {location->first_frame_index + i - 1};
            candidate.relevance = get_relevance(
                profile, &g_array_index(profile->catalog->frames, Frame, candidate.frame_index));
            if (candidate.relevance >= most_relevant_frames[location_id].relevance)
                most_relevant_frames[location_id] = candidate;
        }
    }
    return most_relevant_frames;
}

const Frame **user_code_find_frames(Profile *profile) {
    frames_resolve_all_stacks(profile);
    g_autofree RankedFrame *most_relevant_frames = find_most_relevant_frames(profile);
    /* Indexed by stack id: the location that contains the stack's most relevant frame. */
    g_autofree uint32_t *relevant_location_ids = g_new0(uint32_t, profile->stacks.pair_count + 1);
    for (uint32_t stack_id = 1; stack_id <= profile->stacks.pair_count; stack_id++) {
        uint32_t leaf_location_id = profile_get_stack_location(profile, stack_id);
        uint32_t caller_location_id =
            relevant_location_ids[profile_get_stack_parent(profile, stack_id)];
        relevant_location_ids[stack_id] = most_relevant_frames[leaf_location_id].relevance >=
                                                  most_relevant_frames[caller_location_id].relevance
                                              ? leaf_location_id
                                              : caller_location_id;
    }
    const Frame **trace_frames = g_new0(const Frame *, profile_get_trace_count(profile));
    for (uint32_t trace_id = 1; trace_id < profile_get_trace_count(profile); trace_id++)
        trace_frames[trace_id] = &g_array_index(
            profile->catalog->frames, Frame,
            most_relevant_frames[relevant_location_ids[profile_get_trace_stack(profile, trace_id)]]
                .frame_index);
    return trace_frames;
}

Frame user_code_find_frame(Profile *profile, uint32_t trace_id) {
    g_autoptr(GArray) frames = frames_resolve_trace(profile, trace_id);
    Frame most_relevant_frame = g_array_index(frames, Frame, 0);
    FOR_EACH (const Frame, frame, frames)
        if (get_relevance(profile, frame) > get_relevance(profile, &most_relevant_frame))
            most_relevant_frame = *frame;
    return most_relevant_frame;
}

Amount *user_code_sum_by_line(const Profile *profile, const Frame *const *frames,
                              const Amount *amounts) {
    Amount *sums = g_new0(Amount, profile->catalog->lines->len);
    for (uint32_t trace_id = 1; amounts && trace_id < profile_get_trace_count(profile); trace_id++)
        if (amounts[trace_id])
            sums[frames[trace_id]->line_id] += amounts[trace_id];
    return sums;
}
