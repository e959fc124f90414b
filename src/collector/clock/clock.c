#include "collector/clock/clock.h"

#include <sched.h>

#include "base/procfs.h"
#include "collector/clock/cpu_classifier.h"
#include "collector/clock/thread_state.h"
#include "collector/recording/function_scope.h"
#include "collector/recording/process_stacks.h"
#include "collector/runtimes/runtime.h"
#include "collector/shared/time_accumulator.h"
#include "tracer/control/suspend.h"
#include "tracer/proc/activity.h"
#include "tracer/syscalls/restart.h"

/* Threads are polled even without a clock profile, so that a stop can compute the elapsed part of a
 * system call's timeout. */
constexpr uint64_t IDLE_INTERVAL_NS = 20 * MILLISECOND;

/* A thread is in a long sleep once LONG_SLEEP_POLL_COUNT consecutive polls have found no change. If
 * `long_sleep_count` exceeds MAX_LONG_SLEEPS_PER_TICK, those threads are polled round-robin. */
constexpr int MAX_LONG_SLEEPS_PER_TICK = 64;
constexpr int LONG_SLEEP_POLL_COUNT = 8;

/* A thread that exits within one tick would never be sampled, so a new thread is polled after the
 * tick interval / FIRST_POLL_DIVISOR, and again whenever its age has approximately doubled. */
constexpr int FIRST_POLL_DIVISOR = 16;
constexpr uint64_t MIN_FIRST_POLL_NS = 200 * MICROSECOND;

typedef struct {
    GPtrArray *new_threads; /* the RecordedThreads that poll_new_threads() samples */
    unsigned tick_count;
    unsigned long_sleep_count; /* the threads in a long sleep at the last tick */
    uint64_t next_tick_ns, next_new_thread_poll_ns;
} ClockRecording;

typedef struct {
    TimeAccumulator accumulator;
    unsigned unchanged_poll_count; /* the consecutive polls that found the same sleep */
    Stack stack;                   /* of the latest sample */
    bool has_snapshot;             /* captured, and not yet finished */
    bool is_sleep_snapshot; /* the snapshot is for a blocked thread that needs its registers to be
                               unwound */
    Activity interrupted_sleep;      /* the sleep that the last sleep snapshot interrupted */
    uint64_t unwound_stop_time_ns;   /* the start of the stop of `accumulator.stopped_stack_id` */
    uint64_t start_ns, next_poll_ns; /* `start_ns` is 0 unless the thread is in `new_threads` */
    CpuClassifier cpu_classifier;
    SleepInfo sleep_info;
} ClockThread;

static ClockRecording *get_recording_state(const Recording *recording) {
    return data_source_get_recording_state(&clock_data_source, recording);
}

static ClockThread *get_thread_state(const RecordedThread *recorded_thread) {
    return data_source_get_thread_state(&clock_data_source, recorded_thread);
}

/* The interval is random, so that the ticks do not alias with a periodic program. */
static uint64_t choose_tick_interval(const CollectorSettings *settings) {
    return settings->is_clock_enabled
               ? (uint64_t)((double)settings->clock_interval_ns * g_random_double_range(0.5, 1.5))
               : IDLE_INTERVAL_NS;
}

static bool is_profiling(const RecordedProcess *image) {
    return image->recording->settings.is_clock_enabled && !image->recording->pause_reasons;
}

static void write_clock_record(RecordedThread *recorded_thread, SampleContext context,
                               uint64_t end_ns, uint64_t duration_ns) {
    Recording *recording = recorded_thread->image->recording;
    RECORD(recording, RECORD_CLOCK,
           .clock = {recording_convert_time(recording, end_ns), duration_ns, recorded_thread->id,
                     context.stack_id, context.state, context.cpu, context.lock_id});
}

static ThreadTimes get_thread_times(const Thread *thread, ThreadClocks clocks, uint64_t now_ns) {
    bool is_stopped = thread->phase == THREAD_STOPPED || thread->phase == THREAD_LISTENING;
    return (ThreadTimes){now_ns, clocks,
                         thread->stopped_ns + (is_stopped ? now_ns - thread->stop_time_ns : 0)};
}

static ThreadTimes get_current_times(const Thread *thread, ThreadClocks clocks) {
    return get_thread_times(thread, clocks, time_get_monotonic_ns());
}

