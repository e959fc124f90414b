#include "collector/recorder/user_breakpoints.h"

#include "collector/hooks/hooks.h"
#include "collector/recording/control.h"
#include "collector/recording/trap_purpose.h"
#include "symbols/dwarf/lines.h"
#include "tracer/control/suspend.h"
#include "tracer/patch/breakpoint.h"

BreakpointSpec *breakpoint_spec_new(int breakpoint_id, const char *name, unsigned line) {
    return g_memdup2(&(BreakpointSpec){breakpoint_id, g_strdup(name), line,
                                       .addresses_by_module =
                                           g_hash_table_new_full(nullptr, nullptr, nullptr,
                                                                 (GDestroyNotify)g_array_unref)},
                     sizeof(BreakpointSpec));
}

void breakpoint_spec_free(BreakpointSpec *spec) {
    g_hash_table_unref(spec->addresses_by_module);
    g_free(spec->name);
    g_free(spec);
}

/* Returns the unbiased addresses of `spec` in `module`. `spec` caches and owns the result. */
static const GArray *resolve_spec(BreakpointSpec *spec, Module *module) {
    GArray *addresses = g_hash_table_lookup(spec->addresses_by_module, module);
    if (addresses)
        return addresses;
    addresses = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    if (spec->line)
        lines_find_line(module, spec->name, spec->line, addresses);
    else if (spec->id)
        lines_find_calls(module, spec->name, addresses);
    else
        lines_find_function(module, spec->name, addresses);
    spec->is_resolved |= addresses->len > 0;
    g_hash_table_insert(spec->addresses_by_module, module, addresses);
    return addresses;
}

static void add_addresses(BreakpointSpec *spec, const AddressSpace *space,
                          GHashTable *address_set) {
    FOR_EACH_LOAD_OBJECT(object, space->modules) {
        const GArray *addresses =
            object->is_overhead ? nullptr : resolve_spec(spec, object->module);
        for (guint i = 0; addresses && i < addresses->len; i++)
            g_hash_table_add(address_set, GSIZE_TO_POINTER(g_array_index(addresses, uint64_t, i) +
                                                           object->bias));
    }
}

GPtrArray *user_breakpoints_new(void) {
    return g_ptr_array_new_with_free_func((GDestroyNotify)breakpoint_spec_free);
}

/* Makes `address_set` the set of traps with `purpose` in `process`, and frees it. After a failure
 * it still inserts the remaining traps, and `error` describes the first failure. */
static bool set_traps(Process *process, unsigned purpose, GHashTable *address_set, GError **error) {
    g_autoptr(GHashTable) expected_addresses = address_set;
    g_autoptr(GArray) inserted_addresses = breakpoint_list_traps(process->space, purpose);
    for (guint i = 0; i < inserted_addresses->len; i++)
        if (!g_hash_table_contains(expected_addresses,
                                   GSIZE_TO_POINTER(g_array_index(inserted_addresses, Address, i))))
            breakpoint_remove_trap(process, g_array_index(inserted_addresses, Address, i), purpose);
    bool is_complete = true;
    g_autoptr(GList) addresses = g_hash_table_get_keys(expected_addresses);
    for (const GList *link = addresses; link; link = link->next)
        is_complete &= breakpoint_add_trap(process, GPOINTER_TO_SIZE(link->data), purpose,
                                           is_complete ? error : nullptr);
    return is_complete;
}

bool user_breakpoints_update_traps(Recorder *recorder, Process *process, GError **error) {
    BreakpointSpec *scope_spec = recorder->recording ? recorder->recording->scope_spec : nullptr;
    const AddressSpace *space = process->space;
    bool has_specs = scope_spec || recorder->user_breakpoints->len;
    if (recorder->is_detaching || process->has_ended || process->is_32_bit ||
        process_is_emulated(process) || (!has_specs && !breakpoint_is_any_inserted(space, true)))
        return true;
    GHashTable *user_addresses = g_hash_table_new(nullptr, nullptr),
               *scope_entry_addresses = g_hash_table_new(nullptr, nullptr),
               *loader_addresses = g_hash_table_new(nullptr, nullptr);
    FOR_EACH_POINTER (BreakpointSpec, spec, recorder->user_breakpoints) {
        add_addresses(spec, space, user_addresses);
    }
    if (scope_spec)
        add_addresses(scope_spec, space, scope_entry_addresses);
    else
        set_traps(process, TRAP_SCOPE_RETURN, g_hash_table_new(nullptr, nullptr), nullptr);
    FOR_EACH_LOAD_OBJECT(object, space->modules) {
        uint64_t loader_address =
            has_specs ? hooks_find_symbol(object->module, "_dl_debug_state") : 0;
        if (loader_address)
            g_hash_table_add(loader_addresses, GSIZE_TO_POINTER(loader_address + object->bias));
    }
    set_traps(process, TRAP_LOADER, loader_addresses, nullptr);
    bool is_inserted = set_traps(process, TRAP_USER_BREAKPOINT, user_addresses, error);
    is_inserted &=
        set_traps(process, TRAP_SCOPE_ENTRY, scope_entry_addresses, is_inserted ? error : nullptr);
    if (!is_inserted)
        g_prefix_error(error, "cannot insert the breakpoint in process %d: ", process->pid);
    return is_inserted;
}

bool user_breakpoints_update_all_traps(Recorder *recorder, GError **error) {
    FOR_EACH_POINTER (Process, process, recorder->tracer->processes) {
        if (process->is_reported && !user_breakpoints_update_traps(recorder, process, error))
            return false;
    }
    return true;
}

bool user_breakpoints_add_breakpoint(Recorder *recorder, int breakpoint_id, const char *name,
                                     unsigned line, bool *is_resolved, GError **error) {
    BreakpointSpec *spec = breakpoint_spec_new(breakpoint_id, name, line);
    g_ptr_array_add(recorder->user_breakpoints, spec);
    FOR_EACH_POINTER (Process, process, recorder->tracer->processes) {
        process_refresh_modules(process);
    }
    bool is_inserted = user_breakpoints_update_all_traps(recorder, error);
    *is_resolved = spec->is_resolved;
    if (!is_inserted)
        user_breakpoints_delete_breakpoint(recorder, breakpoint_id);
    return is_inserted;
}

void user_breakpoints_delete_breakpoint(Recorder *recorder, int breakpoint_id) {
    for (guint i = recorder->user_breakpoints->len; i-- > 0;)
        if (((const BreakpointSpec *)recorder->user_breakpoints->pdata[i])->id == breakpoint_id)
            g_ptr_array_remove_index(recorder->user_breakpoints, i);
    user_breakpoints_update_all_traps(recorder, nullptr);
}

void user_breakpoints_halt_target(Recorder *recorder) {
    bool was_halted = recorder->tracer->is_suspended;
    suspend_all_threads(recorder->tracer);
    if (!was_halted && recorder->recording && recorder->recording->settings.samples_at_stops)
        recording_add_sample_point(recorder->recording, POINT_STOP, "");
}

void user_breakpoints_handle_hit(Recorder *recorder, const Thread *thread) {
    Address address = thread->trap_address;
    FOR_EACH_POINTER (BreakpointSpec, spec, recorder->user_breakpoints) {
        g_autoptr(GHashTable) addresses = g_hash_table_new(nullptr, nullptr);
        add_addresses(spec, thread->process->space, addresses);
        if (!g_hash_table_contains(addresses, GSIZE_TO_POINTER(address)))
            continue;
        user_breakpoints_halt_target(recorder);
        send_queue_push_event(&recorder->send_queue, EVENT_BREAKPOINT, spec->id, thread->tid, "");
    }
}
