/* The functions, source files and lines that a profile's locations resolve to. Their ids count from
 * 1, and the profile owns their strings. */
#pragma once

#include "analysis/model/profile.h"

typedef enum {
    FUNCTION_NAMED,
    FUNCTION_UNNAMED, /* no symbol covers it */
    FUNCTION_REGION,  /* the outlined body of an OpenMP construct */
    FUNCTION_HIDDEN,  /* all the code of a hidden load object */
    FUNCTION_PSEUDO,  /* a pseudo-function with no code, such as <Truncated-stack> */
} FunctionKind;

typedef struct {
    FunctionKind kind;
    const char *name;
    const char *short_name;
    const char *linkage_name; /* or null */
    const char *file_path;    /* or null */
    uint32_t object_id;
    uint32_t name_id; /* the id of the first function with this name */
    uint64_t address; /* `address` and `size` are 0 if the function is always inlined */
    uint64_t size;
    const char *compilation_unit; /* distinguishes static functions of the same name; or null */
    uint32_t next_same_name_id;
    unsigned first_line; /* of a region, in `file_path`; 0 if unknown */
    Language language;
} Function;

typedef struct {
    uint32_t function_id;
    uint32_t file_id;            /* 0 if unknown */
    uint32_t number;             /* 0 if unknown */
    uint32_t equivalent_line_id; /* the first with equal number, function and file names */
} Line;

/* One function in the inline chain of a location. */
typedef struct {
    uint32_t location_id;
    uint32_t function_id;
    uint32_t line_id;
    bool is_inlined;
    bool is_hidden; /* its function is a FUNCTION_HIDDEN */
} Frame;

struct Catalog {
    GPtrArray *functions;
    GPtrArray *files;
    GArray *lines;
    GArray *frames;
    GHashTable *function_ids_by_name;
    GHashTable *file_ids;
    PairSet source_positions; /* interns pairs of a file id and a line number */
    PairSet line_ids;
    GHashTable *equivalent_line_ids; /* keyed by name id, line number and file name */
    uint32_t resolved_stack_count;
};

Catalog *catalog_new(void);
void catalog_free(Catalog *catalog);

/* Returns the id of the function that matches `description`, adding it if it is new. `kind`, `name`
 * and `object_id` are required; `short_name`, `linkage_name`, `file_path`, `compilation_unit`,
 * `address` and `size` are used if set. */
uint32_t catalog_add_function(Profile *profile, const Function *description);

/* Returns the id of the line `line_number` of `file_path` in `function_id`, adding it if it is new.
 * `file_path` may be null. */
uint32_t catalog_add_line(Profile *profile, uint32_t function_id, const char *file_path,
                          unsigned line_number);

static inline Function *catalog_get_function(const Profile *profile, uint32_t function_id) {
    return g_ptr_array_index(profile->catalog->functions, function_id);
}

static inline Line catalog_get_line(const Profile *profile, uint32_t line_id) {
    return g_array_index(profile->catalog->lines, Line, line_id);
}

/* Returns the path of `file_id`, or null if `file_id` is 0. */
static inline const char *catalog_get_file_path(const Profile *profile, uint32_t file_id) {
    return g_ptr_array_index(profile->catalog->files, file_id);
}
