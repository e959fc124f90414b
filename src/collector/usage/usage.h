/* The data source for the kernel's resource usage statistics of a process, and for its address
 * space. Both are written at each sample point. */
#pragma once

#include "collector/recording/data_source.h"

extern const DataSource usage_data_source;
