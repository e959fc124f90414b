/* Writes the rules by which the web UI merges the same report of several disjoint selections. */
#pragma once

#include "report/table/json_writer.h"
#include "report/table/table.h"

/* Adds the member "aggregation" to the current object of `writer`. Its value has a rule for "rows"
 * and for each section of `table`, except those without a COLUMN_KEY column:
 *
 *   "keys": [COLUMN]           rows that are equal in the listed columns merge into one
 *   "max": [COLUMN]            the listed columns merge to their maximum; other numbers are summed
 *   "max_rows": [{KEY: VALUE}] in the rows with the listed keys, all numbers merge to their maximum
 *   "exact": [COLUMN]          if some merged rows are not null in COLUMN, the others are dropped
 *   "nested": {COLUMN: KEY}    the listed columns hold rows, which are merged by KEY and summed
 *
 * Adds nothing if `table` itself has no COLUMN_KEY column. */
void aggregation_write_rules(JsonWriter *writer, const Table *table);
