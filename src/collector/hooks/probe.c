#include "collector/hooks/probe.h"

void probe_set_paused(Probe *probe, bool is_paused) {
    if (!probe || !probe->rings)
        return;
    StubSharedMemory *shared = probe->rings->shared;
    shared->filters_frees = settings_get_heap_sample_bytes(&probe->image->recording->settings);
    shared->is_paused = is_paused;
    probe->pause_start_ns = is_paused && !shared->filters_frees ? time_get_monotonic_ns() : 0;
}

bool probe_is_visible_frame(const Probe *probe, const Frame *frame) {
    /* The pc is at the 2-byte gadget instruction, or just after it. */
    bool is_synthetic = probe && probe->synthetic_frame_layout.size &&
                        frame->pc - probe->synthetic_frame_layout.gadget_address <= 2;
    return !frame->is_overhead && !is_synthetic && frame->is_in_code;
}

bool probe_is_forwarding_frame(const Probe *probe, const Frame *frame) {
    for (guint i = 0; probe && i < probe->forwarding_ranges->len; i++)
        if (range_contains_address(g_array_index(probe->forwarding_ranges, Range, i),
                                   frame->pc - 1))
            return frame->is_return_address;
    return false;
}