static void reset_accumulator(RecordedThread *recorded_thread) {
    uint64_t now_ns = time_get_monotonic_ns();
    ThreadClocks clocks = {};
    /* activity_read_clocks() fails only if the thread has exited, and then so does every later
     * read. */
    (void)activity_read_clocks(recorded_thread->thread, &clocks);
    get_thread_state(recorded_thread)->accumulator =
        time_accumulator_new(recorded_thread, write_clock_record,
                             recorded_thread->image->recording->settings.clock_interval_ns,
                             get_thread_times(recorded_thread->thread, clocks, now_ns));
}

static void flush_accumulator(RecordedThread *recorded_thread) {
    TimeAccumulator *accumulator = &get_thread_state(recorded_thread)->accumulator;
    Thread *thread = recorded_thread->thread;
    ThreadClocks clocks;
    if (!activity_read_clocks(thread, &clocks))
        clocks = accumulator->last_times.clocks;
    bool is_final =
        thread->phase != THREAD_RESUMED || recorded_thread->image->recording->is_closing;
    time_accumulator_flush(accumulator, get_current_times(thread, clocks), is_final);
}

static void start_thread(RecordedThread *recorded_thread) {
    ClockThread *clock_thread = get_thread_state(recorded_thread);
    reset_accumulator(recorded_thread);
    Recording *recording = recorded_thread->image->recording;
    uint64_t first_delay_ns = choose_tick_interval(&recording->settings) / FIRST_POLL_DIVISOR;
    if (!is_profiling(recorded_thread->image) ||
        (!recording->host.is_launched && !get_recording_state(recording)->tick_count))
        return;
    clock_thread->start_ns = time_get_monotonic_ns();
    clock_thread->next_poll_ns = clock_thread->start_ns + MAX(first_delay_ns, MIN_FIRST_POLL_NS);
    g_ptr_array_add(get_recording_state(recording)->new_threads, recorded_thread);
}

static void end_thread(RecordedThread *recorded_thread) {
    ClockThread *clock_thread = get_thread_state(recorded_thread);
    ProcStat stat;
    if (is_profiling(recorded_thread->image))
        flush_accumulator(recorded_thread);
    recorded_thread->end_ns = is_profiling(recorded_thread->image)
                                  ? clock_thread->accumulator.last_times.monotonic_ns
                                  : time_get_monotonic_ns();
    if (recorded_thread->thread->phase != THREAD_REMOVED &&
        procfs_read_thread_stat(recorded_thread->thread->tid, &stat))
        recorded_thread_update_name(recorded_thread, stat.name);
    if (clock_thread->start_ns)
        g_ptr_array_remove_fast(get_recording_state(recorded_thread->image->recording)->new_threads,
                                recorded_thread);
    stack_clear(&clock_thread->stack);
}

static void request_snapshot(RecordedThread *recorded_thread, bool is_sleep_snapshot) {
    ClockThread *clock_thread = get_thread_state(recorded_thread);
    clock_thread->is_sleep_snapshot = is_sleep_snapshot;
    cpu_classifier_set_request(&clock_thread->cpu_classifier,
                               (SampleRequest){time_get_monotonic_ns(),
                                               recorded_thread->thread->activity.clocks,
                                               (uint32_t)sched_getcpu() + 1});
    suspend_request_snapshot(recorded_thread->thread);
}

/* A snapshot restarts the system call, so the sleep appears to be new. The restarted sleep must not
 * cause another snapshot. */
static bool is_restarted_sleep(const ClockThread *clock_thread, const Activity *current_activity) {
    const Activity *previous_activity = &clock_thread->interrupted_sleep;
    return current_activity->pc == previous_activity->pc &&
           current_activity->sp == previous_activity->sp &&
           current_activity->clocks.timeslice_count - previous_activity->clocks.timeslice_count <=
               2;
}

