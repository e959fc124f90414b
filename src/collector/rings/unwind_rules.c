#include "collector/rings/unwind_rules.h"

#include <string.h>

#include "base/procfs.h"
#include "collector/recording/process_stacks.h"

constexpr int INITIAL_TABLE_BYTES = 64 << 10;

/* The limit on the readable range that is published for a fiber or signal stack. */
constexpr int MAX_ALTERNATE_STACK_BYTES = 1 << 26;

static StubSpan convert_extent_to_span(Extent extent) {
    return (StubSpan){extent.offset, extent.bytes - sizeof(StubRule)};
}

static StubRule *find_slot(const RuleTable *table, Extent extent, uint64_t key) {
    return stub_find_rule_slot(rings_resolve_offset(table->rings, extent.offset),
                               convert_extent_to_span(extent).extent, key);
}

/* The old extent is never freed, because a thread in the stub may still be reading it. */
static bool resize_table(RuleTable *table, size_t bytes) {
    Extent extent = rings_allocate_extent(table->rings, bytes);
    if (!extent.bytes)
        return false;
    memset(rings_resolve_offset(table->rings, extent.offset), 0, bytes);
    const StubRule *old_entries = rings_resolve_offset(table->rings, table->extent.offset);
    for (size_t i = 0; i < table->extent.bytes / sizeof *old_entries; i++)
        if (old_entries[i].key)
            memcpy(find_slot(table, extent, old_entries[i].key), &old_entries[i],
                   sizeof *old_entries);
    table->extent = extent;
    table->rings->shared->rules = convert_extent_to_span(extent);
    return true;
}

void rule_table_init(RuleTable *table, Rings *rings) {
    *table = (RuleTable){rings};
    rings->shared->code_epoch = 1;
    resize_table(table, INITIAL_TABLE_BYTES);
}

/* Writes the value in one atomic store, because the stub may read `slot` concurrently. */
static void store_value(StubRule *slot, StubRule entry) {
    atomic_store((_Atomic uint64_t *)&slot->stack_high, entry.stack_high);
}

static void insert_entry(RuleTable *table, uint64_t key, StubRule entry) {
    /* With a load factor of at most 1/3, most lookups examine one slot. */
    if (3 * (size_t)table->entry_count * sizeof entry > table->extent.bytes &&
        !resize_table(table, 4 * (size_t)table->extent.bytes))
        return;
    StubRule *slot = find_slot(table, table->extent, key);
    table->entry_count += slot->key != key;
    store_value(slot, entry);
    slot->key = key;
}

static UnwindRule make_stub_rule(RecordedProcess *image, const Frame *frame) {
    uint32_t location_id = process_stacks_intern_caller_frame(image, frame);
    UnwindRule rule = frame->rule;
    if (location_id > RULE_MAX_TAG)
        return (UnwindRule){.kind = RULE_COMPLEX};
    if (rule.kind == RULE_UNKNOWN && !location_id)
        return (UnwindRule){.kind = RULE_END,
                            .tag = image->recording->interner->truncated_location_id};
    /* A heuristic rule with offset 0 makes the stub record this frame and then truncate the stack.
     */
    if (rule.kind == RULE_UNKNOWN)
        rule = (UnwindRule){.kind = RULE_SP, .is_heuristic = true};
    rule.tag = location_id;
    return rule;
}

/* Sets the bounds of `stub_thread` to a range that contains `sp` and ends at `stack_high`. Returns
 * false, changing nothing, if that range is too large or not readable. */
static bool extend_thread_stack_bounds(StubThread *stub_thread, pid_t tid, Address sp,
                                       Address stack_high) {
    constexpr int MIN_GROWTH_BYTES = 16 << 10;
    constexpr int MAX_STACK_BYTES = 1 << 30;
    Address verified_low =
        stack_high == stub_thread->stack_high ? stub_thread->stack_low : stack_high;
    if (sp >= stack_high || stack_high - sp > MAX_STACK_BYTES ||
        !memory_is_readable(tid, (Range){sp, verified_low}))
        return false;
    Address extended_low = page_align_down(sp - MIN(sp, MAX(MIN_GROWTH_BYTES, stack_high - sp)));
    stub_thread->stack_low =
        memory_is_readable(tid, (Range){extended_low, sp}) ? extended_low : page_align_down(sp);
    if (stack_high != stub_thread->stack_high)
        stub_thread->frame_count = stub_thread->cache_epoch = 0;
    stub_thread->stack_high = stack_high;
    return true;
}

/* Returns whether `sp` is on the stack of the thread of `ring`, and extends the published bounds to
 * include it. That stack ends at the thread control block or, for the main thread, at the
 * `startstack` of /proc/PID/stat. */
