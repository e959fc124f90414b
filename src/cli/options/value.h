/* Parsing and formatting of the values of flags and commands. An error message quotes the invalid
 * text and describes the valid values. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "cli/message.h"

/* The type of the value of a flag or command. It selects the completion candidates. */
typedef enum {
    VALUE_NONE, /* takes no value */
    VALUE_BOOLEAN,
    VALUE_TEXT,
    VALUE_FUNCTION,
    VALUE_FILE,
    VALUE_DIRECTORY,
    VALUE_PID,
} ValueKind;

/* Compares `text` with `keyword`, ignoring ASCII case. */
bool value_is_keyword(const char *text, const char *keyword);

/* Returns the index of `text` in the '|'-separated list `choices`, ignoring case, or -1. */
int value_find_choice(const char *text, const char *choices);

/* Returns the keywords in the '|'-separated list `choices`: those entries that start with a
 * lower-case letter, as opposed to placeholders. Free the result with g_strfreev(). */
char **value_list_keywords(const char *choices);

/* Parses `text`, which must be "on" or "off", into `is_enabled`. */
bool value_parse_boolean(const char *text, bool *is_enabled, GError **error);

/* Parses a decimal integer from `min_value` to `max_value`. `description` names the value in the
 * error message, as in "a process id". */
bool value_parse_number(const char *text, const char *description, uint64_t min_value,
                        uint64_t max_value, uint64_t *number, GError **error);
bool value_parse_pid(const char *text, pid_t *pid, GError **error);

/* Parses a time with an optional fraction and unit (s, ms, us or u). A number without a unit is
 * multiplied by `default_unit_ns`. If `default_unit_ns` is SECOND, h and min are also units, and m
 * means minutes; otherwise m means milliseconds. */
bool value_parse_time(const char *text, uint64_t default_unit_ns, uint64_t *time_ns,
                      GError **error);

/* Parses a positive size with an optional fraction and unit (k, M or G: powers of 1024). A number
 * without a unit is multiplied by `default_unit_bytes`. */
bool value_parse_size(const char *text, uint64_t default_unit_bytes, uint64_t *size_bytes,
                      GError **error);

/* Parses a signal name or number. Rejects SIGKILL, SIGSTOP and SIGTRAP. */
bool value_parse_signal(const char *text, int *signal, GError **error);

/* Return text such as "250 ms" and "SIGUSR1". Free the results with g_free(). */
char *value_format_time(uint64_t time_ns);
char *value_format_signal(int signal);

/* Returns the index of the entry of `full_names` that equals `abbreviation`, or else of the only
 * one that starts with it; -1 on failure. Of duplicate names the first is used. If no name matches,
 * the error message is "unknown `entity_name` '`abbreviation`'; `hint`". */
int value_resolve_abbreviation(const char *abbreviation, const GPtrArray *full_names,
                               const char *entity_name, const char *hint, GError **error);