static void sample_blocked_thread(RecordedThread *recorded_thread) {
    ClockThread *clock_thread = get_thread_state(recorded_thread);
    Thread *thread = recorded_thread->thread;
    SampleContext context = clock_thread->accumulator.sleep_context;
    if (!is_restarted_sleep(clock_thread, &thread->activity)) {
        if (!unwind_blocked_thread(thread, &clock_thread->stack) &&
            !restart_is_stop_unsafe(thread)) {
            clock_thread->interrupted_sleep = thread->activity;
            request_snapshot(recorded_thread, true);
        }
        runtimes_adjust_stack(recorded_thread, &clock_thread->stack, false);
        context.stack_id =
            process_stacks_intern_sample(recorded_thread->image, &clock_thread->stack);
    }
    cpu_classifier_add_sleep(&clock_thread->cpu_classifier, thread->activity.pc,
                             thread->activity.sp);
    thread_state_classify_sleep(recorded_thread, &clock_thread->sleep_info);
    context.state = clock_thread->sleep_info.state;
    context.lock_id = clock_thread->sleep_info.lock_id;
    recorded_thread->image->recording->counters.clock_sample_count++;
    time_accumulator_advance_times(&clock_thread->accumulator,
                                   get_current_times(thread, thread->activity.clocks), 0);
    time_accumulator_add_sleep_sample(&clock_thread->accumulator, context);
    runtimes_refine_sleep_sample(&clock_thread->accumulator, &clock_thread->stack);
}

static void unwind_stopped_thread(RecordedThread *recorded_thread) {
    ClockThread *clock_thread = get_thread_state(recorded_thread);
    if (clock_thread->unwound_stop_time_ns == recorded_thread->thread->stop_time_ns)
        return;
    clock_thread->unwound_stop_time_ns = recorded_thread->thread->stop_time_ns;
    unwind_stack_from_registers(recorded_thread->image->process,
                                &recorded_thread->thread->registers, &clock_thread->stack);
    runtimes_adjust_stack(recorded_thread, &clock_thread->stack, false);
    clock_thread->accumulator.stopped_stack_id =
        process_stacks_intern_sample(recorded_thread->image, &clock_thread->stack);
}

static void poll_thread(RecordedThread *recorded_thread) {
    ClockThread *clock_thread = get_thread_state(recorded_thread);
    Thread *thread = recorded_thread->thread;
    bool should_sample = is_profiling(recorded_thread->image);
    if (!thread_is_live(thread) || thread->is_snapshot_pending)
        return;
    if (thread->phase != THREAD_RESUMED) {
        if (should_sample)
            unwind_stopped_thread(recorded_thread);
        return;
    }
    bool has_changed = activity_update(thread);
    clock_thread->unchanged_poll_count = has_changed ? 0 : clock_thread->unchanged_poll_count + 1;
    if (thread->activity.kind == ACTIVITY_RUNNING && (should_sample || recorded_thread->scope_sp))
        request_snapshot(recorded_thread, false);
    if (thread->activity.kind != ACTIVITY_BLOCKED)
        return;
    if (should_sample && (has_changed || !clock_thread->accumulator.is_sleeping))
        sample_blocked_thread(recorded_thread);
    else if (should_sample)
        time_accumulator_extend_sleep(
            &clock_thread->accumulator,
            get_current_times(thread, clock_thread->accumulator.last_times.clocks));
    function_scope_check_stack_pointer(recorded_thread, thread->activity.sp);
}

static void poll_all_threads(Recording *recording) {
    ClockRecording *state = get_recording_state(recording);
    unsigned stride = state->long_sleep_count / MAX_LONG_SLEEPS_PER_TICK + 1, long_sleep_count = 0;
    state->tick_count++;
    /* Blocked threads are polled first, so that no running thread stays stopped during those polls.
     */
    g_autoptr(GPtrArray) active_threads = g_ptr_array_new();
    FOR_EACH_POINTER (RecordedProcess, image, recording->images) {
        FOR_EACH_RECORDED_THREAD(recorded_thread, image) {
            const ClockThread *clock_thread = get_thread_state(recorded_thread);
            if (!clock_thread->unchanged_poll_count)
                g_ptr_array_add(active_threads, recorded_thread);
            else if (clock_thread->unchanged_poll_count < LONG_SLEEP_POLL_COUNT ||
                     (long_sleep_count++ + state->tick_count) % stride == 0)
                poll_thread(recorded_thread);
        }
    }
    FOR_EACH_POINTER (RecordedThread, recorded_thread, active_threads) {
        poll_thread(recorded_thread);
    }
    state->long_sleep_count = long_sleep_count;
}

