/* Tests the accounting of thread time with constructed clock and /proc values. */
#include "support/unit.h"

#include "collector/clock/cpu_classifier.h"
#include "collector/shared/time_accumulator.h"

/* ---- User and system time ---- */

/* Consecutive samples of a running thread. Each represents 1 ms of CPU time. */
typedef struct {
    unsigned sample_count;
    unsigned system_percent; /* as the kernel counts it */
    unsigned fault_period;   /* the fault count changes every `fault_period` samples; 0 for never */
    unsigned
        syscall_period; /* every `syscall_period` samples, one is in a system call; 0 for none */
    unsigned min_system_count, max_system_count; /* the expected samples in STATE_SYSTEM */
} CpuPhase;

typedef struct {
    const char *name;
    CpuPhase phases[3];
} CpuCase;

/* The tolerance of about 10 samples is one tick of /proc. */
static const CpuCase cpu_cases[] = {
    {"no faults", {{500, 0, 0, 0, 0, 0}}},
    {"system time without faults or system calls", {{500, 50, 0, 0, 0, 0}}},
    {"system calls only", {{500, 20, 0, 5, 100, 100}}},
    {"faults in every sample", {{500, 80, 1, 0, 390, 400}}},
    {"faults in every second sample", {{500, 80, 2, 0, 390, 400}}},
    {"faults in every third sample", {{500, 50, 3, 0, 240, 250}}},
    {"system calls between faults count once", {{500, 80, 2, 5, 390, 402}}},
    {"user code after faults", {{100, 100, 1, 0, 90, 100}, {100, 0, 0, 0, 0, 1}}},
    {"faults without system time long after faults with system time",
     {{100, 100, 1, 0, 90, 100}, {20, 0, 0, 0, 0, 1}, {100, 0, 1, 0, 0, 0}}},
    {"faults after system calls", {{200, 20, 0, 1, 200, 200}, {500, 80, 1, 0, 390, 400}}},
};

static bool is_multiple(unsigned number, unsigned period) {
    return period && number % period == 0;
}

static void test_system_time_matches_kernel(void **state) {
    const CpuCase *test_case = *state;
    CpuClassifier classifier = {};
    ProcStat stat = {};
    uint64_t system_ns = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(test_case->phases); i++) {
        const CpuPhase *phase = &test_case->phases[i];
        unsigned system_count = 0;
        for (unsigned sample = 1; sample <= phase->sample_count; sample++) {
            system_ns += MILLISECOND * phase->system_percent / 100;
            stat.fields[STAT_SYSTEM_TICKS] = system_ns / procfs_convert_ticks_to_ns(1);
            stat.fields[STAT_MINOR_FAULTS] += is_multiple(sample, phase->fault_period);
            cpu_classifier_set_stop(&classifier, (SampleStop){.is_in_syscall = is_multiple(
                                                                  sample, phase->syscall_period)});
            cpu_classifier_set_stat(&classifier, &stat, MILLISECOND);
            system_count +=
                cpu_classifier_attribute_running_time(&classifier, MILLISECOND) == STATE_SYSTEM;
        }
        assert_in_range(system_count, phase->min_system_count, phase->max_system_count);
    }
}

static void test_preemption_preserves_fault_time(void **) {
    CpuClassifier classifier = {};
    ProcStat stat = {};
    cpu_classifier_set_stat(&classifier, &stat, 0);
    stat.fields[STAT_SYSTEM_TICKS]++;
    stat.fields[STAT_MINOR_FAULTS]++;
    for (int i = 0; i < 100; i++)
        cpu_classifier_set_stat(&classifier, &stat, 0);
    stat.fields[STAT_MINOR_FAULTS]++;
    cpu_classifier_set_stat(&classifier, &stat, MILLISECOND);
    assert_int_equal(cpu_classifier_attribute_running_time(&classifier, MILLISECOND), STATE_SYSTEM);
}

/* ---- Wakeups ---- */

constexpr Address SLEEP_PC = 0x401000;
constexpr Address SLEEP_SP = 0x7ffc0000;
constexpr uint32_t RECORDER_CPU = 1;
constexpr uint32_t OTHER_CPU = 2;

/* A sample in a system call, whose stop arrives 50 us after the request. */
typedef struct {
    const char *name;
    Address pc;
    unsigned timeslice_count, queued_us; /* the increases between the request and the stop */
    int syscall_result;
    uint32_t cpu;
    bool is_wakeup_expected;
} WakeupCase;

