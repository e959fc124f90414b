#include "collector/locks/locks_source.h"

#include "collector/locks/deadlock.h"
#include "collector/locks/lock_hooks.h"
#include "collector/locks/sync.h"

static HookRows get_hooks(const Recording *recording) {
    return recording->settings.is_sync_enabled ? lock_hooks_get_rows() : (HookRows){};
}

static void configure_stub(RecordedProcess *image, StubSharedMemory *shared) {
    shared->traces_every_wait = image->recording->settings.sync_threshold_ns == 0;
}

static size_t handle_events(RecordedProcess *, const Event *events, size_t) {
    sync_handle_event(events);
    return 1;
}

static void end_thread(RecordedThread *recorded_thread) {
    sync_end_wait(recorded_thread, time_get_monotonic_ns());
}

const DataSource locks_data_source = {
    .thread_state_size = sizeof(LocksThread),
    .start_recording = sync_calibrate_threshold,
    .flush = deadlock_detect_cycles,
    .prepare_close = deadlock_detect_cycles,
    .end_thread = end_thread,
    .get_hooks = get_hooks,
    .configure_stub = configure_stub,
    .event_kinds = 1 << STUB_WAIT | 1 << STUB_WAIT_END | 1 << STUB_RELEASE,
    .handle_events = handle_events,
};
