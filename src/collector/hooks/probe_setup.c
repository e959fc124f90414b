#include "collector/hooks/probe_setup.h"

#include <elf.h>
#include <inttypes.h>

#include "arch/x86_64/collector/return_gadget.h"
#include "base/procfs.h"
#include "collector/hooks/hooks.h"
#include "collector/hooks/traps.h"
#include "collector/recording/data_source.h"
#include "tracer/control/suspend.h"
#include "tracer/patch/breakpoint.h"
#include "tracer/patch/seccomp.h"

/* About 50 µs. The recorder usually responds in less time than a futex sleep and wakeup take. */
constexpr int RESPONSE_SPIN_COUNT = 2500;

static bool has_hook_in_groups(const RecordedProcess *image, unsigned group_mask) {
    FOR_EACH_LOAD_OBJECT(object, image->process->space->modules) {
        const GArray *found_hooks =
            object->is_overhead ? nullptr
                                : hooks_find_module_hooks(image->recording->hooks, object->module);
        for (guint i = 0; found_hooks && i < found_hooks->len; i++)
            if (group_mask >> g_array_index(found_hooks, FoundHook, i).group & 1)
                return true;
    }
    return false;
}

static bool needs_probe(const RecordedProcess *image) {
    const Process *process = image->process;
    if (process->is_32_bit || process->shares_memory || process->space->user_data ||
        process_is_emulated(process))
        return false;
    unsigned group_mask = 1 << GROUP_MARK | 1 << GROUP_ALLOCATOR | 1 << GROUP_LIBC_TRACED;
    if (hooks_has_source_rows(image->recording->hooks))
        group_mask |= 1 << GROUP_LOADER;
    return has_hook_in_groups(image, group_mask);
}

static bool can_fall_back_to_traps(const Probe *probe) {
    const Recording *recording = probe->image->recording;
    return recording->settings.breakpoint_mode == BREAKPOINTS_AUTO && recording->host.is_launched;
}

/* Searches for a return gadget unless `probe` has one. Returns false if there is none. */
static bool ensure_return_gadget(Probe *probe) {
    Process *process = probe->image->process;
    return probe->synthetic_frame_layout.size ||
           return_gadget_find_layout(
               process->space->modules,
               procfs_read_auxv_entry(process_get_live_tid(process), AT_ENTRY),
               &probe->synthetic_frame_layout);
}

/* Excludes `address` from hooking, and records a warning with `reason`. */
static void skip_hook(Probe *probe, Address address, const char *name, const char *reason) {
    g_autofree char *message = g_strdup_printf("calls of %s are not traced: %s", name, reason);
    g_hash_table_add(probe->skipped_addresses, GSIZE_TO_POINTER(address));
    if (!process_is_exiting(probe->image->process))
        recorded_process_add_note(probe->image, NOTE_WARNING, message);
}

/* Leaves `spec->kind` BREAKPOINT_REMOVED if there is nothing to insert. */
static bool make_hook_spec(Probe *probe, const FoundHook *found_hook, Address bias, HookSpec *spec,
                           GError **error) {
    const Process *process = probe->image->process;
    *spec = (HookSpec){found_hook->address + bias, found_hook->size, .tag = found_hook->hook.tag};
    const Breakpoint *breakpoint = address_space_find_breakpoint(process->space, spec->address);
    if ((probe->uses_traps && found_hook->group == GROUP_GUARD) ||
        g_hash_table_contains(probe->skipped_addresses, GSIZE_TO_POINTER(spec->address)))
        return true;
    if (found_hook->hook.may_unwind && !ensure_return_gadget(probe)) {
        skip_hook(probe, spec->address, found_hook->name,
                  "no return gadget was found, so an exception could not unwind through the hook");
        return true;
    }
    if (found_hook->hook.forwards_to_malloc && !probe->uses_traps)
        g_array_append_vals(probe->forwarding_ranges,
                            &(Range){spec->address, spec->address + found_hook->size}, 1);
    probe->has_allocator |= found_hook->group == GROUP_ALLOCATOR;
    if (breakpoint && breakpoint->hook_kind && breakpoint->tag == spec->tag &&
        !breakpoint->trampoline.thunk == probe->uses_traps)
        return true;
    g_autoptr(GError) jump_error = nullptr;
    bool can_jump = !probe->uses_traps && breakpoint_check_jump(process, spec, &jump_error);
    if (can_jump || probe->uses_traps || can_fall_back_to_traps(probe))
        spec->kind = can_jump ? BREAKPOINT_JUMP : BREAKPOINT_TRAP;
    else if (error && (found_hook->group == GROUP_ALLOCATOR || found_hook->group == GROUP_DELETE))
        return FAIL(error,
                    "cannot insert a jump at %s: %s; use `--breakpoints trap`, which is slower",
                    found_hook->name, jump_error->message);
    else
        skip_hook(probe, spec->address, found_hook->name, jump_error->message);
    return true;
}

