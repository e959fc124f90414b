/* The runtime that names the generated code which a process lists in its /tmp/perf-PID.map. */
#pragma once

#include "collector/recording/data_source.h"

extern const DataSource perf_map_data_source;
