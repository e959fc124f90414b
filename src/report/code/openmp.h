/* OpenMP regions, with their imbalance across threads. */
#pragma once

#include "report/core/analyzer_internal.h"

/* Adds the section "regions" to `report`, if `view` has any OpenMP regions. */
void openmp_add_section(const Analyzer *analyzer, View *view, Table *report);
