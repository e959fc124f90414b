/* A walk first finds how many outer frames of the thread's last stack are unchanged. Those loads
 * are independent of each other, so the processor overlaps them. It then unwinds from the innermost
 * frame until it reaches an unchanged one. If a rule is missing or unsupported, the recorder
 * unwinds the stack instead and publishes the rules. */
#include "stub/walk.h"

#include "stub/frames.h"
#include "stub/remote_unwind.h"
#include "stub/ring.h"

/* A frame that a signal interrupted may have already popped its bp, which is then stored below its
 * sp. */
constexpr int READABLE_BYTES_BELOW_SP = 64;

/* The addresses at which a whole word can be read. */
typedef struct {
    uint64_t start_address, size;
} ReadableRange;

typedef struct {
    Frame *cached_frames;   /* outermost first */
    Frame *new_frames;      /* innermost first; also the end of the storage for cached frames */
    StackWord *extra_words; /* also the end of the storage for new frames */
    uint64_t base_address;
    Frame *valid_end; /* one past the innermost cached frame that may still be valid */
    Frame *new_end;   /* one past the last new frame */

    FrameRegisters registers;
    uint64_t pc_address; /* the stack address from which `registers.pc` was read */
    uint64_t key;        /* of the next frame's rule */
    ReadableRange readable_range;
    bool is_on_thread_stack; /* every word read so far is on the thread's own stack */
    bool is_truncated;
} Walk;

typedef uint64_t __attribute__((aligned(1))) UnalignedWord;

/* Precondition: `address` is in a ReadableRange. */
INLINE uint64_t load_word(uint64_t address) {
    return *(const UnalignedWord *)address; // NOLINT(clang-analyzer-core.NullDereference)
}

INLINE bool read_word(void *context, uint64_t address, uint64_t *word) {
    const ReadableRange *readable_range = context;
    if (UNLIKELY(address - readable_range->start_address >= readable_range->size))
        return false;
    *word = load_word(address);
    return true;
}

INLINE StubRule find_rule(const StubContext *context, uint64_t key) {
    StubSpan rules = atomic_load_explicit(&context->shared_memory->rules, memory_order_acquire);
    const StubRule *entry =
        stub_find_rule_slot(context_resolve_offset(context, rules.offset), rules.extent, key);
    return (StubRule){.stack_high = LOAD_RELAXED(entry->key) == key ? entry->stack_high : 0};
}

INLINE bool is_on_thread_stack(const StubThread *thread, uint64_t sp, uint64_t stack_high) {
    return LIKELY(sp >= thread->stack_low && sp < stack_high - 8 && stack_high);
}

static ReadableRange get_readable_range(const StubContext *context, uint64_t sp) {
    uint64_t stack_high = context->thread->stack_high, page = sp & -(uint64_t)STUB_PAGE_BYTES;
    if (!is_on_thread_stack(context->thread, sp, stack_high))
        stack_high = find_rule(context, page | STUB_KEY_STACK).stack_high;
    uint64_t start_address =
        sp - page < READABLE_BYTES_BELOW_SP ? page : sp - READABLE_BYTES_BELOW_SP;
    return (ReadableRange){start_address,
                           stack_high >= start_address + 8 ? stack_high - 7 - start_address : 0};
}

[[gnu::noinline]] static const StackWord *find_changed_word_checked(const Walk *walk,
                                                                    const StackWord *word,
                                                                    const StackWord *end,
                                                                    size_t stride) {
    ReadableRange readable_range = walk->readable_range;
    for (uint64_t current_value;
         word < end &&
         read_word(&readable_range, walk->base_address + word->offset, &current_value) &&
         current_value == word->value;)
        word += stride;
    return word;
}

/* Compares the StackWords from `word` to `end`, in steps of `stride`, with the stack. Returns the
 * first that has changed, or `end`. `is_in_bounds` omits the bounds checks. */
INLINE const StackWord *find_changed_word(const Walk *walk, const StackWord *word,
                                          const StackWord *end, size_t stride, bool is_in_bounds) {
#define GET_DIFFERENCE(index) \
    (load_word(walk->base_address + word[(index) * stride].offset) ^ word[(index) * stride].value)
    if (UNLIKELY(!is_in_bounds))
        return find_changed_word_checked(walk, word, end, stride);
    while (word + 4 * stride <= end &&
           !(GET_DIFFERENCE(0) | GET_DIFFERENCE(1) | GET_DIFFERENCE(2) | GET_DIFFERENCE(3)))
        word += 4 * stride;
    while (word < end && !GET_DIFFERENCE(0))
        word += stride;
    return word;
}