/* Polls the `new_threads` whose `next_poll_ns` has elapsed. Returns the earliest remaining
 * `next_poll_ns`, or UINT64_MAX. */
static uint64_t poll_new_threads(Recording *recording, uint64_t now_ns) {
    GPtrArray *new_threads = get_recording_state(recording)->new_threads;
    uint64_t earliest_poll_ns = UINT64_MAX;
    for (guint i = new_threads->len; i-- > 0;) {
        RecordedThread *recorded_thread = new_threads->pdata[i];
        ClockThread *clock_thread = get_thread_state(recorded_thread);
        if (now_ns >= clock_thread->next_poll_ns) {
            poll_thread(recorded_thread);
            clock_thread->next_poll_ns =
                now_ns + (uint64_t)((double)(now_ns - clock_thread->start_ns) *
                                    g_random_double_range(0.5, 1.5));
        }
        if (clock_thread->next_poll_ns - clock_thread->start_ns <
            recording->settings.clock_interval_ns) {
            earliest_poll_ns = MIN(earliest_poll_ns, clock_thread->next_poll_ns);
        } else {
            clock_thread->start_ns = 0;
            g_ptr_array_remove_index_fast(new_threads, i);
        }
    }
    return earliest_poll_ns;
}

static void capture_snapshot(RecordedThread *recorded_thread) {
    ClockThread *clock_thread = get_thread_state(recorded_thread);
    Thread *thread = recorded_thread->thread;
    ThreadClocks clocks;
    if (!is_profiling(recorded_thread->image) || !activity_read_clocks(thread, &clocks))
        return;
    unwind_stack_from_registers(recorded_thread->image->process, &thread->registers,
                                &clock_thread->stack);
    uint64_t request_ns = MIN(clock_thread->cpu_classifier.request.time_ns, thread->stop_time_ns);
    time_accumulator_advance_times(&clock_thread->accumulator, get_current_times(thread, clocks),
                                   thread->stop_time_ns - request_ns);
    SampleStop stop = {.time_ns = thread->stop_time_ns,
                       .clocks = clocks,
                       .pc = registers_get_pc(&thread->registers),
                       .sp = registers_get_sp(&thread->registers),
                       .is_in_syscall = registers_are_at_syscall(&thread->registers),
                       .syscall_result = registers_get_syscall_result(&thread->registers)};
    cpu_classifier_set_stop(&clock_thread->cpu_classifier, stop);
    /* A thread that was blocked outside a system call, at a trap or in a page fault, is still in
     * that sleep if its pc and sp are unchanged. */
    clock_thread->is_sleep_snapshot &=
        stop.is_in_syscall || (stop.pc == clock_thread->interrupted_sleep.pc &&
                               stop.sp == clock_thread->interrupted_sleep.sp);
    runtimes_adjust_stack(recorded_thread, &clock_thread->stack, !clock_thread->is_sleep_snapshot);
    clock_thread->has_snapshot = true;
}

/* Without a hook on the loader, a library may have been replaced by another at its address. */
static void refresh_stale_objects(RecordedProcess *image, const Stack *stack) {
    const AddressSpace *space = image->process->space;
    const LoadObject *leaf_object =
        stack->frame_count ? module_map_find_object(space->modules, stack->frames[0].pc) : nullptr;
    if (!space->user_data && leaf_object && !load_object_is_mapped(leaf_object, &space->memory))
        process_refresh_modules(image->process);
}

static void record_running_sample(RecordedThread *recorded_thread, uint32_t stack_id) {
    ClockThread *clock_thread = get_thread_state(recorded_thread);
    TimeAccumulator *accumulator = &clock_thread->accumulator;
    CpuClassifier *classifier = &clock_thread->cpu_classifier;
    uint64_t running_ns = accumulator->pending_running_ns;
    ProcStat stat = {};
    SampleContext context = {stack_id, STATE_SYSTEM};
    if (procfs_read_thread_stat(recorded_thread->thread->tid, &stat)) {
        recorded_thread_update_name(recorded_thread, stat.name);
        cpu_classifier_set_stat(classifier, &stat, running_ns);
        context.cpu = (uint32_t)stat.fields[STAT_CPU] + 1;
    }
    /* A wakeup sample is written immediately, so it cannot have a deferred stack. */
    if (!runtimes_has_deferred_stacks(recorded_thread) &&
        cpu_classifier_is_wakeup(classifier, context.cpu)) {
        time_accumulator_add_wakeup_sample(accumulator, context,
                                           cpu_classifier_attribute_wakeup(classifier, running_ns));
        return;
    }
    context.state = cpu_classifier_attribute_running_time(classifier, running_ns);
    if (!runtimes_defer_cpu_sample(accumulator, &clock_thread->stack, context))
        time_accumulator_add_running_sample(accumulator, context);
}

