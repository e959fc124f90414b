/* Exports folded stacks, the input of flame graph tools: "main;parse;malloc 12". */
#include <inttypes.h>
#include <string.h>

#include "report/export/export.h"

/* Replaces ';', the frame separator, with ','. Rust names can contain it, as in [u8; 4]. */
static void write_name(const char *function_name, FILE *stream) {
    for (const char *separator; (separator = strchr(function_name, ';'));
         function_name = separator + 1)
        fprintf(stream, "%.*s,", (int)(separator - function_name), function_name);
    fputs(function_name, stream);
}

static void write_stack(Export *export, const uint32_t *function_ids, size_t depth, Amount amount,
                        void *) {
    for (size_t i = 0; i < depth; i++) {
        write_name(export_get_function_name(export, function_ids[i]), export->stream);
        fputc(i + 1 < depth ? ';' : ' ', export->stream);
    }
    fprintf(export->stream, "%" PRIu64 "\n", amount);
}

void export_write_folded(Export *export) {
    export_visit_stacks(export, 0, write_stack, nullptr);
}
