#include "collector/hooks/probe_notify.h"

#include "arch/x86_64/cpu.h"
#include "collector/hooks/probe_events.h"
#include "collector/hooks/probe_limits.h"
#include "collector/hooks/probe_setup.h"
#include "collector/recording/control.h"
#include "collector/recording/data_source.h"
#include "perfdbg.h"

static void handle_mark(RecordedProcess *image, int mark, Address label_address) {
    if (mark == PERFDBG_MARK_SAMPLE) {
        char label[256];
        memory_read_string(&image->process->space->memory, label_address, label, sizeof label);
        recording_add_sample_point(image->recording, POINT_MANUAL, label);
    } else {
        recording_set_pause(image->recording, PAUSE_REQUESTED, mark == PERFDBG_MARK_PAUSE);
    }
}

/* Stops tracing if the stub needs a system call to read the thread pointer. */
static void forbid_syscalls(Probe *probe) {
    rings_forbid_syscalls(probe->rings);
    if (cpu_can_read_thread_pointer())
        return;
    probe_stop(probe);
    recorded_process_add_note(probe->image, NOTE_WARNING,
                              "calls were traced only until the program set a seccomp filter");
}

void probe_handle_notification(Probe *probe, RecordedThread *recorded_thread, NotifyKind kind,
                               const Registers *caller) {
    RecordedProcess *image = probe->image;
    /* A copied stack can be unwound only while its libraries are still loaded. */
    probe_drain_rings(probe);
    switch (kind) {
    case NOTIFY_LOADER:
        recorded_process_update_load_objects(image);
        break;
    case NOTIFY_SANDBOXED:
        if (probe->rings)
            forbid_syscalls(probe);
        break;
    case NOTIFY_MARK:
        handle_mark(image, (int)registers_get_argument(caller, 0),
                    registers_get_argument(caller, 1));
        break;
    case NOTIFY_SETRLIMIT:
    case NOTIFY_PRLIMIT:
    case NOTIFY_MLOCKALL:
        probe_handle_limit_change(recorded_thread, kind, caller);
        break;
    case NOTIFY_EXIT: /* handled only by data sources */
        break;
    }
    CALL_DATA_SOURCES(image->recording, handle_notification, recorded_thread, kind, caller);
}