static void finish_snapshot(RecordedThread *recorded_thread) {
    ClockThread *clock_thread = get_thread_state(recorded_thread);
    if (!clock_thread->has_snapshot)
        return;
    clock_thread->has_snapshot = false;
    /* The stack of a thread's startup code does not represent its later CPU time. */
    if (clock_thread->start_ns && !clock_thread->is_sleep_snapshot &&
        clock_thread->accumulator.last_times.clocks.running_ns < MIN_FIRST_POLL_NS / 2)
        return;
    refresh_stale_objects(recorded_thread->image, &clock_thread->stack);
    uint32_t stack_id = process_stacks_intern_sample(recorded_thread->image, &clock_thread->stack);
    if (clock_thread->is_sleep_snapshot) {
        clock_thread->accumulator.sleep_context.stack_id = stack_id;
        return;
    }
    recorded_thread->image->recording->counters.clock_sample_count++;
    clock_thread->interrupted_sleep = (Activity){};
    record_running_sample(recorded_thread, stack_id);
}

/* Writes the accumulated time of all threads of `image`. */
static void flush_process(RecordedProcess *image) {
    FOR_EACH_RECORDED_THREAD(recorded_thread, image) {
        if (is_profiling(image) && recorded_thread->thread->phase != THREAD_RESUMED &&
            thread_is_live(recorded_thread->thread))
            unwind_stopped_thread(recorded_thread);
        if (is_profiling(image))
            flush_accumulator(recorded_thread);
    }
}

/* Discards the accumulated time of all threads of `image`. */
static void reset_threads(RecordedProcess *image) {
    FOR_EACH_RECORDED_THREAD(recorded_thread, image) {
        ClockThread *clock_thread = get_thread_state(recorded_thread);
        reset_accumulator(recorded_thread);
        clock_thread->unwound_stop_time_ns = clock_thread->unchanged_poll_count = 0;
        clock_thread->interrupted_sleep = (Activity){};
    }
}

static void invalidate_stacks(RecordedProcess *image) {
    flush_process(image);
    reset_threads(image);
}

static void start_recording(Recording *recording) {
    ClockRecording *state = get_recording_state(recording);
    state->new_threads = g_ptr_array_new();
    state->next_tick_ns = recording->start_ns + choose_tick_interval(&recording->settings);
}

static uint64_t get_poll_timeout(const Recording *recording, uint64_t now_ns) {
    const ClockRecording *state = get_recording_state(recording);
    uint64_t deadline_ns = MIN(state->next_tick_ns, state->next_new_thread_poll_ns);
    return deadline_ns > now_ns ? deadline_ns - now_ns : 0;
}

static void poll_due_threads(Recording *recording, uint64_t now_ns) {
    ClockRecording *state = get_recording_state(recording);
    if (now_ns >= state->next_tick_ns) {
        poll_all_threads(recording);
        state->next_tick_ns =
            MAX(state->next_tick_ns + choose_tick_interval(&recording->settings), now_ns);
    }
    state->next_new_thread_poll_ns = poll_new_threads(recording, now_ns);
}

static void end_recording(Recording *recording) {
    g_ptr_array_unref(get_recording_state(recording)->new_threads);
}

const DataSource clock_data_source = {
    .recording_state_size = sizeof(ClockRecording),
    .thread_state_size = sizeof(ClockThread),
    .start_recording = start_recording,
    .get_poll_timeout = get_poll_timeout,
    .poll = poll_due_threads,
    .end_recording = end_recording,
    .flush_process = flush_process,
    .handle_pause_change = reset_threads,
    .invalidate_stacks = invalidate_stacks,
    .start_thread = start_thread,
    .capture_snapshot = capture_snapshot,
    .finish_snapshot = finish_snapshot,
    .end_thread = end_thread,
};
