#include "symbols/code/function_bounds.h"

#include <dwarf.h>
#include <string.h>

#include "symbols/elf/elf_file.h"
#include "symbols/elf/symtab.h"

/* The .eh_frame_hdr version and encodings that every linker writes. The table is parsed without
 * libdw, which does not expose the bounds of an FDE. */
static const uint8_t standard_header_prefix[] = {
    1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4, DW_EH_PE_datarel | DW_EH_PE_sdata4};
constexpr int HEADER_SIZE = 12;

typedef struct {
    int32_t start; /* both fields are relative to the header's address */
    int32_t fde_offset;
} SearchTableRow;

typedef struct {
    uint32_t length;
    uint32_t cie_pointer;
    int32_t start; /* relative to the address of `start` */
    uint32_t size;
} FdeHeader;

static uint64_t find_eh_frame_hdr(Elf *elf) {
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_GNU_EH_FRAME)
            return segment.p_vaddr;
    return 0;
}

static bool read_bytes_at(Elf *elf, uint64_t address, void *value, size_t size) {
    ElfBytes contents = elf_file_get_bytes_at(elf, address);
    if (contents.size < size)
        return false;
    memcpy(value, contents.bytes, size);
    return true;
}

static bool find_row(Elf *elf, uint64_t table_address, uint64_t address,
                     SearchTableRow *matching_row) {
    ElfBytes header = elf_file_get_bytes_at(elf, table_address);
    if (header.size < HEADER_SIZE ||
        memcmp(header.bytes, standard_header_prefix, sizeof standard_header_prefix) != 0)
        return false;
    uint32_t row_count;
    memcpy(&row_count, header.bytes + HEADER_SIZE - sizeof row_count, sizeof row_count);
    size_t low_index = 0;
    for (size_t high_index = MIN(row_count, (header.size - HEADER_SIZE) / sizeof *matching_row);
         low_index < high_index;) {
        size_t middle_index = low_index + (high_index - low_index) / 2;
        SearchTableRow row;
        memcpy(&row, header.bytes + HEADER_SIZE + middle_index * sizeof row, sizeof row);
        if (table_address + row.start <= address) {
            *matching_row = row;
            low_index = middle_index + 1;
        } else {
            high_index = middle_index;
        }
    }
    return low_index > 0;
}

bool function_bounds_find(Module *module, uint64_t address, uint64_t *start, uint64_t *end) {
    const Symbol *symbol = symtab_find_symbol(module, address);
    if (symbol) {
        *start = symbol->address;
        *end = symbol->address + symbol->size;
        return symbol->is_function;
    }
    Elf *elf = module_get_elf(module);
    uint64_t table_address = find_eh_frame_hdr(elf);
    SearchTableRow row = {};
    FdeHeader fde;
    if (!find_row(elf, table_address, address, &row) ||
        !read_bytes_at(elf, table_address + row.fde_offset, &fde, sizeof fde))
        return false;
    *start = table_address + row.start;
    *end = *start + fde.size;
    /* If the FDE and the table agree on the start, the FDE has the encoding of FdeHeader. */
    uint64_t fde_start = table_address + row.fde_offset + offsetof(FdeHeader, start) + fde.start;
    return fde_start == *start && address < *end;
}