/* Returns the HookSpecs to insert. Fails if an allocator function cannot be hooked, unless `error`
 * is null, in which case that function is skipped. */
static GArray *make_hook_specs(Probe *probe, GError **error) {
    RecordedProcess *image = probe->image;
    g_autoptr(GArray) specs = g_array_new(FALSE, FALSE, sizeof(HookSpec));
    g_array_set_size(probe->forwarding_ranges, 0);
    FOR_EACH_LOAD_OBJECT(object, image->process->space->modules) {
        const GArray *found_hooks =
            object->is_overhead ? nullptr
                                : hooks_find_module_hooks(image->recording->hooks, object->module);
        for (guint i = 0; found_hooks && i < found_hooks->len; i++) {
            HookSpec spec;
            if (!make_hook_spec(probe, &g_array_index(found_hooks, FoundHook, i), object->bias,
                                &spec, error))
                return nullptr;
            if (spec.kind)
                g_array_append_val(specs, spec);
        }
    }
    return g_steal_pointer(&specs);
}

/* Precondition: the address space is suspended. */
static bool insert_hooks(Probe *probe, GArray *specs, GError **error) {
    Process *process = probe->image->process;
    for (guint i = 0; i < specs->len && !probe->uses_traps; i++) {
        HookSpec *spec = &g_array_index(specs, HookSpec, i);
        spec->handler = install_get_entry_point(&probe->stub, (Hook){.tag = spec->tag});
    }
    if (probe->uses_traps && !traps_insert_return_breakpoint(process, error))
        return false;
    if (!probe->uses_traps && probe->synthetic_frame_layout.size)
        install_set_return_gadget(process, &probe->stub, &probe->synthetic_frame_layout);
    return breakpoint_insert_hooks(process, (HookSpec *)specs->data, specs->len, error);
}

static bool connect_stub(Probe *probe, GError **error) {
    const Recording *recording = probe->image->recording;
    if (!install_stub(probe->image->process, &probe->stub, error))
        return false;
    StubSharedMemory *shared = probe->stub.shared;
    probe->rings = rings_new(shared, probe->stub.shared_bytes);
    rule_table_init(&probe->rule_table, probe->rings);
    shared->spin_count = g_get_num_processors() > 1 ? RESPONSE_SPIN_COUNT : 0;
    shared->truncation_location = recording->interner->truncated_location_id;
    CALL_DATA_SOURCES(recording, configure_stub, probe->image, shared);
    probe_set_paused(probe, recording->pause_reasons);
    probe->wakeup_thread = wakeup_thread_start(shared, recording->host.wakeup_fd, error);
    return probe->wakeup_thread != nullptr;
}

/* Precondition: the address space is suspended. The caller computes `specs` beforehand to keep the
 * suspension short. They are replaced if the probe falls back to traps. */
static bool enable_hooks(Probe *probe, GArray **specs, GError **error) {
    Process *process = probe->image->process;
    g_autoptr(GError) stub_error = nullptr;
    if (!probe->uses_traps &&
        !(seccomp_check_filters(process, &stub_error) && connect_stub(probe, &stub_error))) {
        if (!can_fall_back_to_traps(probe) || probe->rings)
            return FAIL(error, "%s; use `--breakpoints trap`, which is slower",
                        stub_error->message);
        probe->uses_traps = true;
        g_array_unref(*specs);
        *specs = make_hook_specs(probe, nullptr);
        g_assert(*specs);
    }
    return insert_hooks(probe, *specs, error) &&
           (probe->uses_traps || install_enable_stub(process, &probe->stub) ||
            FAIL(error, "cannot write the stub's state at %#" PRIx64, probe->stub.state_address));
}

static void report_heap_untraced(RecordedProcess *image) {
    if (image->recording->settings.is_heap_enabled)
        recorded_process_add_note(
            image, NOTE_HEAP_UNTRACED,
            image->process->is_32_bit ? "the target is a 32-bit program"
            : process_is_emulated(image->process)
                ? "the target runs under valgrind"
                : "the target has no allocator function with a known name, as in Go or a stripped "
                  "static program; specify one with `--allocator`");
    if (image->probe)
        image->probe->has_reported_heap_untraced = true;
}

