#include "support/fuzz.h"

#include <stdlib.h>
#include <unistd.h>

#include "experiment/store.h"

static char *temporary_directory;
static char *experiment_path;

static void remove_directory(void) {
    store_remove_experiment(experiment_path, nullptr);
    rmdir(temporary_directory);
}

const char *fuzz_create_empty_experiment(void) {
    if (!temporary_directory) {
        temporary_directory = g_dir_make_tmp("perfdbg-fuzz-XXXXXX", nullptr);
        experiment_path = g_build_filename(temporary_directory, "fuzz.er", nullptr);
        atexit(remove_directory);
    }
    g_autoptr(GError) error = nullptr;
    if (!store_create_experiment(experiment_path, true, &error))
        g_error("cannot create %s: %s", experiment_path, error->message);
    return experiment_path;
}
