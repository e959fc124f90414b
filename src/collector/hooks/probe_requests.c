#include "collector/hooks/probe_requests.h"

#include "arch/x86_64/cpu.h"
#include "collector/hooks/probe_events.h"
#include "collector/hooks/probe_notify.h"
#include "collector/recording/process_stacks.h"
#include "tracer/control/suspend.h"
#include "tracer/proc/activity.h"

/* The time to busy-poll after a request. Requests arrive in bursts when the target executes new
 * code, and a sleep and wakeup takes longer than BUSY_POLL_NS. */
constexpr uint64_t BUSY_POLL_NS = 150 * MICROSECOND;

/* The maximum time for which serving requests delays the rest of the event loop. */
constexpr uint64_t MAX_SERVICE_NS = MILLISECOND;

/* Under seccomp the stub cannot call FUTEX_WAKE, so the recorder polls every
 * SECCOMP_POLL_INTERVAL_NS. */
constexpr uint64_t SECCOMP_POLL_INTERVAL_NS = 500 * MICROSECOND;

static bool may_be_in_stub(Thread *thread) {
    activity_update(thread);
    const LoadObject *object =
        module_map_find_object(thread->process->space->modules, thread->activity.pc);
    return thread->activity.kind != ACTIVITY_BLOCKED || (object && object->is_overhead);
}

/* Returns the thread whose thread pointer at its last stop matches `thread_key`, or else the only
 * thread of the process, or else null. */
static RecordedThread *find_thread_by_cached_registers(const Probe *probe, uint64_t thread_key) {
    RecordedThread *last_thread = nullptr;
    unsigned thread_count = 0;
    FOR_EACH_RECORDED_THREAD(recorded_thread, probe->image) {
        if (recorded_thread->thread->phase == THREAD_REMOVED)
            continue;
        if (registers_get_thread_pointer(&recorded_thread->thread->registers) + 1 == thread_key)
            return recorded_thread;
        last_thread = recorded_thread;
        thread_count++;
    }
    return thread_count == 1 ? last_thread : nullptr;
}

/* The thread pointer can be read only in a ptrace stop, so each thread that may be in the stub is
 * suspended, unless the cached registers match `thread_key`. */
static RecordedThread *find_thread_by_key(const Probe *probe, uint64_t thread_key) {
    RecordedThread *matching_thread = find_thread_by_cached_registers(probe, thread_key);
    g_autoptr(GPtrArray) candidates = g_ptr_array_new_with_free_func((GDestroyNotify)thread_unref);
    FOR_EACH_RECORDED_THREAD(recorded_thread, probe->image) {
        if (!matching_thread && thread_is_live(recorded_thread->thread) &&
            may_be_in_stub(recorded_thread->thread))
            g_ptr_array_add(candidates, thread_ref(recorded_thread->thread));
    }
    FOR_EACH_POINTER (Thread, thread, candidates) {
        if (suspend_thread(thread) &&
            registers_get_thread_pointer(&thread->registers) + 1 == thread_key)
            matching_thread = thread->user_data;
        suspend_resume_thread(thread);
    }
    return matching_thread;
}

static void register_thread(Probe *probe, uint64_t thread_key) {
    if (rings_find_ring(probe->rings, thread_key))
        return;
    RecordedThread *recorded_thread = find_thread_by_key(probe, thread_key);
    if (recorded_thread && recorded_thread->ring)
        rings_set_thread_key(probe->rings, recorded_thread->ring, thread_key);
    else if (recorded_thread &&
             !(recorded_thread->ring = rings_add_ring(probe->rings, thread_key, recorded_thread)))
        probe->rings->shared->is_thread_table_full = probe->was_thread_table_full = true;
}

static void register_pending_threads(Probe *probe) {
    StubSharedMemory *shared = probe->rings->shared;
    bool has_registrations = false;
    for (size_t i = 0; i < STUB_REGISTRATION_SLOT_COUNT; i++) {
        uint64_t thread_key = shared->pending_registrations[i];
        if (!thread_key)
            continue;
        register_thread(probe, thread_key);
        shared->pending_registrations[i] = 0;
        has_registrations = true;
    }
    if (has_registrations) {
        shared->registration_sequence++;
        wakeup_thread_wake_futex(&shared->registration_sequence);
    }
}

