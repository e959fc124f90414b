#include "tracer/proc/elf_rebuild.h"

#include <elf.h>
#include <string.h>

constexpr int MAX_SEGMENTS = 64;
constexpr int MAX_FILE_BYTES = 1 << 30;

typedef struct {
    Elf64_Ehdr header;
    Elf64_Phdr segments[MAX_SEGMENTS];
    Address bias;
    GByteArray *file;
} ElfImage;

static const Elf64_Phdr *find_segment(const ElfImage *image, unsigned type) {
    for (unsigned i = 0; i < image->header.e_phnum; i++)
        if (image->segments[i].p_type == type)
            return &image->segments[i];
    return nullptr;
}

/* Returns a section header that spans from `address` to the end of its segment. */
static Elf64_Shdr make_section(const ElfImage *image, Address address, unsigned type) {
    for (unsigned i = 0; i < image->header.e_phnum; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        uint64_t segment_offset = address - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && segment_offset < segment->p_filesz)
            return (Elf64_Shdr){.sh_type = type,
                                .sh_flags = SHF_ALLOC,
                                .sh_addr = address,
                                .sh_offset = segment->p_offset + segment_offset,
                                .sh_size = segment->p_filesz - segment_offset,
                                .sh_addralign = 1};
    }
    return (Elf64_Shdr){};
}

static bool read_image(const ElfImage *image, Address address, void *value, size_t size) {
    Elf64_Shdr section = make_section(image, address, SHT_PROGBITS);
    if (section.sh_size >= size)
        memcpy(value, image->file->data + section.sh_offset, size);
    return section.sh_size >= size;
}

static uint64_t get_dynamic_value(const ElfImage *image, int64_t tag) {
    const Elf64_Phdr *dynamic_segment = find_segment(image, PT_DYNAMIC);
    Elf64_Dyn entry;
    for (Address address = dynamic_segment ? dynamic_segment->p_vaddr : 0;
         dynamic_segment && read_image(image, address, &entry, sizeof entry) && entry.d_tag;
         address += sizeof entry)
        if (entry.d_tag == tag) /* glibc has added the bias to addresses, and musl has not */
            return entry.d_un.d_val - (entry.d_un.d_val >= image->bias ? image->bias : 0);
    return 0;
}

/* The dynamic section does not store the symbol table's size, so the table is assumed to end at the
 * first entry that is not a valid symbol. */
static size_t estimate_symbol_table_size(const ElfImage *image, Address table_address,
                                         Address string_table_address, size_t string_table_size) {
    Address address = table_address;
    Elf64_Sym symbol;
    while (address != string_table_address && read_image(image, address, &symbol, sizeof symbol) &&
           symbol.st_name < string_table_size && symbol.st_other <= STV_PROTECTED)
        address += sizeof symbol;
    return address - table_address;
}

static void add_sections(ElfImage *image) {
    static const char section_names[] = "\0.shstrtab\0.dynstr\0.dynsym\0.eh_frame";
    enum { SECTION_SHSTRTAB = 1, SECTION_DYNSTR, SECTION_DYNSYM, SECTION_EH_FRAME, SECTION_COUNT };
    Elf64_Shdr sections[SECTION_COUNT] = {};
    Address string_table_address = get_dynamic_value(image, DT_STRTAB),
            symbol_table_address = get_dynamic_value(image, DT_SYMTAB);
    if (string_table_address && symbol_table_address) {
        sections[SECTION_DYNSTR] = make_section(image, string_table_address, SHT_STRTAB);
        sections[SECTION_DYNSTR].sh_size =
            MIN(sections[SECTION_DYNSTR].sh_size, get_dynamic_value(image, DT_STRSZ));
        sections[SECTION_DYNSYM] = make_section(image, symbol_table_address, SHT_DYNSYM);
        sections[SECTION_DYNSYM].sh_size = estimate_symbol_table_size(
            image, symbol_table_address, string_table_address, sections[SECTION_DYNSTR].sh_size);
        sections[SECTION_DYNSYM].sh_link = SECTION_DYNSTR;
        sections[SECTION_DYNSYM].sh_info = 1;
        sections[SECTION_DYNSYM].sh_entsize = sizeof(Elf64_Sym);
    }
    const Elf64_Phdr *eh_frame_header = find_segment(image, PT_GNU_EH_FRAME);
    int32_t eh_frame_offset = 0;
    if (eh_frame_header &&
        read_image(image, eh_frame_header->p_vaddr + 4, &eh_frame_offset, sizeof eh_frame_offset))
        sections[SECTION_EH_FRAME] =
            make_section(image, eh_frame_header->p_vaddr + 4 + eh_frame_offset, SHT_PROGBITS);
    sections[SECTION_SHSTRTAB] = (Elf64_Shdr){
        .sh_type = SHT_STRTAB, .sh_offset = image->file->len, .sh_size = sizeof section_names};
    for (unsigned i = SECTION_SHSTRTAB, name_offset = 1; i < SECTION_COUNT;
         name_offset += strlen(section_names + name_offset) + 1, i++)
        sections[i].sh_name = name_offset;

    g_byte_array_append(image->file, (const uint8_t *)section_names, sizeof section_names);
    while (image->file->len % 8)
        g_byte_array_append(image->file, (const uint8_t *)"", 1);
    image->header.e_shoff = image->file->len;
    image->header.e_shentsize = sizeof *sections;
    image->header.e_shnum = SECTION_COUNT;
    image->header.e_shstrndx = SECTION_SHSTRTAB;
    g_byte_array_append(image->file, (const uint8_t *)sections, sizeof sections);
    memcpy(image->file->data, &image->header, sizeof image->header);
}

GBytes *elf_rebuild_from_memory(const Memory *memory, Address header_address) {
    ElfImage image;
    if (!memory_read(memory, header_address, &image.header, sizeof image.header) ||
        image.header.e_ident[EI_CLASS] != ELFCLASS64 || image.header.e_phnum > MAX_SEGMENTS ||
        !memory_read(memory, header_address + image.header.e_phoff, image.segments,
                     image.header.e_phnum * sizeof *image.segments) ||
        !find_segment(&image, PT_LOAD))
        return nullptr;
    image.bias = header_address - page_align_down(find_segment(&image, PT_LOAD)->p_vaddr);
    size_t size = sizeof image.header;
    for (const Elf64_Phdr *segment = image.segments;
         segment < image.segments + image.header.e_phnum; segment++) {
        if (segment->p_type == PT_LOAD &&
            MAX(segment->p_offset, segment->p_filesz) > MAX_FILE_BYTES)
            return nullptr;
        if (segment->p_type == PT_LOAD)
            size = MAX(size, segment->p_offset + segment->p_filesz);
    }
    image.file = g_byte_array_new_take(g_malloc0(size), size);
    /* Writable segments contain the program's private data, so only the dynamic section is copied
     * from them. Bytes that cannot be read stay zero. */
    for (const Elf64_Phdr *segment = image.segments;
         segment < image.segments + image.header.e_phnum; segment++)
        if (((segment->p_type == PT_LOAD && !(segment->p_flags & PF_W)) ||
             segment->p_type == PT_DYNAMIC) &&
            segment->p_offset <= size && segment->p_filesz <= size - segment->p_offset)
            (void)memory_read_partial(memory, image.bias + segment->p_vaddr,
                                      image.file->data + segment->p_offset, segment->p_filesz);
    add_sections(&image);
    return g_byte_array_free_to_bytes(image.file);
}
