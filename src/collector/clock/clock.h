/* The data source that accounts for all the time of every thread. The kernel's schedstat gives the
 * time that a thread ran, waited for a CPU and slept; clock samples give the stacks. Only a running
 * thread is stopped for a sample. */
#pragma once

#include "collector/recording/data_source.h"

extern const DataSource clock_data_source;