/* Returns the response to a STUB_REQUEST_UNWIND or STUB_REQUEST_FIND_FRAME. */
static uint32_t handle_stack_request(Probe *probe, Ring *ring, StubRequest request) {
    Registers caller = probe_get_caller_registers(&ring->thread->caller);
    g_auto(Stack) stack = {};
    unwind_stack_from_caller(probe->image->process, &caller, nullptr, 0, &stack);
    rule_table_publish_rules(&probe->rule_table, probe->image, &stack);
    rule_table_publish_stack_bounds(&probe->rule_table, ring, &stack);
    if (request == STUB_REQUEST_FIND_FRAME) {
        for (size_t i = 0; i < stack.frame_count; i++)
            if (stack.frames[i].sp == ring->thread->requested_frame_sp)
                return stack.frames[i].pc == probe->synthetic_frame_layout.gadget_address;
        return stack.is_truncated;
    }
    probe_drain_rings(probe);
    if (ring->thread->has_frame_overflow || stack.frame_count + 1 >= ring_get_frame_capacity(ring))
        rings_grow_frame_buffer(probe->rings, ring);
    ring->thread->has_frame_overflow = false;
    /* With a larger ring, the stub could have sent a copy of the stack without blocking. */
    uint64_t stack_bytes = ring->thread->stack_high - registers_get_sp(&caller);
    if (stack_bytes >= ring->events.bytes / 4 && stack_bytes <= STUB_MAX_STACK_COPY_BYTES)
        rings_grow_event_buffer(probe->rings, ring);
    return process_stacks_intern_callers(probe->image, &stack);
}

static void handle_request(Probe *probe, Ring *ring, StubRequest request) {
    StubThread *thread = ring->thread;
    Registers caller = probe_get_caller_registers(&thread->caller);
    for (unsigned i = 0; i < G_N_ELEMENTS(thread->arguments); i++)
        registers_set_argument(&caller, i, thread->arguments[i]);
    switch (request) {
    case STUB_REQUEST_UNWIND:
    case STUB_REQUEST_FIND_FRAME:
        thread->response = handle_stack_request(probe, ring, request);
        break;
    case STUB_REQUEST_NOTIFY:
        probe_handle_notification(probe, ring->owner, thread->hook.detail, &caller);
        break;
    case STUB_REQUEST_RING_SPACE:
        probe_drain_rings(probe);
        break;
    case STUB_REQUEST_NONE:
        break;
    }
    if (request == STUB_REQUEST_RING_SPACE && thread->ring_may_grow && ring->tail == thread->head) {
        rings_grow_event_buffer(probe->rings, ring);
        rings_allocate_stack_cache(probe->rings, ring);
    }
    thread->request = STUB_REQUEST_NONE;
    wakeup_thread_wake_futex(&thread->request);
}

/* Returns whether any request was of a kind that is often followed immediately by another. */
static bool serve_pending_requests(Probe *probe) {
    const GPtrArray *rings = probe->rings->active_rings;
    bool expects_more_requests = false;
    probe->handled_wakeup_sequence = probe->rings->shared->wakeup_sequence;
    register_pending_threads(probe);
    FOR_EACH_POINTER (Ring, ring, rings) {
        StubRequest request = ring->thread->request;
        if (request)
            handle_request(probe, ring, request);
        expects_more_requests |= request && request != STUB_REQUEST_RING_SPACE;
    }
    probe_drain_rings(probe);
    return expects_more_requests;
}

void probe_serve_requests(Probe *probe) {
    if (!probe || !probe->rings ||
        probe->rings->shared->wakeup_sequence == probe->handled_wakeup_sequence)
        return;
    StubSharedMemory *shared = probe->rings->shared;

    uint64_t start_ns = time_get_monotonic_ns();
    uint64_t deadline_ns = start_ns + MAX_SERVICE_NS, poll_end_ns = start_ns;
    do {
        if (shared->wakeup_sequence != probe->handled_wakeup_sequence &&
            serve_pending_requests(probe) && shared->spin_count)
            poll_end_ns = time_get_monotonic_ns() + BUSY_POLL_NS;
        cpu_pause_spin_loop();
    } while (time_get_monotonic_ns() < MIN(poll_end_ns, deadline_ns) &&
             !probe->image->process->tracer->events.length);
}

uint64_t probe_get_poll_timeout(const Probe *probe) {
    if (!probe || !probe->rings)
        return UINT64_MAX;
    StubSharedMemory *shared = probe->rings->shared;
    shared->is_recorder_awake = false;
    return shared->wakeup_sequence != probe->handled_wakeup_sequence ? 0
           : shared->syscalls_forbidden                              ? SECCOMP_POLL_INTERVAL_NS
                                                                     : UINT64_MAX;
}

void probe_remove_thread(Probe *probe, RecordedThread *recorded_thread) {
    if (probe && recorded_thread->ring) {
        probe_drain_rings(probe);
        rings_remove_ring(probe->rings, g_steal_pointer(&recorded_thread->ring));
    }
}