static bool create_probe(RecordedProcess *image, GError **error) {
    Process *process = image->process;
    const CollectorSettings *settings = &image->recording->settings;
    Probe *probe = image->probe = process->space->user_data = g_new(Probe, 1);
    *probe = (Probe){image, settings->breakpoint_mode == BREAKPOINTS_TRAP,
                     .forwarding_ranges = g_array_new(FALSE, FALSE, sizeof(Range)),
                     .skipped_addresses = g_hash_table_new(nullptr, nullptr)};
    CALL_DATA_SOURCES(image->recording, start_probe, image);
    /* The jumps that a killed recorder did not remove may be for a different set of hooks. */
    if (!process->is_forked && breakpoint_is_any_inserted(process->space, false)) {
        suspend_address_space(process, SUSPEND_IF_RESTARTABLE);
        breakpoint_remove_hooks(process);
        suspend_resume_address_space(process);
    }
    g_autoptr(GArray) specs = make_hook_specs(probe, error);
    if (!specs)
        return false;
    suspend_address_space(process,
                          probe->uses_traps ? SUSPEND_IF_RESTARTABLE : SUSPEND_AT_LEAST_ONE);
    bool is_enabled = enable_hooks(probe, &specs, error);
    if (!is_enabled)
        probe_stop(probe);
    suspend_resume_address_space(process);
    return is_enabled;
}

bool probe_start(RecordedProcess *image, GError **error) {
    Process *process = image->process;
    if (!needs_probe(image)) {
        if (!process->shares_memory && !process_is_exiting(process))
            report_heap_untraced(image);
        return true;
    }
    if (!create_probe(image, error)) {
        image->probe->is_stopped = image->probe->has_reported_heap_untraced = true;
        g_prefix_error(error, "cannot trace calls in process %d: ", process->pid);
        if (process_is_exiting(process))
            g_clear_error(error);
        return !*error;
    }
    image->probe->module_change_count = process->space->modules->change_count;
    recorded_process_add_note(image, NOTE_BREAKPOINTS, image->probe->uses_traps ? "trap" : "jump");
    image->probe->is_waiting_for_libraries =
        !image->probe->has_allocator && image->is_recorded_from_start &&
        (has_hook_in_groups(image, 1 << GROUP_LOADER) ||
         procfs_read_auxv_entry(process_get_live_tid(process), AT_BASE));
    if (!image->probe->has_allocator && !image->probe->is_waiting_for_libraries)
        report_heap_untraced(image);
    return true;
}

void probe_update_hooks(RecordedProcess *image) {
    Probe *probe = image->probe;
    Process *process = image->process;
    const ModuleMap *modules = process->space->modules;
    g_autoptr(GError) error = nullptr;
    if (!probe && needs_probe(image) && !probe_start(image, &error))
        recorded_process_add_note(image, NOTE_WARNING, error->message);
    if (!probe || probe->is_stopped || probe->module_change_count == modules->change_count)
        return;
    probe->module_change_count = modules->change_count;
    probe->is_waiting_for_libraries = false;
    if (probe->rings)
        rule_table_invalidate_stale_rules(&probe->rule_table, image);
    g_autoptr(GArray) specs = make_hook_specs(probe, nullptr);
    if (!specs || !specs->len)
        return;
    suspend_address_space(process,
                          probe->uses_traps ? SUSPEND_IF_RESTARTABLE : SUSPEND_AT_LEAST_ONE);
    if (!(probe->uses_traps || seccomp_check_filters(process, &error)) ||
        !insert_hooks(probe, specs, &error))
        for (guint i = 0; i < specs->len && !process->has_ended; i++)
            skip_hook(probe, g_array_index(specs, HookSpec, i).address, "a new library",
                      error->message);
    suspend_resume_address_space(process);
}

void probe_stop(Probe *probe) {
    if (!probe || probe->is_stopped)
        return;
    Process *process = probe->image->process;
    probe->is_stopped = true;
    if (process->has_ended)
        return;
    suspend_address_space(process, SUSPEND_IF_RESTARTABLE);
    if (probe->stub.state_address)
        install_disable_stub(process, &probe->stub);
    breakpoint_remove_hooks(process);
    traps_remove_return_breakpoint(process);
    suspend_resume_address_space(process);
}

static const char *describe_lost_events(const Probe *probe) {
    if (probe->rings->corruption_count)
        return "the program overwrote perfdbg's shared memory";
    if (probe->was_thread_table_full)
        return "perfdbg's shared memory had no capacity for more threads";
    return "a signal handler made traced calls during another traced call";
}

void probe_free(Probe *probe) {
    if (!probe)
        return;
    RecordedProcess *image = probe->image;
    if (!probe->has_allocator && !probe->has_reported_heap_untraced &&
        !probe->is_waiting_for_libraries)
        report_heap_untraced(image);
    if (probe->wakeup_thread)
        wakeup_thread_stop(probe->wakeup_thread);
    if (probe->rings) {
        uint64_t lost_count =
            probe->rings->shared->lost_event_count + probe->rings->corruption_count;
        if (lost_count)
            RECORD(image->recording, RECORD_NOTE,
                   .note = {image->id, NOTE_LOST_EVENTS, lost_count, describe_lost_events(probe)});
        image->recording->counters.lost_event_count += lost_count;
        rings_free(probe->rings);
    }
    install_release_mapping(&probe->stub);
    image->process->space->user_data = image->probe = nullptr;
    g_array_unref(probe->forwarding_ranges);
    g_hash_table_unref(probe->skipped_addresses);
    g_free(probe);
}
