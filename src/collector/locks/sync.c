#include "collector/locks/sync.h"

#include <linux/futex.h>
#include <unistd.h>

#include "arch/x86_64/syscall_numbers.h"
#include "collector/locks/locks_source.h"
#include "collector/runtimes/runtime.h"

typedef struct Wait {
    Lock *lock;
    uint32_t stack_id;
    uint64_t start_ns;
    uint64_t attributed_until_ns; /* `holders` account for the wait from `start_ns` to
                                     `attributed_until_ns` */
    GArray *holders;              /* HolderRecords */
} Wait;

/* A wait that is shorter than a few system calls did not block. */
static uint64_t measure_threshold_ns(void) {
    constexpr int MEASUREMENT_COUNT = 16;
    constexpr int THRESHOLD_FACTOR = 5;
    uint64_t min_duration_ns = UINT64_MAX;
    for (int i = 0; i < MEASUREMENT_COUNT; i++) {
        uint64_t start_ns = time_get_monotonic_ns();
        syscall(SYSCALL_FUTEX, &(uint32_t){0}, FUTEX_WAKE_PRIVATE, 1);
        min_duration_ns = MIN(min_duration_ns, time_get_monotonic_ns() - start_ns);
    }
    return MAX(THRESHOLD_FACTOR * min_duration_ns, MICROSECOND);
}

void sync_calibrate_threshold(Recording *recording) {
    CollectorSettings *settings = &recording->settings;
    if (!settings->is_sync_enabled)
        return;
    if (settings->sync_threshold_ns < 0)
        settings->sync_threshold_ns = (int64_t)measure_threshold_ns();
    RECORD(recording, RECORD_NOTE,
           .note = {0, NOTE_SYNC_THRESHOLD, (uint64_t)settings->sync_threshold_ns, ""});
}

static void write_wait(const RecordedThread *recorded_thread, const Wait *wait, uint64_t end_ns) {
    Recording *recording = recorded_thread->image->recording;
    if (runtimes_is_internal_wait(recorded_thread->image, wait->stack_id))
        return;
    uint32_t lock_id = lock_table_get_lock_id(recorded_thread->image, wait->lock);
    RECORD(recording, RECORD_WAIT,
           .wait = {recording_convert_time(recording, MIN(end_ns, time_get_monotonic_ns())),
                    end_ns - wait->start_ns, recorded_thread->id, wait->stack_id, lock_id});
    for (guint i = 0; i < wait->holders->len; i++)
        RECORD(recording, RECORD_HOLDER, .holder = g_array_index(wait->holders, HolderRecord, i));
}

void sync_end_wait(RecordedThread *recorded_thread, uint64_t end_ns) {
    g_autofree Wait *wait = g_steal_pointer(&locks_source_get_thread(recorded_thread)->wait);
    if (!wait)
        return;
    recorded_thread->awaited_lock = nullptr;
    const Recording *recording = recorded_thread->image->recording;
    end_ns = MAX(end_ns, wait->attributed_until_ns);
    /* The wakeup latency is attributed to the last holder. */
    if (wait->holders->len)
        g_array_index(wait->holders, HolderRecord, wait->holders->len - 1).duration_ns +=
            end_ns - wait->attributed_until_ns;
    if (!recording->pause_reasons &&
        end_ns - wait->start_ns >= (uint64_t)recording->settings.sync_threshold_ns)
        write_wait(recorded_thread, wait, end_ns);
    g_ptr_array_remove_fast(wait->lock->waiters, recorded_thread);
    lock_table_remove_unused_lock(recorded_thread->image, wait->lock);
    g_array_unref(wait->holders);
}

/* Attributes the wait up to `time_ns` to `holder`, whose record becomes the last in `holders`. */
static void attribute_to_holder(Wait *wait, const RecordedThread *holder, uint32_t stack_id,
                                uint64_t time_ns) {
    if (time_ns <= wait->attributed_until_ns)
        return;
    HolderRecord record = {time_ns - wait->attributed_until_ns, holder->id, stack_id};
    wait->attributed_until_ns = time_ns;
    for (guint i = 0; i < wait->holders->len; i++) {
        const HolderRecord *existing_record = &g_array_index(wait->holders, HolderRecord, i);
        if (existing_record->thread_id == record.thread_id &&
            existing_record->stack_id == record.stack_id) {
            record.duration_ns += existing_record->duration_ns;
            g_array_remove_index_fast(wait->holders, i);
            break;
        }
    }
    g_array_append_val(wait->holders, record);
}

static void handle_release(const RecordedThread *holder, const Event *event, uint64_t time_ns) {
    const Lock *lock = lock_table_find_lock(holder->image, event->address);
    if (!lock)
        return;
    FOR_EACH_POINTER (RecordedThread, waiter, lock->waiters) {
        if (waiter != holder)
            attribute_to_holder(locks_source_get_thread(waiter)->wait, holder, event->stack_id,
                                time_ns);
    }
}

static void begin_wait(RecordedThread *recorded_thread, const Event *event, uint64_t time_ns) {
    /* A wait that pthread_cancel() has interrupted sends no STUB_WAIT_END. */
    sync_end_wait(recorded_thread, time_ns);
    /* The waits at a barrier are attributed to each thread that arrives later. */
    if (event->detail == LOCK_BARRIER)
        handle_release(recorded_thread, event, time_ns);
    Lock *lock = lock_table_get_or_add_lock(recorded_thread->image, event->address,
                                            MIN(event->detail, LOCK_FUTEX));
    locks_source_get_thread(recorded_thread)->wait =
        g_memdup2(&(Wait){lock, event->stack_id, time_ns, time_ns,
                          g_array_new(FALSE, FALSE, sizeof(HolderRecord))},
                  sizeof(Wait));
    recorded_thread->awaited_lock = lock;
    g_ptr_array_add(lock->waiters, recorded_thread);
}

void sync_handle_event(const Event *event) {
    RecordedThread *recorded_thread = event->owner;
    /* Under seccomp the stub cannot read the clock, and sends 0. */
    uint64_t time_ns = event->size ?: time_get_monotonic_ns();
    switch (event->kind) {
    case STUB_WAIT:
        begin_wait(recorded_thread, event, time_ns);
        break;
    case STUB_RELEASE:
        handle_release(recorded_thread, event, time_ns);
        break;
    case STUB_WAIT_END:
        if (recorded_thread->awaited_lock &&
            recorded_thread->awaited_lock->address == event->address)
            sync_end_wait(recorded_thread, time_ns);
        break;
    case STUB_WRAP:
    case STUB_FREE:
    case STUB_REALLOCATING:
    case STUB_CACHE_STACK:
    case STUB_ALLOCATE:
    case STUB_REALLOCATED:
    case STUB_MAP:
    case STUB_REMAP:
    case STUB_UNMAP:
    case STUB_EVENT_KIND_COUNT:
        break;
    }
}
