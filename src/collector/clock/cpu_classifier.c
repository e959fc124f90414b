#include "collector/clock/cpu_classifier.h"

#include "base/time.h"

/* A thread that the recorder's tick has preempted is on the run queue for less than
 * MAX_PREEMPTION_NS before the stop is requested. */
constexpr uint64_t MAX_PREEMPTION_NS = 200 * MICROSECOND;

/* /proc reports system time in ticks of STAT_TICK_NS, so it lags the page faults by up to one tick.
 */
constexpr uint64_t STAT_TICK_NS = 10 * MILLISECOND;

/* The stat file is read after the thread is resumed, so the faults of one sample can be counted at
 * the previous one. Later samples without a fault are user time. */
constexpr unsigned MAX_FAULT_FREE_SAMPLES = 1;

/* Limits the effect of an old difference between the kernel's system time and the samples'. */
constexpr int64_t MAX_BALANCE_NS = 50 * MILLISECOND;

static Address *get_sleep_slot(CpuClassifier *classifier, Address pc, Address sp) {
    return &classifier->sleep_locations[(pc + sp / 16) % G_N_ELEMENTS(classifier->sleep_locations)];
}

void cpu_classifier_add_sleep(CpuClassifier *classifier, Address pc, Address sp) {
    *get_sleep_slot(classifier, pc, sp) = pc ^ sp;
}

void cpu_classifier_set_request(CpuClassifier *classifier, SampleRequest request) {
    classifier->request = request;
}

void cpu_classifier_set_stop(CpuClassifier *classifier, SampleStop stop) {
    const SampleRequest *request = &classifier->request;
    classifier->is_in_syscall = stop.is_in_syscall;
    classifier->was_queued = stop.is_in_syscall &&
                             stop.clocks.timeslice_count > request->clocks.timeslice_count &&
                             *get_sleep_slot(classifier, stop.pc, stop.sp) == (stop.pc ^ stop.sp);
    uint64_t queued_ns = stop.clocks.runnable_ns - request->clocks.runnable_ns;
    /* The kernel coalesces nearby timers, so a timeout can expire together with the recorder's
     * tick. The call then returns 0 or an error. */
    classifier->is_wakeup_certain =
        stop.syscall_result <= 0 || request->time_ns + queued_ns > stop.time_ns + MAX_PREEMPTION_NS;
}

void cpu_classifier_set_stat(CpuClassifier *classifier, const ProcStat *stat, uint64_t running_ns) {
    uint64_t fault_count = stat->fields[STAT_MINOR_FAULTS] + stat->fields[STAT_MAJOR_FAULTS];
    uint64_t system_ticks = stat->fields[STAT_SYSTEM_TICKS];
    int64_t system_ns =
        classifier->has_stat
            ? (int64_t)procfs_convert_ticks_to_ns(system_ticks - classifier->system_ticks)
            : 0;
    bool has_faulted = fault_count != classifier->fault_count;
    classifier->fault_free_ns = has_faulted ? 0 : classifier->fault_free_ns + running_ns;
    classifier->fault_free_sample_count = has_faulted ? 0 : classifier->fault_free_sample_count + 1;
    classifier->fault_balance_ns =
        classifier->fault_free_ns < STAT_TICK_NS
            ? MAX(classifier->fault_balance_ns + system_ns, -MAX_BALANCE_NS)
            : 0;
    classifier->system_balance_ns =
        CLAMP(classifier->system_balance_ns + system_ns, -MAX_BALANCE_NS, MAX_BALANCE_NS);
    classifier->fault_count = fault_count;
    classifier->system_ticks = system_ticks;
    classifier->has_stat = true;
}

/* On the recorder's CPU, a queued thread may instead have been running until the tick. */
bool cpu_classifier_is_wakeup(const CpuClassifier *classifier, uint32_t cpu) {
    return classifier->was_queued &&
           (classifier->is_wakeup_certain || cpu != classifier->request.recorder_cpu);
}

static void attribute_system_time(CpuClassifier *classifier, uint64_t system_ns) {
    classifier->system_balance_ns -= (int64_t)system_ns;
    classifier->fault_balance_ns -= (int64_t)system_ns;
}

uint64_t cpu_classifier_attribute_wakeup(CpuClassifier *classifier, uint64_t running_ns) {
    uint64_t system_ns = MIN((uint64_t)MAX(classifier->system_balance_ns, 0), running_ns);
    attribute_system_time(classifier, system_ns);
    return system_ns;
}

/* The registers show a system call, but not a page fault. Fault time is inferred from the system
 * time in the stat file. */
ThreadState cpu_classifier_attribute_running_time(CpuClassifier *classifier, uint64_t running_ns) {
    bool is_faulting = classifier->fault_free_sample_count <= MAX_FAULT_FREE_SAMPLES &&
                       classifier->fault_balance_ns > (int64_t)running_ns / 2;
    if (!classifier->is_in_syscall && !is_faulting)
        return STATE_USER;
    attribute_system_time(classifier, running_ns);
    return STATE_SYSTEM;
}
