/* The data source for leaks: recorded blocks that are unreachable from the roots. The process is
 * suspended only while its pointers are copied; a worker thread runs the mark phase. */
#pragma once

#include "collector/recording/data_source.h"

extern const DataSource leaks_data_source;