/* Returns one past the innermost cached frame whose callers are all unchanged. */
INLINE Frame *find_valid_frames_end(const Walk *walk, uint32_t frame_count, bool is_in_bounds) {
    Frame *end = (Frame *)find_changed_word(walk, &walk->cached_frames->pc,
                                            &walk->cached_frames[frame_count].pc,
                                            sizeof(Frame) / sizeof(StackWord), is_in_bounds);
    uint32_t extra_word_count = end > walk->cached_frames ? end[-1].extra_word_count : 0;
    if (LIKELY(!extra_word_count))
        return end;
    extra_word_count =
        extra_word_count <= frame_count * EXTRA_WORDS_PER_FRAME ? extra_word_count : 0;
    size_t unchanged_count =
        (size_t)(find_changed_word(walk, walk->extra_words, walk->extra_words + extra_word_count, 1,
                                   is_in_bounds) -
                 walk->extra_words);
    while (end > walk->cached_frames && end[-1].extra_word_count > unchanged_count)
        end--;
    return end;
}

INLINE int64_t get_innermost_offset(const Walk *walk, const Frame *end) {
    return end > walk->cached_frames ? end[-1].pc.offset : INT64_MAX;
}

typedef enum { WALK_CONTINUE, WALK_DONE, WALK_FAILED } WalkStatus;

/* Unwinds RULE_SP and RULE_BP frames. Returns WALK_CONTINUE at any other frame, which is then the
 * last new frame, for unwind_special_frame(). */
INLINE WalkStatus unwind_simple_frames(const StubContext *context, Walk *walk) {
    StubSpan rules = atomic_load_explicit(&context->shared_memory->rules, memory_order_acquire);
    char *const rule_table = context_resolve_offset(context, rules.offset);
    const uint64_t readable_end = walk->readable_range.start_address + walk->readable_range.size;
    uint64_t sp = walk->registers.sp, bp = walk->registers.bp, pc = walk->registers.pc,
             key = walk->key;
    int64_t pc_offset = (int64_t)(walk->pc_address - walk->base_address);
    Frame *valid_end = walk->valid_end, *new_end = walk->new_end;
    int64_t cached_offset = get_innermost_offset(walk, valid_end);
    WalkStatus status = WALK_CONTINUE;
    for (;; key = pc) {
        if (pc_offset >= cached_offset) {
            while (get_innermost_offset(walk, valid_end) < pc_offset)
                valid_end--;
            cached_offset = get_innermost_offset(walk, valid_end);
            if (LIKELY(cached_offset == pc_offset && valid_end > walk->cached_frames &&
                       valid_end[-1].pc.value == pc &&
                       (!valid_end[-1].dependencies ||
                        (valid_end[-1].dependencies == DEPENDS_ON_BP && valid_end[-1].bp == bp)))) {
                status = WALK_DONE;
                break;
            }
        }
        if (UNLIKELY((StackWord *)(new_end + 1) >= walk->extra_words)) {
            context->thread->has_frame_overflow = true;
            return WALK_FAILED;
        }
        const StubRule *entry = stub_find_rule_slot(rule_table, rules.extent, key);
        if (UNLIKELY(LOAD_RELAXED(entry->key) != key))
            return WALK_FAILED;
        const StubRule stored_entry = {.stack_high = entry->stack_high};
        *new_end++ = (Frame){{pc_offset, pc}, bp, {stored_entry.rule}};
        uint64_t caller_sp =
            (stored_entry.rule.kind == RULE_SP ? sp : bp) + (int64_t)stored_entry.rule.offset;
        uint64_t saved_bp_address = caller_sp - 8UL * stored_entry.rule.bp_slot;
        if (UNLIKELY((unsigned)stored_entry.rule.kind - RULE_SP > RULE_BP - RULE_SP ||
                     caller_sp >= readable_end || caller_sp < sp + 8 || saved_bp_address < sp ||
                     !load_word(caller_sp - 8)))
            break;
        uint64_t caller_bp = load_word(saved_bp_address);
        bp = stored_entry.rule.bp_slot ? caller_bp : bp;
        sp = caller_sp;
        pc = load_word(caller_sp - 8);
        pc_offset = (int64_t)(caller_sp - 8 - walk->base_address);
    }
    walk->registers = (FrameRegisters){pc, sp, bp};
    walk->valid_end = valid_end;
    walk->new_end = new_end;
    return status;
}

