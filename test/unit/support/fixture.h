/* Writes synthetic experiments and runs report commands on them. */
#pragma once

#include <jansson.h>

#include "base/pair_set.h"
#include "experiment/writer.h"
#include "report/core/commands.h"
#include "support/unit.h"

#define MS UINT64_C(1000000)

/* The number of functions in empty_functions.c, which are named function_a to function_f. */
constexpr int FIXTURE_FUNCTION_COUNT = 6;
#define FIXTURE_FUNCTION_PREFIX "function_"

typedef struct {
    Writer *writer;
    PairSet stacks;
} Fixture;

/* A cmocka group setup that builds empty_functions.c in a temporary directory. */
int fixture_set_up_group(void **state);

/* Creates an experiment with object 1, image 1 and thread 1, replacing any at `path`. */
Fixture fixture_open(const char *path, Manifest manifest);

#define FIXTURE_ADD_RECORD(fixture, KIND, member, ...) \
    writer_add_record((fixture)->writer, &(Record){RECORD_##KIND, .member = {__VA_ARGS__}})

/* Returns the id of the stack `name_suffixes`, which has the last character of each function's
 * name, outermost first. '?' is the marker of a truncated stack. */
uint32_t fixture_add_stack(Fixture *fixture, const char *name_suffixes);

/* Adds a location for the function or variable `symbol_name` of the program, and returns its id. */
uint32_t fixture_add_location(Fixture *fixture, const char *symbol_name);

/* Adds a site of thread 1 with the stack `name_suffixes`, and `block_count` allocations of `size`
 * bytes in the current slice. Returns the site's id. */
uint32_t fixture_add_allocations(Fixture *fixture, const char *name_suffixes, uint64_t size,
                                 uint64_t block_count);

/* Closes the experiment at `time_ns`. If `time_ns` is 0, writes no POINT_CLOSE record. */
void fixture_close(Fixture *fixture, uint64_t time_ns);

/* Runs commands separated by ';' in a new analyzer, and returns their output. If `error` is null,
 * they must succeed. */
char *fixture_run_commands(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Runs commands that print one report, and returns it, with all rows, as parsed JSON. */
json_t *fixture_run_json_report(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Returns the value at a `path` such as "rows/0/bytes", or null. An array element is selected by
 * its index or by its "name". */
json_t *fixture_get_value(json_t *value, const char *path);

/* Returns the count, or the time in nanoseconds, at `path`, which must exist. */
int64_t fixture_get_number(json_t *value, const char *path);

/* Asserts that `text` contains `expected_text`. */
void fixture_expect_text(const char *text, const char *expected_text);
