/* Classifies the sample of a thread that was not blocked: as user time, as system time, or as a
 * wakeup, whose stack does not represent the thread's CPU time. The caller supplies every clock,
 * register and /proc value. CPU numbers are as in SampleContext: the kernel's plus 1. */
#pragma once

#include "base/address.h"
#include "base/procfs.h"
#include "experiment/record.h"

/* The state of a thread when the recorder requested a stop for a sample. */
typedef struct {
    uint64_t time_ns;
    ThreadClocks clocks;
    uint32_t recorder_cpu;
} SampleRequest;

/* The state of the thread in the stop that a SampleRequest caused. */
typedef struct {
    uint64_t time_ns;
    ThreadClocks clocks;
    Address pc, sp;
    bool is_in_syscall;
    int64_t syscall_result;
} SampleStop;

/* The state for one thread. It starts zeroed. */
typedef struct {
    Address sleep_locations[16]; /* a direct-mapped cache of `pc ^ sp` of the thread's sleeps */

    /* The latest sample. */
    SampleRequest request;
    bool is_in_syscall;
    bool was_queued;        /* on a run queue at the request, in a call in which it has slept */
    bool is_wakeup_certain; /* the recorder's own preemption cannot explain `was_queued` */

    /* The latest stat file. */
    bool has_stat;
    uint64_t fault_count, system_ticks;
    uint64_t fault_free_ns;           /* the CPU time since `fault_count` last changed */
    unsigned fault_free_sample_count; /* the samples since `fault_count` last changed */

    /* The kernel's system time minus that of the samples: recently, and since page faults began. */
    int64_t system_balance_ns, fault_balance_ns;
} CpuClassifier;

/* Records that the thread was blocked at `pc` and `sp`. */
void cpu_classifier_add_sleep(CpuClassifier *classifier, Address pc, Address sp);

/* The three inputs of a sample, in this order. `running_ns` is the sample's CPU time. */
void cpu_classifier_set_request(CpuClassifier *classifier, SampleRequest request);
void cpu_classifier_set_stop(CpuClassifier *classifier, SampleStop stop);
void cpu_classifier_set_stat(CpuClassifier *classifier, const ProcStat *stat, uint64_t running_ns);

/* Returns whether the thread, whose CPU is `cpu`, had been woken and had not run yet. */
bool cpu_classifier_is_wakeup(const CpuClassifier *classifier, uint32_t cpu);

/* For a wakeup: returns the part of `running_ns` that was the kernel's cost of sleeping and waking,
 * and counts it as attributed. */
uint64_t cpu_classifier_attribute_wakeup(CpuClassifier *classifier, uint64_t running_ns);

/* For any other sample: returns STATE_USER or STATE_SYSTEM, and counts `running_ns` as attributed
 * to that state. */
ThreadState cpu_classifier_attribute_running_time(CpuClassifier *classifier, uint64_t running_ns);