[[gnu::noinline]] static WalkStatus unwind_special_frame(const StubContext *context, Walk *walk) {
    UnwindRule rule = walk->new_end[-1].rule;
    CallerSlots slots;
    bool is_supported = rule.kind >= RULE_SP && rule.kind <= RULE_SIGNAL;
    if (!is_supported ||
        !unwind_rule_step_frame(rule, &walk->registers, &slots, read_word, &walk->readable_range) ||
        !walk->registers.pc) {
        walk->valid_end = walk->cached_frames;
        walk->is_truncated =
            is_supported && walk->registers.pc && !(rule.kind == RULE_BP && !walk->registers.bp);
        bool is_outermost =
            is_supported && (rule.is_heuristic || !walk->registers.pc) && walk->readable_range.size;
        return rule.kind == RULE_END || is_outermost ? WALK_DONE : WALK_FAILED;
    }
    walk->pc_address = slots.pc_address;
    walk->key = walk->registers.pc;
    /* Cached frames do not record a stored sp, so none can match after a frame that has one. */
    if (slots.sp_address)
        walk->valid_end = walk->cached_frames;
    if (rule.kind == RULE_SIGNAL) {
        /* A signal frame's rule does not use bp, so the `bp` member passes sp to
         * cache_extra_words(). */
        walk->new_end[-1].bp = walk->registers.sp;
        walk->key |= STUB_KEY_INTERRUPTED;
        walk->is_on_thread_stack = false;
        walk->readable_range = get_readable_range(context, walk->registers.sp);
    }
    return walk->registers.sp >= walk->readable_range.start_address ? WALK_CONTINUE : WALK_FAILED;
}

/* Records the words other than the return address that unwinding `new_frame` has read. Returns the
 * frame's dependencies. */
[[gnu::noinline]] static uint32_t cache_extra_words(const Walk *walk, const Frame *new_frame,
                                                    Frame *caller, uint32_t *extra_word_count) {
    UnwindRule rule = new_frame->rule;
    uint64_t caller_pc_address = walk->base_address + caller->pc.offset;
    uint64_t sp = rule.kind == RULE_SIGNAL ? caller_pc_address - SIGNAL_FRAME_PC
                                           : caller_pc_address + 8 - rule.offset;
    CallerSlots slots = unwind_rule_get_caller_slots(rule, sp, new_frame->bp);
    if (slots.sp_address) {
        uint64_t stored_sp = rule.kind == RULE_SIGNAL ? new_frame->bp : caller_pc_address + 8;
        walk->extra_words[(*extra_word_count)++] =
            (StackWord){(int64_t)(slots.sp_address - walk->base_address), stored_sp};
        caller->dependencies |= DEPENDS_ON_SP;
    }
    if ((caller->dependencies & DEPENDS_ON_BP) && slots.bp_address)
        walk->extra_words[(*extra_word_count)++] =
            (StackWord){(int64_t)(slots.bp_address - walk->base_address), caller->bp};
    return slots.bp_address ? 0 : caller->dependencies & DEPENDS_ON_BP;
}

/* Appends the new frames to the valid cached frames, and writes their location ids to
 * `locations`. */
INLINE void cache_new_frames(const Walk *walk, uint32_t *locations, bool is_simple_only) {
    Frame *frame = walk->valid_end;
    uint32_t extra_word_count = frame > walk->cached_frames ? frame[-1].extra_word_count : 0,
             dependencies = frame > walk->cached_frames ? frame[-1].dependencies : 0;
    if (UNLIKELY(extra_word_count > (size_t)(frame - walk->cached_frames) * EXTRA_WORDS_PER_FRAME))
        extra_word_count = 0;
    for (const Frame *new_frame = walk->new_end; new_frame-- > walk->new_frames; frame++) {
        UnwindRule rule = new_frame->rule;
        if (!is_simple_only && rule.kind > RULE_BP && frame > walk->cached_frames) {
            uint32_t updated_count = extra_word_count;
            dependencies = cache_extra_words(walk, new_frame, frame - 1, &updated_count);
            extra_word_count = updated_count;
        } else if ((dependencies &= DEPENDS_ON_BP) && rule.bp_slot) {
            walk->extra_words[extra_word_count++] =
                (StackWord){frame[-1].pc.offset + 8 - 8L * rule.bp_slot, frame[-1].bp};
            dependencies = 0;
        }
        dependencies |= unwind_rule_uses_bp(rule);
        *frame = (Frame){new_frame->pc, new_frame->bp, .extra_word_count = extra_word_count,
                         .dependencies = dependencies};
        *locations++ = rule.tag;
    }
}

/* Returns false, and sends nothing, if the walk fails. `is_simple_only` removes the code for
 * special frames and for other stacks, so that the compiler can keep `walk` in registers. */
