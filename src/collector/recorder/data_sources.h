/* The table of all data sources. */
#pragma once

#include "collector/recording/data_source.h"

/* In call order, terminated by null. */
extern const DataSource *const all_data_sources[];
