#include "symbols/dwarf/cfi.h"

#include <stdlib.h>
#include <string.h>

#include "symbols/code/epilogue.h"
#include "symbols/dwarf/cfi_row.h"
#include "symbols/elf/elf_file.h"

struct Cfi {
    Module *module;
    Dwarf_CFI *eh_frame;
    Dwarf_CFI *debug_frame;
    bool is_debug_frame_loaded;
    GHashTable *rules; /* address * 2 + is_return_address -> PackedRule.bits */
};

typedef union {
    UnwindRule rule;
    void *bits;
} PackedRule;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dwarf_Frame, free)

Cfi *cfi_new(Module *module) {
    Cfi *cfi = g_new0(Cfi, 1);
    cfi->module = module;
    cfi->eh_frame = dwarf_getcfi_elf(module_get_elf(module));
    cfi->rules = g_hash_table_new(nullptr, nullptr);
    return cfi;
}

void cfi_free(Cfi *cfi) {
    if (cfi->eh_frame)
        dwarf_cfi_end(cfi->eh_frame);
    g_hash_table_unref(cfi->rules);
    g_free(cfi);
}

const uint8_t *cfi_get_bytes_at(const Cfi *cfi, uint64_t address, size_t *available_bytes) {
    ElfBytes contents = elf_file_get_bytes_at(module_get_elf(cfi->module), address);
    *available_bytes = contents.size;
    return contents.bytes;
}

/* Does not open a separate debug file, because a thread of the target is blocked during the
 * lookup. */
static Dwarf_CFI *get_debug_frame(Cfi *cfi) {
    Elf *elf = module_get_elf(cfi->module);
    if (!cfi->is_debug_frame_loaded &&
        (elf_file_find_section(elf, ".debug_frame") || elf_file_find_section(elf, ".zdebug_frame")))
        cfi->debug_frame = dwarf_getcfi(module_get_dwarf(cfi->module));
    cfi->is_debug_frame_loaded = true;
    return cfi->debug_frame;
}

static Dwarf_Frame *find_row(Dwarf_CFI *table, uint64_t address) {
    Dwarf_Frame *row = nullptr;
    return table && dwarf_cfi_addrframe(table, address, &row) == 0 ? row : nullptr;
}

static UnwindRule find_rule(Cfi *cfi, uint64_t address, bool is_return_address) {
    if (cfi_row_is_signal_trampoline(cfi->module, address))
        return (UnwindRule){.kind = RULE_SIGNAL};
    g_autoptr(Dwarf_Frame) row = find_row(cfi->eh_frame, address - is_return_address);
    if (!row)
        row = find_row(get_debug_frame(cfi), address - is_return_address);
    if (row)
        return cfi_row_convert_to_rule(row, address);
    /* makecontext() and similar functions start a stack with a return address that no call
     * pushed. */
    if (is_return_address && !epilogue_is_after_call(cfi->module, address))
        return (UnwindRule){.kind = RULE_END, .is_heuristic = true};
    UnwindRule rule = epilogue_infer_rule(cfi->module, address);
    return rule.kind ? rule : CFI_FRAME_POINTER_RULE;
}

UnwindRule cfi_get_rule(Cfi *cfi, uint64_t address, bool is_return_address) {
    void *key = GSIZE_TO_POINTER(address * 2 + is_return_address);
    PackedRule packed_rule = {.bits = g_hash_table_lookup(cfi->rules, key)};
    if (!packed_rule.bits) {
        packed_rule.rule = find_rule(cfi, address, is_return_address);
        g_hash_table_insert(cfi->rules, key, packed_rule.bits);
    }
    return packed_rule.rule;
}

/* libdw's rows do not expose the personality routine, so has_personality() parses the FDE and its
 * CIE. Returns true if they cannot be found or parsed. */
static bool has_personality(const Cfi *cfi, uint64_t address) {
    Elf *elf = module_get_elf(cfi->module);
    Elf_Scn *section = elf_file_find_section(elf, ".eh_frame");
    const Elf64_Shdr *header = elf64_getshdr(section);
    Elf_Data *data = elf_getdata(section, nullptr);
    const unsigned char *elf_ident = (const unsigned char *)elf_getident(elf, nullptr);
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off offset = 0;
         data && dwarf_next_cfi(elf_ident, data, true, offset, &offset, &entry) == 0;) {
        int32_t range[2]; /* the pc-relative start address, and the length */
        if (dwarf_cfi_cie_p(&entry) || entry.fde.end - entry.fde.start < (long)sizeof range)
            continue;
        memcpy(range, entry.fde.start, sizeof range);
        uint64_t start = header->sh_addr + (entry.fde.start - (uint8_t *)data->d_buf) + range[0];
        if (address - start < (uint32_t)range[1])
            return dwarf_next_cfi(elf_ident, data, true, entry.fde.CIE_pointer, &offset, &entry) !=
                       0 ||
                   !dwarf_cfi_cie_p(&entry) || strcmp(entry.cie.augmentation, "zR") != 0;
    }
    return true;
}

bool cfi_get_frame_layout(Cfi *cfi, uint64_t return_address, FrameLayout *layout) {
    g_autoptr(Dwarf_Frame) row = find_row(cfi->eh_frame, return_address - 1);
    if (!row)
        return false;
    layout->rule = cfi_row_convert_to_rule(row, return_address);
    return cfi_row_get_saved_slots(row, layout->slots) &&
           (layout->rule.kind == RULE_SP || layout->rule.kind == RULE_BP) &&
           !has_personality(cfi, return_address - 1);
}