INLINE bool try_send_event(const StubContext *context, const StubCall *call, EventCode event_code,
                           uint64_t address, uint64_t size, bool is_simple_only) {
    StubThread *thread = context->thread;
    StubSpan frames = LOAD_RELAXED(thread->frames);
    uint32_t epoch = LOAD_RELAXED(context->shared_memory->code_epoch),
             frame_count = thread->frame_count;
    uint64_t stack_high = thread->stack_high;
    Walk walk;
    walk.cached_frames = context_resolve_offset(context, frames.offset);
    walk.new_end = walk.new_frames = walk.cached_frames + frames.extent;
    walk.extra_words = frames_get_extra_words(walk.cached_frames, frames);
    walk.base_address = frames_get_base_address(stack_high);
    walk.registers = call_get_caller_frame(call);
    walk.pc_address = walk.registers.sp - 8;
    walk.key = walk.registers.pc;
    walk.is_on_thread_stack = is_on_thread_stack(thread, walk.registers.sp, stack_high);

    if (is_simple_only && UNLIKELY(!walk.is_on_thread_stack || !thread->frames_on_thread_stack))
        return false;
    walk.readable_range =
        is_simple_only || walk.is_on_thread_stack
            ? (ReadableRange){walk.registers.sp, stack_high - 7 - walk.registers.sp}
            : get_readable_range(context, walk.registers.sp);
    walk.is_truncated = false;
    walk.valid_end = find_valid_frames_end(
        &walk, thread->frames_epoch == epoch && frame_count <= frames.extent ? frame_count : 0,
        is_simple_only || (walk.is_on_thread_stack & thread->frames_on_thread_stack));

    WalkStatus status;
    while ((status = unwind_simple_frames(context, &walk)) == WALK_CONTINUE && !is_simple_only &&
           (status = unwind_special_frame(context, &walk)) == WALK_CONTINUE)
        continue;
    if (UNLIKELY(status != WALK_DONE))
        return false;
    uint32_t cached_count = (uint32_t)(walk.valid_end - walk.cached_frames),
             new_count = (uint32_t)(walk.new_end - walk.new_frames);
    if (UNLIKELY(cached_count + new_count >= frames.extent)) {
        thread->has_frame_overflow = true;
        return false;
    }
    uint32_t event_bytes =
        stub_event_get_size(STUB_FIRST_SIZED_KIND, new_count + walk.is_truncated);
    StubEvent *event = ring_reserve_event(context, event_bytes);
    if (UNLIKELY(!event))
        return true;
    event->header.code = (uint16_t)(event_code | STUB_EVENT_CODE(0, STACK_WALKED, 0));
    event->header.payload_words = (uint16_t)(new_count + walk.is_truncated);
    event->header.stack_reference = cached_count;
    event->address = address;
    event->size = size;
    if (UNLIKELY(walk.is_truncated))
        stub_event_get_locations(event)[0] = context->shared_memory->truncation_location;
    cache_new_frames(&walk, stub_event_get_locations(event) + walk.is_truncated, is_simple_only);
    /* No stack word records why a truncated walk ended, so its frames cannot be validated later. */
    thread->frame_count = walk.is_truncated ? 0 : cached_count + new_count;
    thread->frames_epoch = epoch;
    thread->frames_on_thread_stack = walk.is_on_thread_stack;
    ring_publish_event(context, event, event_bytes);
    return true;
}

/* Each fallback is a tail call, so that the previous attempt's large frame has been released. */
[[gnu::noinline]] static void send_event_with_general_walk(const StubContext *context,
                                                           const StubCall *call,
                                                           EventCode event_code, uint64_t address,
                                                           uint64_t size) {
    if (try_send_event(context, call, event_code, address, size, false))
        context_release_guard(context);
    else
        remote_unwind_send_event(context, call, event_code, address, size);
}

void walk_send_event(const StubContext *context, const StubCall *call, EventCode event_code,
                     uint64_t address, uint64_t size) {
    if (LIKELY(try_send_event(context, call, event_code, address, size, true)))
        context_release_guard(context);
    else
        send_event_with_general_walk(context, call, event_code, address, size);
}

bool walk_find_frame(const StubContext *context, const StubCall *call, uint64_t sp, uint64_t pc) {
    FrameRegisters registers = call_get_caller_frame(call);
    ReadableRange readable_range = get_readable_range(context, registers.sp);
    for (CallerSlots slots; registers.sp < sp;) {
        UnwindRule rule = find_rule(context, registers.pc).rule;
        if (UNLIKELY(
                rule.kind < RULE_SP || rule.kind > RULE_BP_INDIRECT ||
                !unwind_rule_step_frame(rule, &registers, &slots, read_word, &readable_range))) {
            context->thread->requested_frame_sp = sp;
            return ring_send_request(context, STUB_REQUEST_FIND_FRAME, call) &&
                   context->thread->response;
        }
    }
    return registers.sp == sp && registers.pc == pc;
}
