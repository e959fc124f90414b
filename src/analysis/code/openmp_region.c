#include "analysis/code/openmp_region.h"

#include <string.h>

#include "symbols/dwarf/lines.h"

static const char OUTLINED_SUFFIX[] = "._omp_fn.";

OpenmpRegion *openmp_region_describe(Module *module, const Symbol *symbol,
                                     const char *function_name) {
    const char *suffix = function_name && symbol ? strstr(function_name, OUTLINED_SUFFIX) : nullptr;
    if (!suffix)
        return nullptr;
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(SourceFrame));
    lines_get_frames(module, symbol->address, frames);
    OpenmpRegion *region = g_new(OpenmpRegion, 1);
    region->enclosing_function_name = g_strndup(function_name, (size_t)(suffix - function_name));
    region->line = g_array_index(frames, SourceFrame, frames->len - 1).line;
    region->name = region->line
                       ? g_strdup_printf("%s -- OpenMP region at line %u",
                                         region->enclosing_function_name, region->line)
                       : g_strdup_printf("%s -- OpenMP region %s", region->enclosing_function_name,
                                         suffix + strlen(OUTLINED_SUFFIX));
    return region;
}

void openmp_region_free(OpenmpRegion *region) {
    g_free(region->enclosing_function_name);
    g_free(region->name);
    g_free(region);
}
