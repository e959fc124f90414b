#include "arch/x86_64/collector/return_gadget.h"

#include <gelf.h>
#include <string.h>

#include "symbols/code/epilogue.h"

/* Returns whether the CFI at the unbiased `address` can describe a synthetic frame. `layout` may be
 * modified even if it cannot. */
static bool get_gadget_layout(const LoadObject *object, uint64_t address,
                              SyntheticFrameLayout *layout) {
    FrameLayout cfi_layout;
    if (!cfi_get_frame_layout(object->cfi, address, &cfi_layout) ||
        !cfi_layout.slots[CALLEE_SAVED_SCRATCH] || epilogue_is_after_call(object->module, address))
        return false;
    UnwindRule rule = cfi_layout.rule;
    bool uses_bp = rule.kind == RULE_BP && rule.offset == 16 &&
                   cfi_layout.slots[CALLEE_SAVED_FRAME_POINTER] == 2;
    if (!uses_bp && (rule.kind != RULE_SP || rule.offset < SYNTHETIC_FRAME_MIN_BYTES ||
                     rule.offset > SYNTHETIC_FRAME_MAX_BYTES || rule.offset % 16 != 0))
        return false;
    *layout = (SyntheticFrameLayout){address + object->bias,
                                     uses_bp ? SYNTHETIC_FRAME_MIN_BYTES : rule.offset,
                                     .uses_bp = uses_bp};
    for (unsigned i = 0; i < CALLEE_SAVED_COUNT; i++) {
        if (cfi_layout.slots[i] > SYNTHETIC_FRAME_MAX_SLOT)
            return false;
        layout->slots[i] = (uint8_t)cfi_layout.slots[i];
    }
    return true;
}

/* Searches for `call *%rbx` if `is_call`, and otherwise for `jmp *%rbx`. */
static bool find_gadget_in_segment(const LoadObject *object, uint64_t segment_address, bool is_call,
                                   SyntheticFrameLayout *layout) {
    const uint8_t instruction[] = {0xff, is_call ? 0xd3 : 0xe3};
    size_t segment_size = 0;
    const uint8_t *segment_code = cfi_get_bytes_at(object->cfi, segment_address, &segment_size);
    for (const uint8_t *match = segment_code;
         match && (match = memmem(match, segment_size - (size_t)(match - segment_code), instruction,
                                  sizeof instruction));
         match++)
        if (get_gadget_layout(object, segment_address + (uint64_t)(match - segment_code), layout)) {
            layout->is_call_gadget = is_call;
            return true;
        }
    return false;
}

/* Prefers a jump, because a call leaves an unmatched entry in the CPU's return address predictor.
 */
static bool find_gadget_in_object(const LoadObject *object, SyntheticFrameLayout *layout) {
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(module_get_elf(object->module), i, &segment); i++)
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) &&
            (find_gadget_in_segment(object, segment.p_vaddr, false, layout) ||
             find_gadget_in_segment(object, segment.p_vaddr, true, layout)))
            return true;
    return false;
}

bool return_gadget_find_layout(const ModuleMap *modules, Address program_entry,
                               SyntheticFrameLayout *layout) {
    SyntheticFrameLayout found_layout;
    const LoadObject *program = module_map_find_object(modules, program_entry);
    bool is_found = false;
    FOR_EACH_LOAD_OBJECT(object, modules) {
        is_found = is_found || (load_object_is_permanent(object) &&
                                find_gadget_in_object(object, &found_layout));
    }
    is_found = is_found || (program && find_gadget_in_object(program, &found_layout));
    if (is_found)
        *layout = found_layout;
    return is_found;
}
