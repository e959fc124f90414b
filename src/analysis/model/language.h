/* The traits of each source language, in one table. Analysis and reports read the traits and never
 * test for a specific language, so a new language needs only a row in language.c. */
#pragma once

#include "experiment/manifest.h"
#include "experiment/record.h"

/* The row for LANGUAGE_OTHER covers native code and JIT code whose language is unknown. */
typedef struct {
    const char *name;            /* for messages, such as "Java"; null for LANGUAGE_OTHER */
    const char *runtime_name;    /* for messages, such as "JVM"; null for LANGUAGE_OTHER */
    const char *scope_separator; /* between the components of a qualified name */

    /* Name prefixes of the standard library's functions, null-terminated. Null if the rules for
     * native code in user_code.c apply. */
    const char *const *standard_library_prefixes;

    /* Substrings of the native functions in which the runtime's own threads wait for work,
     * null-terminated; or null. */
    const char *const *idle_wait_functions;

    /* A qualified name identifies a function, so its source file is not part of its identity. */
    bool has_unique_function_names;
    bool can_wrap_malloc;  /* a function with a name like "xmalloc" is an allocator wrapper */
    bool records_objects;  /* allocations of managed objects are recorded, but no deallocations */
    bool records_monitors; /* monitor waits are recorded even without Manifest.sync */

    /* Returns the name of the class that contains `function_name`, or null. Free with g_free(). */
    char *(*get_class_name)(const char *function_name);

    /* Converts a type name from the runtime's notation to source notation. Free the result with
     * g_free(). Null if the language has only one notation. */
    char *(*normalize_type_name)(const char *type_name);

    /* Returns whether the recording options enabled this language. Null for LANGUAGE_OTHER. */
    bool (*is_requested)(const Manifest *manifest);

    /* The note that marks a process image as running this language; NOTE_KIND_COUNT for none. */
    NoteKind runtime_note_kind;
} LanguageTraits;

/* Precondition: `language` < LANGUAGE_COUNT. */
const LanguageTraits *language_get_traits(Language language) G_GNUC_CONST;

/* Returns whether `manifest` records that support for `language` was enabled. */
bool language_is_requested(Language language, const Manifest *manifest);

/* Returns the language whose `runtime_note_kind` is `kind`, or LANGUAGE_OTHER if there is none. */
Language language_find_by_note(NoteKind kind);
