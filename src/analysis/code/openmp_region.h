/* OpenMP regions. The compiler outlines the body of each region into a separate function. */
#pragma once

#include "symbols/elf/symtab.h"

typedef struct {
    char *enclosing_function_name; /* the function that contains the region */
    char *name;                    /* the region's name in reports */
    unsigned line;                 /* its first line, or 0 if unknown */
} OpenmpRegion;

/* Returns the region whose outlined body is `function_name`, with its code at `symbol` in `module`;
 * or null if `function_name` is not an outlined region. `symbol` and `function_name` may be null.
 */
OpenmpRegion *openmp_region_describe(Module *module, const Symbol *symbol,
                                     const char *function_name);
void openmp_region_free(OpenmpRegion *region);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpenmpRegion, openmp_region_free)
