#include "collector/shared/time_accumulator.h"

#include <string.h>

/* Each sample stops the thread briefly. To write fewer records, runnable and stopped time is
 * accumulated until it reaches `clock_interval_ns` / MIN_RECORD_DIVISOR. */
constexpr int MIN_RECORD_DIVISOR = 4;

/* If a thread has no sleep sample and its `buffered_sleep_ns` is below MAX_LATENCY_NS, it has not
 * slept: the time is the latency of its start, its stops or its exit. */
constexpr uint64_t MAX_LATENCY_NS = 50 * MILLISECOND;

TimeAccumulator time_accumulator_new(RecordedThread *recorded_thread, TimeSink *sink,
                                     uint64_t clock_interval_ns, ThreadTimes times) {
    return (TimeAccumulator){.recorded_thread = recorded_thread,
                             .sink = sink,
                             .min_record_ns = clock_interval_ns / MIN_RECORD_DIVISOR,
                             .last_times = times,
                             .running_context.state = STATE_USER,
                             .sleep_context.state = STATE_SLEEP};
}

/* Raises `*counter` to `value`, and returns the increase. A lower `value` is ignored. */
static uint64_t advance_counter(uint64_t *counter, uint64_t value) {
    uint64_t increase = value > *counter ? value - *counter : 0;
    *counter += increase;
    return increase;
}

void time_accumulator_advance_times(TimeAccumulator *accumulator, ThreadTimes times,
                                    uint64_t stop_latency_ns) {
    ThreadTimes *last_times = &accumulator->last_times;
    uint64_t elapsed_ns = advance_counter(&last_times->monotonic_ns, times.monotonic_ns);
    uint64_t running_ns = advance_counter(&last_times->clocks.running_ns, times.clocks.running_ns);
    uint64_t runnable_ns =
        advance_counter(&last_times->clocks.runnable_ns, times.clocks.runnable_ns);
    uint64_t stopped_ns = advance_counter(&last_times->stopped_ns, times.stopped_ns);
    uint64_t timeslice_count =
        advance_counter(&last_times->clocks.timeslice_count, times.clocks.timeslice_count);
    int64_t remainder_ns = (int64_t)(elapsed_ns - running_ns - runnable_ns - stopped_ns) +
                           MIN(accumulator->pending_sleep_ns, 0);
    uint64_t unreported_stop_ns =
        accumulator->is_sleeping ? 0 : MIN(stop_latency_ns, (uint64_t)MAX(remainder_ns, 0));
    remainder_ns -= (int64_t)unreported_stop_ns;
    /* If the thread was not rescheduled, the remainder is steal time or interrupt time. */
    if (stop_latency_ns && !accumulator->is_sleeping && timeslice_count <= 1 && remainder_ns > 0) {
        runnable_ns += (uint64_t)remainder_ns;
        remainder_ns = 0;
    }
    accumulator->pending_running_ns += running_ns;
    accumulator->pending_runnable_ns += runnable_ns;
    accumulator->pending_stopped_ns += stopped_ns + unreported_stop_ns;
    accumulator->pending_sleep_ns = MAX(accumulator->pending_sleep_ns, 0) + remainder_ns;
}

/* Passes `*duration_ns` to the sink, and resets it to 0. */
static void write_duration(const TimeAccumulator *accumulator, uint64_t *duration_ns,
                           SampleContext context, uint64_t end_ns) {
    if (*duration_ns)
        accumulator->sink(accumulator->recorded_thread, context, end_ns, *duration_ns);
    *duration_ns = 0;
}

static void write_buffered_sleep(TimeAccumulator *accumulator, SampleContext context) {
    write_duration(accumulator, &accumulator->buffered_sleep_ns, context,
                   accumulator->sleep_end_ns);
}

static void write_pending_runnable_time(TimeAccumulator *accumulator, uint32_t stack_id) {
    write_duration(accumulator, &accumulator->pending_runnable_ns,
                   (SampleContext){stack_id, STATE_RUNNABLE}, accumulator->last_times.monotonic_ns);
}

/* Cancels negative `pending_sleep_ns` by up to `*duration_ns`, and subtracts the cancelled time
 * from `*duration_ns`. */
