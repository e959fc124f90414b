/* Includes cmocka and its prerequisites, and provides a temporary directory for each test. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib.h>

/* Setup and teardown for a test or a group: create an empty temporary directory and make it the
 * working directory, and remove it. */
int unit_create_temporary_directory(void **state);
int unit_remove_temporary_directory(void **state);
#define UNIT_TEST_IN_TEMPORARY_DIRECTORY(test)                             \
    cmocka_unit_test_setup_teardown(test, unit_create_temporary_directory, \
                                    unit_remove_temporary_directory)

/* Run a shell command, which must succeed. unit_capture_shell_output() returns its standard output;
 * free that with g_free(). */
void unit_run_shell(const char *format, ...) G_GNUC_PRINTF(1, 2);
char *unit_capture_shell_output(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Asserts that `*error` has a one-line message that contains `expected_text`, and clears it. */
void unit_expect_error(GError **error, const char *expected_text);