static const WakeupCase wakeup_cases[] = {
    {"queued on another CPU", SLEEP_PC, 1, 40, 1, OTHER_CPU, true},
    {"on a CPU at the request", SLEEP_PC, 0, 0, 0, OTHER_CPU, false},
    {"in a call that has never slept", SLEEP_PC + 16, 1, 40, 0, OTHER_CPU, false},
    {"preempted by the recorder", SLEEP_PC, 1, 100, 1, RECORDER_CPU, false},
    {"queued long before the request", SLEEP_PC, 1, 1000, 1, RECORDER_CPU, true},
    {"timeout coalesced with the tick", SLEEP_PC, 1, 100, 0, RECORDER_CPU, true},
};

static void test_wakeup_is_detected(void **state) {
    const WakeupCase *test_case = *state;
    CpuClassifier classifier = {};
    cpu_classifier_add_sleep(&classifier, SLEEP_PC, SLEEP_SP);
    cpu_classifier_set_request(&classifier, (SampleRequest){MILLISECOND, {}, RECORDER_CPU});
    SampleStop stop = {
        .time_ns = MILLISECOND + 50 * MICROSECOND,
        .clocks = {0, test_case->queued_us * MICROSECOND, test_case->timeslice_count},
        .pc = test_case->pc,
        .sp = SLEEP_SP,
        .is_in_syscall = true,
        .syscall_result = test_case->syscall_result};
    cpu_classifier_set_stop(&classifier, stop);
    assert_int_equal(cpu_classifier_is_wakeup(&classifier, test_case->cpu),
                     test_case->is_wakeup_expected);
}

static void test_wakeups_receive_at_most_kernel_system_time(void **) {
    CpuClassifier classifier = {};
    ProcStat stat = {};
    cpu_classifier_set_stat(&classifier, &stat, 0);
    stat.fields[STAT_SYSTEM_TICKS]++;
    stat.fields[STAT_MINOR_FAULTS]++;
    cpu_classifier_set_stat(&classifier, &stat, 0);
    uint64_t tick_ns = procfs_convert_ticks_to_ns(1);
    assert_int_equal(cpu_classifier_attribute_wakeup(&classifier, MILLISECOND), MILLISECOND);
    assert_int_equal(cpu_classifier_attribute_wakeup(&classifier, tick_ns), tick_ns - MILLISECOND);
    assert_int_equal(cpu_classifier_attribute_wakeup(&classifier, tick_ns), 0);
    assert_int_equal(cpu_classifier_attribute_running_time(&classifier, MILLISECOND), STATE_USER);
}

/* ---- The accumulator ---- */

constexpr uint64_t CLOCK_INTERVAL_NS = 10 * MILLISECOND;

enum { NO_STACK, STACK_A, STACK_B };

typedef enum {
    STEP_END, /* the final flush */
    STEP_RUNNING,
    STEP_WAKEUP, /* attributes 1 ms of CPU time */
    STEP_SLEEP,
    STEP_EXTEND_SLEEP,
    STEP_FLUSH,
} StepKind;

/* A reading, as increases since the previous step, and the call that follows it. */
typedef struct {
    StepKind kind;
    uint32_t stack_id;
    unsigned elapsed_ms, running_ms, runnable_ms, stopped_ms, timeslice_count, stop_latency_ms;
} Step;

typedef struct {
    uint32_t stack_id;
    ThreadState state;
    unsigned duration_ms;
} ExpectedRecord;

/* Both arrays end with a zeroed element. */
typedef struct {
    const char *name;
    Step steps[5];
    ExpectedRecord expected_records[6];
} AccumulatorCase;

