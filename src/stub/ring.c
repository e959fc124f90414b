#include "stub/ring.h"

constexpr int FUTEX_WAIT = 0;
constexpr int FUTEX_WAKE = 1;
constexpr int FUTEX_TID_MASK = 0x3fffffff;

/* A blocked thread checks every WAIT_TIMEOUT_NS whether the recorder has terminated. */
constexpr int WAIT_TIMEOUT_NS = 20000000;

/* The recorder is woken after WAKEUP_INTERVAL_BYTES, which a thread with a high event rate writes
 * in under a millisecond. Larger batches would delay the recorder's other work. */
constexpr int WAKEUP_INTERVAL_BYTES = 128 << 10;

void ring_wake_recorder(StubSharedMemory *shared_memory) {
    atomic_fetch_add(&shared_memory->wakeup_sequence, 1);
    if (!atomic_exchange(&shared_memory->is_recorder_awake, true) &&
        !shared_memory->syscalls_forbidden)
        intrinsic_invoke_syscall(STUB_SYSCALL_FUTEX, (uint64_t)&shared_memory->wakeup_sequence,
                                 FUTEX_WAKE, 1, 0);
}

/* Returns whether the recording is still active. Disables the stub if the recorder has
 * terminated. */
static bool check_recorder_liveness(const StubContext *context) {
    uint32_t generation = context->generation;
    if (!(context->shared_memory->recorder_futex & FUTEX_TID_MASK))
        atomic_compare_exchange_strong(&stub_state.generation, &generation, 0);
    return stub_state.generation == context->generation;
}

/* Blocks while `futex` equals `value`. Under seccomp it spins, since it cannot call FUTEX_WAIT. */
static bool wait_for_change(const StubContext *context, _Atomic uint32_t *futex, uint32_t value,
                            bool should_spin) {
    for (uint32_t spin_count = should_spin ? context->shared_memory->spin_count : 0;
         *futex == value;) {
        if (!check_recorder_liveness(context))
            return false;
        if (spin_count > 0 || context->shared_memory->syscalls_forbidden) {
            spin_count -= spin_count > 0;
            intrinsic_pause_spin_loop();
        } else {
            const int64_t timeout[2] = {0, WAIT_TIMEOUT_NS};
            intrinsic_invoke_syscall(STUB_SYSCALL_FUTEX, (uint64_t)futex, FUTEX_WAIT, value,
                                     (uint64_t)timeout);
        }
    }
    return check_recorder_liveness(context);
}

static uint64_t get_thread_key(void) {
    return 1 + (stub_state.can_read_thread_pointer ? intrinsic_read_thread_pointer()
                                                   : intrinsic_query_thread_pointer());
}

StubThread *ring_register_thread(const StubContext *context) {
    uint64_t key = get_thread_key();
    StubSharedMemory *shared_memory = context->shared_memory;
    unsigned bucket_index = stub_get_bucket_index(key);
    for (;;) {
        uint32_t sequence = shared_memory->registration_sequence,
                 index = shared_memory->buckets[bucket_index];
        for (unsigned remaining_steps = STUB_MAX_THREADS; index && remaining_steps;
             remaining_steps--) {
            StubThread *thread = &shared_memory->threads[index % STUB_MAX_THREADS];
            if (thread->key == key)
                return thread;
            index = thread->next_index;
        }
        if (shared_memory->is_thread_table_full) {
            shared_memory->lost_event_count++;
            return nullptr;
        }
        /* If another thread occupies the slot, its registration ends the wait, and the loop
         * retries. */
        atomic_compare_exchange_strong(
            &shared_memory->pending_registrations[bucket_index % STUB_REGISTRATION_SLOT_COUNT],
            &(uint64_t){0}, key);
        ring_wake_recorder(shared_memory);
        if (!wait_for_change(context, &shared_memory->registration_sequence, sequence, true))
            return nullptr;
    }
}

bool ring_send_request(const StubContext *context, StubRequest request, const StubCall *call) {
    StubThread *thread = context->thread;
    if (call) {
        call_save_caller(call, &thread->caller);
        thread->arguments[0] = call->arguments[0];
        thread->arguments[1] = call->arguments[1];
        thread->arguments[2] = call->arguments[2];
    }
    thread->request = request;
    ring_wake_recorder(context->shared_memory);
    /* A full ring means that the recorder needs CPU time, which spinning would consume. */
    return wait_for_change(context, &thread->request, request, request != STUB_REQUEST_RING_SPACE);
}

/* No event is dropped: a full ring blocks the thread. That is rare, because the recorder is woken
 * after at most a quarter of the ring is written, and because a half-full ring grows while
 * `ring_may_grow` is set. */
bool ring_wait_for_space(const StubContext *context, uint32_t size) {
    StubThread *thread = context->thread;
    while (check_recorder_liveness(context)) {
        StubSpan ring = thread->ring;
        uint64_t capacity = ring.extent + 1, head = thread->head, tail = thread->tail;
        uint64_t bytes_to_end = capacity - (head & (capacity - 1));
        uint64_t used_bytes = head - tail + size + (size > bytes_to_end ? bytes_to_end : 0);
        if (used_bytes > capacity || (used_bytes > capacity / 2 && thread->ring_may_grow)) {
            ring_send_request(context, STUB_REQUEST_RING_SPACE, nullptr);
        } else if (size > bytes_to_end) {
            *(uint8_t *)context_resolve_offset(context, ring.offset + capacity - bytes_to_end) =
                STUB_WRAP;
            thread->head = head + bytes_to_end;
        } else {
            uint64_t batch_bytes =
                capacity / 4 < WAKEUP_INTERVAL_BYTES ? capacity / 4 : WAKEUP_INTERVAL_BYTES;
            if (used_bytes > batch_bytes)
                ring_wake_recorder(context->shared_memory);
            uint64_t free_bytes = capacity - used_bytes < bytes_to_end - size
                                      ? capacity - used_bytes
                                      : bytes_to_end - size;
            thread->head_limit =
                head + size + (free_bytes < batch_bytes ? free_bytes : batch_bytes);
            return true;
        }
    }
    return false;
}

void ring_send_event(const StubContext *context, const StubCall *call, EventCode event_code,
                     uint64_t address, uint64_t size) {
    if (!context_acquire_guard(context, call))
        return;
    uint32_t event_bytes = stub_event_get_size(event_code & 0xf, 0);
    StubEvent *event = ring_reserve_event(context, event_bytes);
    if (LIKELY(event)) {
        event->header = (StubEventHeader){.code = event_code};
        event->address = address;
        if (event_bytes == sizeof *event)
            event->size = size;
        ring_publish_event(context, event, event_bytes);
    }
    context_release_guard(context);
}
