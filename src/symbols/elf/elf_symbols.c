#include "symbols/elf/elf_symbols.h"

static Elf_Scn *find_section_by_type(Elf *elf, Elf64_Word type) {
    for (Elf_Scn *section = nullptr; (section = elf_nextscn(elf, section));) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        if (header && header->sh_type == type)
            return section;
    }
    return nullptr;
}

ElfSymbols elf_symbols_open(Elf *elf, Elf64_Word type) {
    Elf_Scn *section = find_section_by_type(elf, type);
    const Elf_Data *symbols = elf_getdata(section, nullptr);
    if (!symbols || !symbols->d_buf)
        return (ElfSymbols){};
    const Elf_Data *string_table =
        elf_getdata(elf_getscn(elf, elf64_getshdr(section)->sh_link), nullptr);
    if (!string_table || !string_table->d_buf || !string_table->d_size ||
        ((const char *)string_table->d_buf)[string_table->d_size - 1])
        return (ElfSymbols){};

    ElfSymbols table = {symbols->d_buf, symbols->d_size / sizeof(Elf64_Sym), string_table->d_buf,
                        string_table->d_size};
    const Elf_Data *versions = elf_getdata(find_section_by_type(elf, SHT_GNU_versym), nullptr);
    if (type == SHT_DYNSYM && versions &&
        versions->d_size == table.symbol_count * sizeof(Elf64_Versym))
        table.versions = versions->d_buf;
    return table;
}