static const AccumulatorCase accumulator_cases[] = {
    {"CPU time belongs to the next running sample",
     {{STEP_RUNNING, STACK_A, 10, .running_ms = 10}, {STEP_RUNNING, STACK_B, 7, .running_ms = 7}},
     {{STACK_A, STATE_USER, 10}, {STACK_B, STATE_USER, 7}}},
    {"all four states",
     {{STEP_SLEEP, STACK_B, 20, .running_ms = 2, .runnable_ms = 3, .stopped_ms = 4},
      {STEP_RUNNING, STACK_A, 10, .running_ms = 10}},
     {{STACK_B, STATE_SLEEP, 11},
      {STACK_A, STATE_USER, 12},
      {STACK_A, STATE_RUNNABLE, 3},
      {STACK_A, STATE_STOPPED, 4}}},
    {"one sleep is one record",
     {{STEP_SLEEP, STACK_A, 10},
      {STEP_EXTEND_SLEEP, NO_STACK, 10},
      {STEP_SLEEP, STACK_A, 10},
      {STEP_SLEEP, STACK_B, 5}},
     {{STACK_A, STATE_SLEEP, 30}, {STACK_B, STATE_SLEEP, 5}}},
    {"sleep between running samples belongs to the next sleep sample",
     {{STEP_RUNNING, STACK_A, 10, .running_ms = 6, .timeslice_count = 2},
      {STEP_SLEEP, STACK_B, 10}},
     {{STACK_A, STATE_USER, 6}, {STACK_B, STATE_SLEEP, 14}}},
    {"short stops are combined",
     {{STEP_RUNNING, STACK_A, 10, .running_ms = 8, .stopped_ms = 2},
      {STEP_RUNNING, STACK_B, 10, .running_ms = 8, .stopped_ms = 2}},
     {{STACK_A, STATE_USER, 8}, {STACK_B, STATE_USER, 8}, {STACK_B, STATE_STOPPED, 4}}},
    {"a late run queue delay reduces buffered sleep",
     {{STEP_SLEEP, STACK_B, 30}, {STEP_RUNNING, STACK_A, 2, .running_ms = 2, .runnable_ms = 8}},
     {{STACK_B, STATE_SLEEP, 22}, {STACK_A, STATE_USER, 2}, {STACK_A, STATE_RUNNABLE, 8}}},
    {"a late run queue delay does not repeat written sleep",
     {{STEP_SLEEP, STACK_B, 30},
      {STEP_FLUSH},
      {STEP_RUNNING, STACK_A, 5, .running_ms = 2, .runnable_ms = 8}},
     {{STACK_B, STATE_SLEEP, 30}, {STACK_A, STATE_USER, 2}, {STACK_A, STATE_RUNNABLE, 3}}},
    {"negative sleep carries over to the next sleep",
     {{STEP_RUNNING, STACK_A, 10, .running_ms = 13}, {STEP_SLEEP, STACK_B, 10}},
     {{STACK_A, STATE_USER, 13}, {STACK_B, STATE_SLEEP, 7}}},
    {"lagging schedstat at a flush is not sleep",
     {{STEP_RUNNING, STACK_A, 10, .running_ms = 10},
      {STEP_FLUSH, NO_STACK, 10, .running_ms = 6},
      {STEP_RUNNING, STACK_B, 10, .running_ms = 14}},
     {{STACK_A, STATE_USER, 10}, {STACK_A, STATE_USER, 6}, {STACK_B, STATE_USER, 14}}},
    {"stop latency is stopped time, and steal time is runnable time",
     {{STEP_RUNNING, STACK_A, 20, .running_ms = 10, .timeslice_count = 1, .stop_latency_ms = 3}},
     {{STACK_A, STATE_USER, 10}, {STACK_A, STATE_RUNNABLE, 7}, {STACK_A, STATE_STOPPED, 3}}},
    {"a rescheduled thread has slept, and has no steal time",
     {{STEP_RUNNING, STACK_A, 20, .running_ms = 10, .timeslice_count = 2, .stop_latency_ms = 3},
      {STEP_SLEEP, STACK_B}},
     {{STACK_A, STATE_USER, 10}, {STACK_A, STATE_STOPPED, 3}, {STACK_B, STATE_SLEEP, 7}}},
    {"stop latency after a sleep sample is sleep",
     {{STEP_SLEEP, STACK_B, 10},
      {STEP_RUNNING, STACK_A, 10, .running_ms = 2, .stop_latency_ms = 3}},
     {{STACK_B, STATE_SLEEP, 18}, {STACK_A, STATE_USER, 2}}},
    {"a thread that never slept has latency",
     {{STEP_RUNNING, STACK_A, 59, .running_ms = 10}},
     {{STACK_A, STATE_USER, 10}, {STACK_A, STATE_RUNNABLE, 49}}},
    {"a long unsampled sleep has no stack",
     {{STEP_RUNNING, STACK_A, 60, .running_ms = 10}},
     {{STACK_A, STATE_USER, 10}, {NO_STACK, STATE_SLEEP, 50}}},
    {"a wakeup leaves CPU time pending",
     {{STEP_WAKEUP, STACK_B, 10, .running_ms = 8, .runnable_ms = 2},
      {STEP_RUNNING, STACK_A, 10, .running_ms = 10}},
     {{STACK_B, STATE_SYSTEM, 1}, {STACK_B, STATE_RUNNABLE, 2}, {STACK_A, STATE_USER, 17}}},
};

