#include "collector/recorder/data_sources.h"

#include "collector/clock/clock.h"
#include "collector/heap/heap_source.h"
#include "collector/leaks/leak_scan.h"
#include "collector/locks/locks_source.h"
#include "collector/runtimes/java/java.h"
#include "collector/runtimes/perf_map/perf_map.h"
#include "collector/usage/usage.h"

/* The order is significant in four cases. `heap` ends its last slice before `leaks` reads the live
 * heap. `locks` searches for deadlocks before the final scan of `leaks` suspends the threads.
 * `java` receives pending stacks before `clock` writes the time of a thread. `perf_map` names
 * locations after the other sources have interned theirs. */
const DataSource *const all_data_sources[] = {
    &heap_data_source,  &locks_data_source, &java_data_source,     &leaks_data_source,
    &clock_data_source, &usage_data_source, &perf_map_data_source, nullptr,
};

static_assert(G_N_ELEMENTS(all_data_sources) - 1 <= MAX_DATA_SOURCES);
