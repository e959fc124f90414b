#include "analysis/load/stack_order.h"

#include "analysis/model/catalog.h"

/* Returns the new id of each stack. A parent's id is less than its children's, so two passes
 * suffice. The first stores each subtree's size in `sizes_or_next_ids`; the second assigns the ids,
 * and replaces each size by the next unassigned id in that subtree. */
static uint32_t *compute_preorder_ids(const Profile *profile) {
    uint32_t stack_count = profile->stacks.pair_count;
    g_autofree uint32_t *sizes_or_next_ids = g_new0(uint32_t, stack_count + 1);
    for (uint32_t stack_id = stack_count; stack_id > 0; stack_id--)
        sizes_or_next_ids[profile_get_stack_parent(profile, stack_id)] +=
            ++sizes_or_next_ids[stack_id];
    uint32_t *new_ids = g_new0(uint32_t, stack_count + 1);
    sizes_or_next_ids[0] = 1;
    for (uint32_t stack_id = 1; stack_id <= stack_count; stack_id++) {
        uint32_t *next_id = &sizes_or_next_ids[profile_get_stack_parent(profile, stack_id)];
        new_ids[stack_id] = *next_id;
        *next_id += sizes_or_next_ids[stack_id];
        sizes_or_next_ids[stack_id] = new_ids[stack_id] + 1;
    }
    return new_ids;
}

static void renumber_stacks(Profile *profile) {
    PairSet *stacks = &profile->stacks;
    g_autofree uint32_t *new_ids = compute_preorder_ids(profile);
    g_autofree Pair *old_pairs = stacks->pairs;
    g_autoptr(GArray) old_traces = g_array_set_size(profile->stack_traces, stacks->pair_count + 1);
    pair_set_drop_index(stacks);
    stacks->capacity = stacks->pair_count + 1;
    stacks->pairs = g_new0(Pair, stacks->capacity);
    profile->stack_traces =
        g_array_set_size(g_array_new(false, true, sizeof(uint32_t)), stacks->pair_count + 1);
    for (uint32_t stack_id = 1; stack_id <= stacks->pair_count; stack_id++) {
        stacks->pairs[new_ids[stack_id]] =
            (Pair){new_ids[old_pairs[stack_id].first], old_pairs[stack_id].second};
        g_array_index(profile->stack_traces, uint32_t, new_ids[stack_id]) =
            g_array_index(old_traces, uint32_t, stack_id);
    }
    profile->empty_stack_id = new_ids[profile->empty_stack_id];
    profile->catalog->resolved_stack_count = 0;
}

static void renumber_traces(Profile *profile) {
    g_autofree uint32_t *new_ids = g_new0(uint32_t, profile_get_trace_count(profile));
    for (uint32_t stack_id = 1, trace_count = 0; stack_id <= profile->stacks.pair_count;
         stack_id++) {
        uint32_t *trace_id = &g_array_index(profile->stack_traces, uint32_t, stack_id);
        if (*trace_id == 0)
            continue;
        new_ids[*trace_id] = ++trace_count;
        *trace_id = trace_count;
        g_array_index(profile->trace_stacks, uint32_t, trace_count) = stack_id;
    }
    FOR_EACH (Site, site, profile->sites)
        site->trace_id = new_ids[site->trace_id];
    FOR_EACH (ClockEvent, event, profile->clock_samples)
        event->trace_id = new_ids[event->trace_id];
    FOR_EACH (WaitEvent, wait, profile->waits)
        wait->trace_id = new_ids[wait->trace_id];
    FOR_EACH (HolderEvent, holder, profile->holders)
        holder->trace_id = new_ids[holder->trace_id];
    FOR_EACH (DeadlockEvent, edge, profile->deadlocks)
        edge->trace_id = new_ids[edge->trace_id];
}

void stack_order_restore(Profile *profile) {
    renumber_stacks(profile);
    renumber_traces(profile);
}
