/* Maps addresses to source functions and lines, and function names and lines to addresses. */
#pragma once

#include "symbols/elf/module.h"

typedef struct {
    const char *function_name; /* qualified and demangled; null if unknown */
    const char *linkage_name;  /* the symbol name, or null */
    const char *file_path;     /* absolute where the debug information allows, or null */
    unsigned line;             /* 0 if unknown */
    bool is_inlined;
} SourceFrame;

/* Appends the SourceFrames at `address` to `frames`, innermost first: the inlined functions, then
 * the out-of-line function that contains them. Appends at least one. `module` owns the strings. */
void lines_get_frames(Module *module, uint64_t address, GArray *frames);

/* Appends to `addresses` (uint64_t) the entry point of each function that matches `name`, which may
 * be a symbol or a partly qualified source name. */
void lines_find_function(Module *module, const char *name, GArray *addresses);

/* Like lines_find_function(), but also appends the entry point of each inlined call. Reads all
 * debug information. */
void lines_find_calls(Module *module, const char *name, GArray *addresses);

/* Appends to `addresses` the first address of `line` in each function that contains it. `file` is a
 * path or its trailing components. If `line` has no code, uses the next line that has. */
void lines_find_line(Module *module, const char *file, unsigned line, GArray *addresses);
