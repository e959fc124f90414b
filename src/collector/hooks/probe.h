/* The hooks of one address space, and the transport of their events to the recording. A probe is
 * the `user_data` of its AddressSpace. In this header and the probe_*.h headers, `probe` may be
 * null unless stated otherwise. */
#pragma once

#include "collector/hooks/install.h"
#include "collector/recording/recorded_process.h"
#include "collector/rings/unwind_rules.h"
#include "collector/rings/wakeup_thread.h"

struct Probe {
    RecordedProcess *image;
    bool uses_traps; /* there is no stub, and the recorder handles the hooks at trap breakpoints */
    bool is_stopped;
    bool has_allocator;
    bool has_reported_heap_untraced; /* NOTE_HEAP_UNTRACED, or an error that implies it */
    bool is_waiting_for_libraries; /* no library is loaded yet, so one may still define an allocator
                                    */
    SyntheticFrameLayout synthetic_frame_layout; /* `size` is 0 until a return gadget is found */
    unsigned module_change_count;  /* ModuleMap.change_count at the last update of the hooks */
    GArray *forwarding_ranges;     /* the Range of each function with Hook.forwards_to_malloc */
    GHashTable *skipped_addresses; /* the set of addresses that cannot be hooked */

    InstalledStub stub;
    Rings *rings;
    RuleTable rule_table;
    WakeupThread *wakeup_thread;
    uint32_t handled_wakeup_sequence; /* StubSharedMemory.wakeup_sequence when requests were last
                                         served */
    bool was_thread_table_full;       /* a ring could not be allocated for some thread */
    uint64_t pause_start_ns;          /* 0 while recording, and once frees are filtered */
};

void probe_set_paused(Probe *probe, bool is_paused);

/* Returns false if `frame` exists only because of perfdbg, or if its pc is not in code. */
bool probe_is_visible_frame(const Probe *probe, const Frame *frame);

/* Returns whether `frame` is in an allocator whose call is counted by the hook on malloc. */
bool probe_is_forwarding_frame(const Probe *probe, const Frame *frame);
