#include "symbols/code/plt.h"

#include <string.h>

#include "symbols/elf/elf_symbols.h"

/* An entry has 8 or 16 bytes, and not every linker records the size. */
constexpr int MIN_ENTRY_SIZE = 8;
constexpr int JUMP_SIZE = 6;

/* Returns the address of the GOT slot if `code` is `[endbr64] [bnd] jmp *slot(%rip)`; otherwise
 * 0. */
static uint64_t decode_got_slot(const uint8_t *code, size_t size, uint64_t address) {
    size_t offset = memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0;
    offset += code[offset] == 0xf2;
    if (offset + JUMP_SIZE > size || code[offset] != 0xff || code[offset + 1] != 0x25)
        return 0;
    int32_t displacement;
    memcpy(&displacement, code + offset + 2, sizeof displacement);
    return address + offset + JUMP_SIZE + displacement;
}

/* Returns a map from each GOT slot's address to the address of its PLT entry. */
static GHashTable *find_entries(Elf *elf) {
    static const char *const section_names[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
    GHashTable *entries_by_slot = g_hash_table_new(nullptr, nullptr);
    for (size_t i = 0; i < G_N_ELEMENTS(section_names); i++) {
        const Elf64_Shdr *header = elf64_getshdr(elf_file_find_section(elf, section_names[i]));
        ElfBytes code = elf_file_get_section_bytes(elf, section_names[i]);
        for (size_t offset = 0; offset + MIN_ENTRY_SIZE <= code.size; offset += MIN_ENTRY_SIZE) {
            uint64_t address = header->sh_addr + offset;
            uint64_t slot_address =
                decode_got_slot(code.bytes + offset, code.size - offset, address);
            if (slot_address)
                g_hash_table_insert(entries_by_slot, GSIZE_TO_POINTER(slot_address),
                                    GSIZE_TO_POINTER(address));
        }
    }
    return entries_by_slot;
}

GArray *plt_read_entries(Elf *elf) {
    GArray *plt_entries = g_array_new(false, false, sizeof(PltEntry));
    g_autoptr(GHashTable) entries_by_slot = find_entries(elf);
    ElfSymbols dynamic_symbols = elf_symbols_open(elf, SHT_DYNSYM);
    for (Elf_Scn *section = nullptr; (section = elf_nextscn(elf, section));) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        Elf_Data *data =
            header && header->sh_type == SHT_RELA ? elf_getdata(section, nullptr) : nullptr;
        GElf_Rela relocation;
        for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
            unsigned relocation_type = ELF64_R_TYPE(relocation.r_info);
            if (relocation_type == R_X86_64_RELATIVE)
                continue;
            PltEntry entry = {
                .address = GPOINTER_TO_SIZE(
                    g_hash_table_lookup(entries_by_slot, GSIZE_TO_POINTER(relocation.r_offset))),
                .name = elf_symbols_get_name(&dynamic_symbols, ELF64_R_SYM(relocation.r_info)),
                .resolver = relocation_type == R_X86_64_IRELATIVE ? relocation.r_addend : 0,
            };
            if (entry.address)
                g_array_append_val(plt_entries, entry);
        }
    }
    return plt_entries;
}