static void cancel_negative_sleep(TimeAccumulator *accumulator, uint64_t *duration_ns) {
    uint64_t cancelled_ns = MIN((uint64_t)-accumulator->pending_sleep_ns, *duration_ns);
    *duration_ns -= cancelled_ns;
    accumulator->pending_sleep_ns += (int64_t)cancelled_ns;
}

static void attribute_pending_sleep(TimeAccumulator *accumulator) {
    accumulator->buffered_sleep_ns += (uint64_t)MAX(accumulator->pending_sleep_ns, 0);
    accumulator->pending_sleep_ns = MIN(accumulator->pending_sleep_ns, 0);
    /* schedstat reports the run queue delay of a woken thread only when it is scheduled. Until then
     * the delay counts as sleep, and it must not count twice. */
    cancel_negative_sleep(accumulator, &accumulator->buffered_sleep_ns);
    cancel_negative_sleep(accumulator, &accumulator->pending_runnable_ns);
    accumulator->sleep_end_ns = accumulator->last_times.monotonic_ns;
}

/* Writes the running time, and the runnable and stopped times that are at least `min_ns`. */
static void write_pending_time(TimeAccumulator *accumulator, uint64_t min_ns) {
    SampleContext context = accumulator->running_context;
    uint64_t end_ns = accumulator->last_times.monotonic_ns;
    write_duration(accumulator, &accumulator->pending_running_ns, context, end_ns);
    if (accumulator->pending_runnable_ns >= min_ns)
        write_pending_runnable_time(accumulator, context.stack_id);
    if (accumulator->pending_stopped_ns >= min_ns)
        write_duration(
            accumulator, &accumulator->pending_stopped_ns,
            (SampleContext){accumulator->stopped_stack_id ?: context.stack_id, STATE_STOPPED},
            end_ns);
}

void time_accumulator_end_sleep(TimeAccumulator *accumulator) {
    if (accumulator->is_sleeping)
        attribute_pending_sleep(accumulator);
    write_buffered_sleep(accumulator, accumulator->sleep_context);
    accumulator->is_sleeping = false;
}

void time_accumulator_write_running_time(TimeAccumulator *accumulator, SampleContext context) {
    accumulator->running_context = context;
    write_pending_time(accumulator, accumulator->min_record_ns);
    accumulator->stopped_stack_id = 0;
}

void time_accumulator_add_running_sample(TimeAccumulator *accumulator, SampleContext context) {
    time_accumulator_end_sleep(accumulator);
    time_accumulator_write_running_time(accumulator, context);
}

void time_accumulator_add_wakeup_sample(TimeAccumulator *accumulator, SampleContext context,
                                        uint64_t running_ns) {
    time_accumulator_end_sleep(accumulator);
    accumulator->pending_running_ns -= running_ns;
    write_duration(accumulator, &running_ns, context, accumulator->last_times.monotonic_ns);
    write_pending_runnable_time(accumulator, context.stack_id);
}

void time_accumulator_add_sleep_sample(TimeAccumulator *accumulator, SampleContext context) {
    if (memcmp(&context, &accumulator->sleep_context, sizeof context) != 0)
        write_buffered_sleep(accumulator, accumulator->sleep_context);
    accumulator->sleep_context = context;
    accumulator->is_sleeping = true;
    attribute_pending_sleep(accumulator);
}

void time_accumulator_extend_sleep(TimeAccumulator *accumulator, ThreadTimes times) {
    time_accumulator_advance_times(accumulator, times, 0);
    attribute_pending_sleep(accumulator);
}

void time_accumulator_flush(TimeAccumulator *accumulator, ThreadTimes times, bool is_final) {
    time_accumulator_advance_times(accumulator, times, 0);
    if (accumulator->is_sleeping || is_final)
        attribute_pending_sleep(accumulator);
    uint32_t running_stack_id = accumulator->running_context.stack_id;
    bool is_latency = !accumulator->sleep_context.stack_id && running_stack_id &&
                      accumulator->buffered_sleep_ns < MAX_LATENCY_NS;
    write_buffered_sleep(accumulator, is_latency ? (SampleContext){running_stack_id, STATE_RUNNABLE}
                                                 : accumulator->sleep_context);
    write_pending_time(accumulator, 1);
}