/* `recorded_thread` is the first member, so that check_record() can cast it to a MockThread. */
typedef struct {
    RecordedThread recorded_thread;
    ThreadTimes times;
    const ExpectedRecord *next_record;
    uint64_t total_ns;
} MockThread;

static void check_record(RecordedThread *recorded_thread, SampleContext context, uint64_t end_ns,
                         uint64_t duration_ns) {
    MockThread *thread = (MockThread *)recorded_thread;
    const ExpectedRecord *expected_record = thread->next_record++;
    SampleContext expected_context = {expected_record->stack_id, expected_record->state};
    assert_int_not_equal(duration_ns, 0);
    assert_int_equal(duration_ns, expected_record->duration_ms * MILLISECOND);
    assert_memory_equal(&context, &expected_context, sizeof context);
    assert_true(end_ns <= thread->times.monotonic_ns);
    thread->total_ns += duration_ns;
}

static void apply_step(TimeAccumulator *accumulator, ThreadTimes *times, const Step *step) {
    times->monotonic_ns += step->elapsed_ms * MILLISECOND;
    times->clocks.running_ns += step->running_ms * MILLISECOND;
    times->clocks.runnable_ns += step->runnable_ms * MILLISECOND;
    times->clocks.timeslice_count += step->timeslice_count;
    times->stopped_ns += step->stopped_ms * MILLISECOND;
    uint64_t stop_latency_ns = step->stop_latency_ms * MILLISECOND;
    switch (step->kind) {
    case STEP_RUNNING:
        time_accumulator_advance_times(accumulator, *times, stop_latency_ns);
        time_accumulator_add_running_sample(accumulator,
                                            (SampleContext){step->stack_id, STATE_USER});
        break;
    case STEP_WAKEUP:
        time_accumulator_advance_times(accumulator, *times, stop_latency_ns);
        time_accumulator_add_wakeup_sample(
            accumulator, (SampleContext){step->stack_id, STATE_SYSTEM}, MILLISECOND);
        break;
    case STEP_SLEEP:
        time_accumulator_advance_times(accumulator, *times, stop_latency_ns);
        time_accumulator_add_sleep_sample(accumulator,
                                          (SampleContext){step->stack_id, STATE_SLEEP});
        break;
    case STEP_EXTEND_SLEEP:
        time_accumulator_extend_sleep(accumulator, *times);
        break;
    case STEP_FLUSH:
    case STEP_END:
        time_accumulator_flush(accumulator, *times, step->kind == STEP_END);
        break;
    }
}

static void test_records_sum_to_elapsed_time(void **state) {
    const AccumulatorCase *test_case = *state;
    const ThreadTimes start_times = {5000 * MILLISECOND, {700, 800, 9}, 600};
    MockThread thread = {.times = start_times, .next_record = test_case->expected_records};
    TimeAccumulator accumulator =
        time_accumulator_new(&thread.recorded_thread, check_record, CLOCK_INTERVAL_NS, start_times);
    const Step *step = test_case->steps;
    do
        apply_step(&accumulator, &thread.times, step);
    while (step++->kind != STEP_END);
    assert_int_equal(thread.next_record->duration_ms, 0);
    assert_int_equal(thread.total_ns, thread.times.monotonic_ns - start_times.monotonic_ns);
}

/* Runs `function` as one test for each element of `cases`, and adds to `failure_count`. */
#define RUN_CASES(failure_count, function, cases)                                                \
    do {                                                                                         \
        struct CMUnitTest case_tests[G_N_ELEMENTS(cases)];                                       \
        for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)                                         \
            case_tests[i] = (struct CMUnitTest){(cases)[i].name, function,                       \
                                                .initial_state = (void *)&(cases)[i]};           \
        (failure_count) += cmocka_run_group_tests_name(#function, case_tests, nullptr, nullptr); \
    } while (false)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_preemption_preserves_fault_time),
        cmocka_unit_test(test_wakeups_receive_at_most_kernel_system_time)};
    int failure_count = cmocka_run_group_tests(tests, nullptr, nullptr);
    RUN_CASES(failure_count, test_system_time_matches_kernel, cpu_cases);
    RUN_CASES(failure_count, test_wakeup_is_detected, wakeup_cases);
    RUN_CASES(failure_count, test_records_sum_to_elapsed_time, accumulator_cases);
    return failure_count;
}
