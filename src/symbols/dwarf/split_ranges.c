#include "symbols/dwarf/split_ranges.h"

#include <string.h>

#include "base/varint.h"
#include "symbols/elf/elf_file.h"

constexpr int RANGE_LISTS_HEADER_SIZE = 12;
constexpr int OFFSET_SIZE = 4;
constexpr int ADDRESS_SIZE = 8;

/* Returns a cursor at `offset` in the section `name`. A read past the end yields 0, which
 * terminates a range list in both DWARF 4 and DWARF 5. */
static ByteCursor open_section_at(Dwarf_Die *die, const char *name, uint64_t offset) {
    ElfBytes section = elf_file_get_section_bytes(dwarf_getelf(dwarf_cu_getdwarf(die->cu)), name);
    return offset < section.size
               ? (ByteCursor){section.bytes + offset, section.bytes + section.size}
               : (ByteCursor){};
}

static uint64_t read_fixed_size_integer(ByteCursor *cursor, size_t size) {
    if (!cursor->next || size > (size_t)(cursor->end - cursor->next)) {
        *cursor = (ByteCursor){};
        return 0;
    }
    uint64_t value = 0;
    memcpy(&value, cursor->next, size);
    cursor->next += size;
    return value;
}

/* A truncated number yields the bits that are present. */
static uint64_t read_uleb128(ByteCursor *cursor) {
    uint64_t value;
    varint_read(cursor, &value);
    return value;
}

static uint64_t read_indexed_address(Dwarf_Die *skeleton, uint64_t index) {
    unsigned base_attribute =
        dwarf_hasattr(skeleton, DW_AT_addr_base) ? DW_AT_addr_base : DW_AT_GNU_addr_base;
    ByteCursor entry = open_section_at(skeleton, ".debug_addr",
                                       die_get_unsigned_attribute(skeleton, base_attribute) +
                                           index * ADDRESS_SIZE);
    return read_fixed_size_integer(&entry, ADDRESS_SIZE);
}

static void add_range(GArray *ranges, uint64_t start, uint64_t end) {
    Range range = {start, end};
    g_array_append_val(ranges, range);
}

static void read_dwarf5_list(Dwarf_Die *skeleton, ByteCursor list, uint64_t base_address,
                             GArray *ranges) {
    for (;;) {
        uint64_t entry_kind = read_fixed_size_integer(&list, 1);
        uint64_t first_operand = read_uleb128(&list);
        if (entry_kind == DW_RLE_base_addressx) {
            base_address = read_indexed_address(skeleton, first_operand);
            continue;
        }
        uint64_t second_operand = read_uleb128(&list);
        if (entry_kind == DW_RLE_offset_pair) {
            add_range(ranges, base_address + first_operand, base_address + second_operand);
        } else if (entry_kind == DW_RLE_startx_endx) {
            add_range(ranges, read_indexed_address(skeleton, first_operand),
                      read_indexed_address(skeleton, second_operand));
        } else if (entry_kind == DW_RLE_startx_length) {
            uint64_t start = read_indexed_address(skeleton, first_operand);
            add_range(ranges, start, start + second_operand);
        } else { /* the other kinds need relocations, which a .dwo file cannot have */
            return;
        }
    }
}

static void read_dwarf4_list(ByteCursor list, uint64_t base_address, GArray *ranges) {
    for (;;) {
        uint64_t start = read_fixed_size_integer(&list, ADDRESS_SIZE);
        uint64_t end = read_fixed_size_integer(&list, ADDRESS_SIZE);
        if (start == 0 && end == 0)
            return;
        if (start == UINT64_MAX)
            base_address = end;
        else
            add_range(ranges, base_address + start, base_address + end);
    }
}

void split_ranges_read(Dwarf_Die *skeleton, Dwarf_Die *die, GArray *ranges) {
    if (dwarf_hasattr(die, DW_AT_low_pc)) {
        uint64_t start =
            read_indexed_address(skeleton, die_get_unsigned_attribute(die, DW_AT_low_pc));
        add_range(ranges, start, start + die_get_unsigned_attribute(die, DW_AT_high_pc));
        return;
    }
    Dwarf_Attribute list;
    if (!dwarf_attr(die, DW_AT_ranges, &list))
        return;
    Dwarf_Addr base_address = 0;
    dwarf_lowpc(skeleton, &base_address);
    if (list.form == DW_FORM_rnglistx) {
        static const char section_name[] = ".debug_rnglists.dwo";
        uint64_t index = die_get_unsigned_attribute(die, DW_AT_ranges);
        ByteCursor entry =
            open_section_at(die, section_name, RANGE_LISTS_HEADER_SIZE + index * OFFSET_SIZE);
        uint64_t offset = RANGE_LISTS_HEADER_SIZE + read_fixed_size_integer(&entry, OFFSET_SIZE);
        read_dwarf5_list(skeleton, open_section_at(die, section_name, offset), base_address,
                         ranges);
    } else if (list.form == DW_FORM_sec_offset) {
        /* Read `DW_AT_ranges` as a constant: libdw would validate an offset against a section that
         * the .dwo file does not have. */
        list = (Dwarf_Attribute){DW_AT_const_value, DW_FORM_data4, list.valp, list.cu};
        Dwarf_Word offset;
        if (dwarf_formudata(&list, &offset) != 0)
            return;
        offset += die_get_unsigned_attribute(skeleton, DW_AT_GNU_ranges_base);
        read_dwarf4_list(open_section_at(skeleton, ".debug_ranges", offset), base_address, ranges);
    }
}
