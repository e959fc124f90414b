/* The data source for allocations, frees and anonymous mappings. */
#pragma once

#include "collector/recording/data_source.h"

extern const DataSource heap_data_source;
