/* The help texts, generated from the command and option tables. */
#pragma once

#include <stdio.h>

/* Returns whether `argument` is --help, -help or -h. */
bool help_is_flag(const char *argument);

/* Returns whether the null-terminated `arguments` contain a help flag. */
bool help_is_requested(char *const *arguments);

/* Write the --help text of the shell, `collect`, `gui` and `print` to `stream`. */
void help_print_main_usage(FILE *stream);
void help_print_collect_usage(FILE *stream);
void help_print_gui_usage(FILE *stream);
void help_print_report_usage(FILE *stream);
