#include "collector/clock/thread_state.h"

#include "arch/x86_64/syscall_numbers.h"
#include "base/procfs.h"
#include "collector/hooks/probe_events.h"
#include "collector/shared/lock_table.h"
#include "tracer/proc/pagemap.h"

/* A futex less than MAX_LOCK_BYTES after the address of `awaited_lock` belongs to that lock. */
constexpr uint64_t MAX_LOCK_BYTES = 4096;

/* An instruction whose page is not present cannot have caused a data fault. */
static ThreadState classify_page_fault(const Thread *thread) {
    g_auto(Pagemap) pagemap = pagemap_open(thread->tid);
    return pagemap_is_page_present(&pagemap, thread->activity.pc) ? STATE_DATA_FAULT
                                                                  : STATE_TEXT_FAULT;
}

static ThreadState get_sleep_state(RecordedThread *recorded_thread, const SleepInfo *previous_sleep,
                                   long syscall_number) {
    const Thread *thread = recorded_thread->thread;
    const LoadObject *object =
        module_map_find_object(thread->process->space->modules, thread->activity.pc);
    ProcStat stat = {};
    if (object && object->is_overhead)
        return STATE_STOPPED;
    if (procfs_read_thread_stat(thread->tid, &stat))
        recorded_thread_update_name(recorded_thread, stat.name);
    if (syscall_number == SYSCALL_FUTEX && !thread->process->is_32_bit)
        return STATE_LOCK;
    if (stat.state == 't' || stat.state == 'T')
        return STATE_STOPPED;
    if (syscall_number < 0)
        return classify_page_fault(thread);
    /* A parent that waits for its vfork child is also in state D. */
    if (stat.state == 'D' && !syscall_can_vfork(syscall_number))
        return STATE_IO;
    /* The thread has been woken since its activity was read. */
    if (stat.state == 'R' && previous_sleep->pc == thread->activity.pc &&
        previous_sleep->state == STATE_IO)
        return STATE_IO;
    return STATE_SLEEP;
}

void thread_state_classify_sleep(RecordedThread *recorded_thread, SleepInfo *sleep_info) {
    const Thread *thread = recorded_thread->thread;
    const Activity *activity = &thread->activity;
    long syscall_number = activity->syscall_number;
    if (syscall_number == SYSCALL_RESTART_SYSCALL)
        syscall_number = registers_get_syscall_number(&thread->registers) == SYSCALL_RESTART_SYSCALL
                             ? sleep_info->syscall_number
                             : registers_get_syscall_number(&thread->registers);
    *sleep_info = (SleepInfo){get_sleep_state(recorded_thread, sleep_info, syscall_number), 0,
                              syscall_number, activity->pc};
    if (sleep_info->state != STATE_LOCK)
        return;
    /* The futex of a condition variable is at an offset inside it, so prefer the traced lock. */
    if (recorded_thread->image->recording->settings.is_sync_enabled)
        probe_drain_rings(recorded_thread->image->probe);
    Lock *lock = recorded_thread->awaited_lock;
    if (!lock || activity->arguments[0] - lock->address >= MAX_LOCK_BYTES)
        lock =
            lock_table_get_or_add_lock(recorded_thread->image, activity->arguments[0], LOCK_FUTEX);
    sleep_info->lock_id = lock_table_get_lock_id(recorded_thread->image, lock);
}
