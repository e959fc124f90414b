/* The table of metrics. */
#pragma once

#include "experiment/record.h"

typedef enum {
    METRIC_TOTALCPU,
    METRIC_USER,
    METRIC_SYSTEM,
    METRIC_WAIT,
    METRIC_ULOCK,
    METRIC_SLEEP,
    METRIC_IOWAIT,
    METRIC_TEXT,
    METRIC_DATA,
    METRIC_STOP,
    METRIC_TOTAL,
    METRIC_WALL,
    METRIC_SYNC,
    METRIC_SYNCN,
    METRIC_ALLOC,
    METRIC_BALLOC,
    METRIC_INUSE,
    METRIC_BINUSE,
    METRIC_LEAK,
    METRIC_BLEAK,
    METRIC_BPEAK,
    METRIC_TEMP,
    /* Properties of code rather than sums of events. */
    METRIC_SIZE,
    METRIC_ADDRESS,
    METRIC_NAME,
    METRIC_COUNT
} Metric;

/* Returns the metric for the time spent in `state`. */
Metric metric_get_by_state(ThreadState state);

/* The data that a metric needs. */
typedef enum {
    SOURCE_CLOCK,
    SOURCE_SYNC,
    SOURCE_ALLOCATIONS, /* of heap blocks or of managed objects */
    SOURCE_HEAP,        /* the deallocations of heap blocks */
    SOURCE_SCAN,        /* a leak scan */
    SOURCE_STATIC
} MetricSource;

/* Returns whether the metrics of `source` are sums over allocation sites. */
static inline bool metric_source_is_memory(MetricSource source) {
    switch (source) {
    case SOURCE_ALLOCATIONS:
    case SOURCE_HEAP:
    case SOURCE_SCAN:
        return true;
    case SOURCE_CLOCK:
    case SOURCE_SYNC:
    case SOURCE_STATIC:
        break;
    }
    return false;
}

typedef enum { UNIT_NANOSECONDS, UNIT_BYTES, UNIT_COUNT } Unit;

/* The subsets of an allocation site's blocks that can be counted. */
typedef enum {
    BLOCKS_ALLOCATED,
    BLOCKS_LIVE, /* not freed by the end of the selection */
    BLOCKS_AT_PEAK,
    BLOCKS_TEMPORARY,
    BLOCKS_GROWN_BY_REALLOC, /* enlarged from a smaller block by realloc */
    BLOCKS_LEAKED,           /* found by a leak scan */
    BLOCKS_INDIRECT,         /* the leaked blocks that other leaked blocks point to */
    BLOCK_COUNT_KINDS
} BlockCountKind;

typedef struct {
    const char *name;
    const char *alias; /* gprofng's name, or null */
    const char *title; /* a column header of at most two words */
    const char *description;
    MetricSource source;
    Unit unit;
    unsigned state_mask;       /* for a clock metric: one bit for each ThreadState */
    BlockCountKind count_kind; /* for a heap metric */
} MetricInfo;

const MetricInfo *metric_get_info(Metric metric);

/* Sets `metric` to the one whose name or alias is `name`. Returns false if there is none. */
bool metric_find_by_name(const char *name, Metric *metric);
