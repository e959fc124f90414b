/* Runs a fuzz target on the files named on the command line, without libFuzzer. */
#include <glib.h>

#include "support/fuzz.h"

__attribute__((weak)) int LLVMFuzzerInitialize(int *argument_count, char ***arguments);

int main(int argument_count, char **arguments) {
    if (LLVMFuzzerInitialize)
        LLVMFuzzerInitialize(&argument_count, &arguments);
    for (int i = 1; i < argument_count; i++) {
        g_autofree char *contents = nullptr;
        size_t size;
        g_autoptr(GError) error = nullptr;
        if (!g_file_get_contents(arguments[i], &contents, &size, &error))
            g_error("cannot read %s: %s", arguments[i], error->message);
        g_printerr("%s\n", arguments[i]);
        /* The copy has the exact size, so that a sanitizer detects a read past its end. */
        g_autofree uint8_t *input = g_memdup2(contents, size);
        LLVMFuzzerTestOneInput(input ? input : (const uint8_t *)"", size);
    }
    return argument_count < 2;
}
