/* The time of a thread that the kernel has counted and that is not yet recorded. CPU time is
 * attributed to the next sample in which the thread runs, and sleep to the next in which it is
 * blocked. The caller supplies every clock and /proc value, and receives the results in a sink. */
#pragma once

#include "collector/recording/recorded_process.h"

/* The stack and state to which a sample attributes time. */
typedef struct {
    uint32_t stack_id;
    ThreadState state;
    uint32_t lock_id;
    uint32_t cpu; /* the CPU number plus 1, or 0 */
} SampleContext;

/* One reading of a thread's cumulative times. */
typedef struct {
    uint64_t monotonic_ns; /* the time of the reading */
    ThreadClocks clocks;
    uint64_t stopped_ns; /* the total time in ptrace stops */
} ThreadTimes;

/* Receives `duration_ns`, never 0, that the thread spent in `context` before the monotonic time
 * `end_ns`. */
typedef void TimeSink(RecordedThread *recorded_thread, SampleContext context, uint64_t end_ns,
                      uint64_t duration_ns);

typedef struct {
    RecordedThread *recorded_thread; /* only passed to `sink` */
    TimeSink *sink;
    uint64_t min_record_ns; /* a running sample does not write runnable or stopped time below
                               `min_record_ns` */
    ThreadTimes last_times;

    /* Time not yet attributed to a context. `pending_sleep_ns` can be negative, because schedstat
     * is updated late. */
    uint64_t pending_running_ns, pending_runnable_ns, pending_stopped_ns;
    int64_t pending_sleep_ns;

    SampleContext running_context, sleep_context; /* of the last running sample and sleep sample */
    uint32_t stopped_stack_id;                    /* 0 to use the stack of `running_context` */
    bool is_sleeping;                             /* at the last sample */
    /* Time that is attributed to `sleep_context` up to `sleep_end_ns`, and not yet written. */
    uint64_t buffered_sleep_ns;
    uint64_t sleep_end_ns;
} TimeAccumulator;

/* Returns an accumulator that counts from `times`. */
TimeAccumulator time_accumulator_new(RecordedThread *recorded_thread, TimeSink *sink,
                                     uint64_t clock_interval_ns, ThreadTimes times);

/* Accumulates the time up to `times`. For a stop that a sample requested, `stop_latency_ns` is the
 * time from the request until the tracer received the stop, during which the thread may already
 * have been stopped. Otherwise it is 0. */
void time_accumulator_advance_times(TimeAccumulator *accumulator, ThreadTimes times,
                                    uint64_t stop_latency_ns);

/* Precondition for each time_accumulator_add_*_sample(): time_accumulator_advance_times() has just
 * been called. */
void time_accumulator_add_running_sample(TimeAccumulator *accumulator, SampleContext context);
void time_accumulator_add_sleep_sample(TimeAccumulator *accumulator, SampleContext context);

/* For a thread that was woken and has not run yet. Attributes only `running_ns`, which must not
 * exceed `pending_running_ns`; the rest of the CPU time stays pending. */
void time_accumulator_add_wakeup_sample(TimeAccumulator *accumulator, SampleContext context,
                                        uint64_t running_ns);

/* The two steps of time_accumulator_add_running_sample(), for a sample with a deferred stack. */
void time_accumulator_end_sleep(TimeAccumulator *accumulator);
void time_accumulator_write_running_time(TimeAccumulator *accumulator, SampleContext context);

/* Extends the last sleep up to `times`. Precondition: the thread has not run since that sample. */
void time_accumulator_extend_sleep(TimeAccumulator *accumulator, ThreadTimes times);

/* Advances to `times`, and writes the pending time with the latest contexts. The schedstat of a
 * running thread is updated late, and the difference is indistinguishable from sleep. That time
 * remains pending for the next reading to correct, unless `is_final` is set because the thread is
 * stopped or no reading follows. */
void time_accumulator_flush(TimeAccumulator *accumulator, ThreadTimes times, bool is_final);
