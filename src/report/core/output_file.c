#include "report/core/output_file.h"

#include <errno.h>

#include "base/error.h"

FILE *output_file_open(const char *path, GError **error) {
    FILE *file = fopen(path, "we");
    if (!file)
        FAIL(error, "cannot write %s: %s", path, g_strerror(errno));
    return file;
}

bool output_file_close(FILE *file, const char *path, GError **error) {
    bool has_write_error = ferror(file);
    if (fclose(file) != 0 || has_write_error)
        return FAIL(error, "cannot write %s: %s", path, g_strerror(errno));
    return true;
}
