#include "collector/hooks/probe_events.h"

#include "collector/recording/data_source.h"
#include "collector/recording/process_stacks.h"

/* Building an event filter requires a pass over the live blocks, so it is skipped for pauses
 * shorter than FILTER_DELAY_NS. */
constexpr uint64_t FILTER_DELAY_NS = 50 * MILLISECOND;

void probe_dispatch_events(const Event *events, size_t event_count, void *data) {
    const Probe *probe = data;
    RecordedProcess *image = probe->image;
    for (size_t i = 0; i < event_count;) {
        const DataSource *source = image->recording->event_sources[events[i].kind];
        i += source ? source->handle_events(image, events + i, event_count - i) : 1;
    }
}

Registers probe_get_caller_registers(const StubCaller *caller) {
    return registers_create_from_caller(caller->pc, caller->sp, caller->callee_saved);
}

static uint32_t unwind_stack_copy(const StubCaller *caller, size_t size, void *data) {
    Probe *probe = data;
    Registers registers = probe_get_caller_registers(caller);
    g_auto(Stack) stack = {};
    /* The stub often copies the same stack again before its rules are published, so try the rule
     * table first. */
    uint32_t stack_id = rule_table_unwind_stack_copy(
        &probe->rule_table, probe->image->recording->interner, caller, size);
    if (stack_id)
        return stack_id;
    unwind_stack_from_caller(probe->image->process, &registers, caller + 1, size, &stack);
    rule_table_publish_rules(&probe->rule_table, probe->image, &stack);
    return process_stacks_intern_callers(probe->image, &stack);
}

void probe_drain_rings(Probe *probe) {
    if (!probe || !probe->rings)
        return;
    drain_rings(probe->rings, probe->image->recording->interner,
                (EventSink){probe_dispatch_events, unwind_stack_copy, probe});
    if (probe->pause_start_ns &&
        time_get_monotonic_ns() - probe->pause_start_ns > FILTER_DELAY_NS) {
        probe->pause_start_ns = 0;
        CALL_DATA_SOURCES(probe->image->recording, filter_paused_events, probe->image,
                          probe->rings->shared);
    }
}
