#include "support/unit.h"

#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static char *temporary_directory;

int unit_create_temporary_directory(void **) {
    temporary_directory = g_dir_make_tmp("perfdbg-unit-XXXXXX", nullptr);
    return temporary_directory ? chdir(temporary_directory) : -1;
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *) {
    return remove(path);
}

int unit_remove_temporary_directory(void **) {
    g_autofree char *directory = g_steal_pointer(&temporary_directory);
    return chdir("/") || nftw(directory, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

G_GNUC_PRINTF(1, 0) static char *run_shell_command(const char *format, va_list arguments) {
    g_autofree char *command = g_strdup_vprintf(format, arguments);
    const char *argv[] = {"/bin/sh", "-ec", command, nullptr};
    char *output = nullptr;
    int wait_status = -1;
    g_spawn_sync(nullptr, (char **)argv, nullptr, G_SPAWN_DEFAULT, nullptr, nullptr, &output,
                 nullptr, &wait_status, nullptr);
    if (wait_status != 0)
        fail_msg("the wait status of '%s' is %d, expected 0", command, wait_status);
    return output;
}

void unit_run_shell(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_free(run_shell_command(format, arguments));
    va_end(arguments);
}

char *unit_capture_shell_output(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *output = run_shell_command(format, arguments);
    va_end(arguments);
    return output;
}

void unit_expect_error(GError **error, const char *expected_text) {
    const char *message = *error ? (*error)->message : "no error";
    if (!*error || !strstr(message, expected_text) || strchr(message, '\n'))
        fail_msg("expected one line with \"%s\", got \"%s\"", expected_text, message);
    g_clear_error(error);
}