static bool ensure_thread_stack_bounds(const Ring *ring, Address sp) {
    StubThread *stub_thread = ring->thread;
    const Thread *thread = ((const RecordedThread *)ring->owner)->thread;
    bool is_main_thread = thread->tid == thread->process->pid;
    ProcStat stat;
    return range_contains_address((Range){stub_thread->stack_low, stub_thread->stack_high}, sp) ||
           (is_main_thread && procfs_read_thread_stat(thread->tid, &stat) &&
            extend_thread_stack_bounds(stub_thread, thread->tid, sp,
                                       page_align_up(stat.fields[STAT_STACK_START] + 1))) ||
           ((!is_main_thread || thread->process->is_forked) &&
            extend_thread_stack_bounds(stub_thread, thread->tid, sp, ring->thread_key - 1));
}

/* Precondition: the frames from `first_frame` to `last_frame` are on one contiguous stack. */
static void publish_segment_bounds(RuleTable *table, Ring *ring, const Frame *first_frame,
                                   const Frame *last_frame) {
    if (ensure_thread_stack_bounds(ring, first_frame->sp))
        return;
    /* On a fiber or signal stack, only the range that this unwind has read is known to be mapped.
     */
    Address stack_high = page_align_up(
        last_frame->sp + (last_frame->rule.kind == RULE_SIGNAL ? SIGNAL_FRAME_PC + 8 : 0));
    uint64_t key = page_align_down(first_frame->sp) | STUB_KEY_STACK;
    stack_high = MAX(stack_high, page_align_up(first_frame->sp + 1));
    if (stack_high - first_frame->sp < MAX_ALTERNATE_STACK_BYTES &&
        memory_is_readable(((const RecordedThread *)ring->owner)->thread->tid,
                           (Range){first_frame->sp, stack_high}))
        insert_entry(table, key, (StubRule){.stack_high = stack_high});
}

void rule_table_publish_rules(RuleTable *table, RecordedProcess *image, const Stack *stack) {
    for (const Frame *frame = stack->frames; frame < stack->frames + stack->frame_count; frame++) {
        uint64_t key = frame->pc | (frame->is_return_address ? 0 : STUB_KEY_INTERRUPTED);
        const StubRule *slot = find_slot(table, table->extent, key);
        if (frame->pc && frame->pc < STUB_KEY_STACK && (slot->key != key || !slot->rule.kind))
            insert_entry(table, key, (StubRule){.rule = make_stub_rule(image, frame)});
    }
}

void rule_table_publish_stack_bounds(RuleTable *table, Ring *ring, const Stack *stack) {
    const Frame *first_frame = stack->frames, *frames_end = stack->frames + stack->frame_count;
    for (const Frame *frame = first_frame; frame < frames_end; frame++) {
        if (frame + 1 == frames_end || frame->rule.kind == RULE_SIGNAL) {
            publish_segment_bounds(table, ring, first_frame, frame);
            first_frame = frame + 1;
        }
    }
}

uint32_t rule_table_unwind_stack_copy(const RuleTable *table, StackInterner *interner,
                                      const StubCaller *caller, size_t size) {
    uint32_t location_ids[256], stack_id = 0;
    FrameRegisters registers = {caller->pc, caller->sp,
                                caller->callee_saved[CALLEE_SAVED_FRAME_POINTER]};
    MemoryWindow stack_copy;
    memory_window_init_from_copy(&stack_copy, registers.sp, caller + 1, size);
    for (size_t frame_count = 0; frame_count < G_N_ELEMENTS(location_ids);) {
        const StubRule *entry = find_slot(table, table->extent, registers.pc);
        UnwindRule rule = entry->rule;
        if (entry->key != registers.pc || rule.tag > interner->location_count)
            return 0;
        location_ids[frame_count] = rule.tag;
        frame_count += rule.tag != 0;
        while (rule.kind == RULE_END && frame_count > 0)
            stack_id = stack_interner_push_frame(interner, stack_id, location_ids[--frame_count]);
        Address previous_sp = registers.sp;
        if ((rule.kind != RULE_SP && rule.kind != RULE_BP) ||
            !unwind_rule_step_frame(rule, &registers, &(CallerSlots){}, memory_window_read_word,
                                    &stack_copy) ||
            registers.sp <= previous_sp)
            break;
    }
    return stack_id;
}

void rule_table_invalidate_stale_rules(RuleTable *table, const RecordedProcess *image) {
    StubRule *entries = rings_resolve_offset(table->rings, table->extent.offset);
    for (size_t i = 0; i < table->extent.bytes / sizeof *entries; i++) {
        uint64_t key = entries[i].key;
        if (key && !(key & STUB_KEY_STACK) &&
            (!module_map_find_object(image->process->space->modules, key & ~STUB_KEY_INTERRUPTED) ||
             entries[i].rule.tag == image->recording->interner->truncated_location_id))
            store_value(&entries[i], (StubRule){});
    }
    table->rings->shared->code_epoch++;
}
