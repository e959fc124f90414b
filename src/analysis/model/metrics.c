#include "analysis/model/metrics.h"

#include <glib.h>

#define CLOCK(mask) SOURCE_CLOCK, UNIT_NANOSECONDS, .state_mask = (mask)
#define STATE(state) CLOCK(1U << (state))
#define HEAP(unit, count) SOURCE_HEAP, unit, .count_kind = (count)

constexpr int ALL_STATES = (1U << STATE_COUNT) - 1;

static const Metric state_metrics[] = {
    [STATE_USER] = METRIC_USER,       [STATE_SYSTEM] = METRIC_SYSTEM,
    [STATE_RUNNABLE] = METRIC_WAIT,   [STATE_LOCK] = METRIC_ULOCK,
    [STATE_SLEEP] = METRIC_SLEEP,     [STATE_IO] = METRIC_IOWAIT,
    [STATE_TEXT_FAULT] = METRIC_TEXT, [STATE_DATA_FAULT] = METRIC_DATA,
    [STATE_STOPPED] = METRIC_STOP,
};
static_assert(G_N_ELEMENTS(state_metrics) == STATE_COUNT);

static const MetricInfo metrics[METRIC_COUNT] = {
    [METRIC_TOTALCPU] = {"totalcpu", nullptr, "CPU", "CPU time, user and system",
                         CLOCK(1U << STATE_USER | 1U << STATE_SYSTEM)},
    [METRIC_USER] = {"user", nullptr, "User", "CPU time in the program", STATE(STATE_USER)},
    [METRIC_SYSTEM] = {"system", nullptr, "System", "CPU time in the kernel", STATE(STATE_SYSTEM)},
    [METRIC_WAIT] = {"wait", nullptr, "Runnable", "time runnable, but waiting for a CPU",
                     STATE(STATE_RUNNABLE)},
    [METRIC_ULOCK] = {"ulock", "lock", "Lock", "time blocked on a lock", STATE(STATE_LOCK)},
    [METRIC_SLEEP] = {"sleep", "owait", "Sleep", "time in any other sleep", STATE(STATE_SLEEP)},
    [METRIC_IOWAIT] = {"iowait", nullptr, "I/O", "time waiting for I/O", STATE(STATE_IO)},
    [METRIC_TEXT] = {"text", "textpfault", "Text fault", "time in page faults on code",
                     STATE(STATE_TEXT_FAULT)},
    [METRIC_DATA] = {"data", "datapfault", "Data fault", "time in page faults on data",
                     STATE(STATE_DATA_FAULT)},
    [METRIC_STOP] = {"stop", nullptr, "Stopped", "time suspended by perfdbg or a stop signal",
                     STATE(STATE_STOPPED)},
    [METRIC_TOTAL] = {"total", nullptr, "Total", "time in all states, over all threads",
                      CLOCK(ALL_STATES)},
    [METRIC_WALL] = {"wall", nullptr, "Wall", "time in all states, of the main thread",
                     CLOCK(ALL_STATES)},
    [METRIC_SYNC] = {"sync", nullptr, "Sync wait", "time in traced waits", SOURCE_SYNC,
                     UNIT_NANOSECONDS},
    [METRIC_SYNCN] = {"syncn", nullptr, "Sync waits", "traced waits", SOURCE_SYNC, UNIT_COUNT},
    [METRIC_ALLOC] = {"alloc", "heapalloccnt", "Allocs", "successful allocations",
                      SOURCE_ALLOCATIONS, UNIT_COUNT, .count_kind = BLOCKS_ALLOCATED},
    [METRIC_BALLOC] = {"balloc", "heapallocbytes", "Bytes alloc'd", "bytes allocated",
                       SOURCE_ALLOCATIONS, UNIT_BYTES, .count_kind = BLOCKS_ALLOCATED},
    [METRIC_INUSE] = {"inuse", nullptr, "Blocks held", "blocks not freed when the selection ends",
                      HEAP(UNIT_COUNT, BLOCKS_LIVE)},
    [METRIC_BINUSE] = {"binuse", nullptr, "Bytes held", "bytes not freed when the selection ends",
                       HEAP(UNIT_BYTES, BLOCKS_LIVE)},
    [METRIC_LEAK] = {"leak", "heapleakcnt", "Leaks", "blocks that no pointer reaches", SOURCE_SCAN,
                     UNIT_COUNT, .count_kind = BLOCKS_LEAKED},
    [METRIC_BLEAK] = {"bleak", "heapleakbytes", "Bytes leaked", "bytes that no pointer reaches",
                      SOURCE_SCAN, UNIT_BYTES, .count_kind = BLOCKS_LEAKED},
    [METRIC_BPEAK] = {"bpeak", nullptr, "Peak bytes", "bytes held at the heap's peak",
                      HEAP(UNIT_BYTES, BLOCKS_AT_PEAK)},
    [METRIC_TEMP] = {"temp", nullptr, "Temp. allocs",
                     "blocks freed before their thread's next allocation",
                     HEAP(UNIT_COUNT, BLOCKS_TEMPORARY)},
    [METRIC_SIZE] = {"size", nullptr, "Size", "bytes of code", SOURCE_STATIC, UNIT_BYTES},
    [METRIC_ADDRESS] = {"address", nullptr, "Address", "address in the load object", SOURCE_STATIC},
    [METRIC_NAME] = {"name", nullptr, "Name", "name", SOURCE_STATIC},
};

Metric metric_get_by_state(ThreadState state) {
    return state_metrics[state];
}

const MetricInfo *metric_get_info(Metric metric) {
    return &metrics[metric];
}

bool metric_find_by_name(const char *name, Metric *metric) {
    for (Metric candidate = 0; candidate < METRIC_COUNT; candidate++)
        if (g_str_equal(name, metrics[candidate].name) ||
            g_strcmp0(name, metrics[candidate].alias) == 0) {
            *metric = candidate;
            return true;
        }
    return false;
}
