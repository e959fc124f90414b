#include "analysis/model/language.h"

#include <string.h>

#include "analysis/code/function_name.h"
#include "symbols/names/java_name.h"

static char *get_dotted_class_name(const char *function_name) {
    const char *last_dot = strrchr(function_name, '.');
    return last_dot ? g_strndup(function_name, (size_t)(last_dot - function_name))
                    : function_name_get_scope(function_name);
}

static bool is_java_requested(const Manifest *manifest) {
    return manifest->java;
}

static const LanguageTraits LANGUAGES[] = {
    [LANGUAGE_OTHER] =
        {
            .scope_separator = "::",
            .can_wrap_malloc = true,
            .get_class_name = function_name_get_scope,
            .runtime_note_kind = NOTE_KIND_COUNT,
        },
    [LANGUAGE_JAVA] =
        {
            .name = "Java",
            .runtime_name = "JVM",
            .scope_separator = ".",
            .standard_library_prefixes =
                (const char *const[]){"java.", "javax.", "jdk.", "sun.", "com.sun.", nullptr},
            .idle_wait_functions =
                (const char *const[]){"PlatformMonitor::wait", "PosixSemaphore::", nullptr},
            .has_unique_function_names = true,
            .records_objects = true,
            .records_monitors = true,
            .get_class_name = get_dotted_class_name,
            .normalize_type_name = java_name_format_type,
            .is_requested = is_java_requested,
            .runtime_note_kind = NOTE_JAVA,
        },
};
static_assert(G_N_ELEMENTS(LANGUAGES) == LANGUAGE_COUNT);

const LanguageTraits *language_get_traits(Language language) {
    return &LANGUAGES[language];
}

bool language_is_requested(Language language, const Manifest *manifest) {
    return LANGUAGES[language].is_requested && LANGUAGES[language].is_requested(manifest);
}

Language language_find_by_note(NoteKind kind) {
    for (Language language = 0; language < LANGUAGE_COUNT; language++)
        if (LANGUAGES[language].runtime_note_kind == kind)
            return language;
    return LANGUAGE_OTHER;
}
