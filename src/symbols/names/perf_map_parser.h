/* Parses a perf-PID.map file, in which a runtime names its JIT-compiled code in lines of "START
 * SIZE NAME". The text is untrusted. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    uint64_t start;
    uint64_t end;
    uint32_t user_tag; /* for the caller's use; initially 0 */
    char name[];
} CodeRange;

typedef struct CodeMap CodeMap;

CodeMap *code_map_new(void);
void code_map_free(CodeMap *map);

/* Parses the next `size` bytes of the file, which may end in the middle of a line. A new range
 * replaces those that it overlaps, because their code has been freed. Ignores malformed lines. */
void code_map_append_text(CodeMap *map, const char *text, size_t size);

/* Returns a range that overlaps [`start`, `end`), or null. The result is valid until the next
 * code_map_append_text(). */
CodeRange *code_map_find_range(const CodeMap *map, uint64_t start, uint64_t end);

/* A range's name, without the parts that differ between compilations of one function. */
typedef struct {
    char *function_name;
    char *file_path; /* or null */
    unsigned line;   /* where the function starts, or 0 */
    bool is_java;
} CodeName;

/* Parses `name` in the format of V8, CPython or HotSpot. Any other `name` becomes `function`
 * unchanged. Free the result with code_name_clear(). */
CodeName code_name_parse(const char *name);
void code_name_clear(CodeName *name);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CodeName, code_name_clear)
