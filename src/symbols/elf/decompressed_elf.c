#include "symbols/elf/decompressed_elf.h"

#include <libdeflate.h>
#include <string.h>
#include <sys/mman.h>

#include "base/for_each.h"

constexpr int MAX_DEFLATE_RATIO = 1032;
constexpr int SECTION_ALIGNMENT = 4096;

typedef struct {
    size_t header_offset;
    Elf64_Shdr header;
    ElfBytes stream;
    size_t offset, size; /* of the decompressed data in the image */
} CompressedSection;

static size_t align_offset(size_t offset) {
    return (offset + SECTION_ALIGNMENT - 1) / SECTION_ALIGNMENT * SECTION_ALIGNMENT;
}

static bool parse_compression_header(ElfBytes contents, CompressedSection *section) {
    const Elf64_Shdr *header = &section->header;
    Elf64_Chdr compression_header;
    if (!(header->sh_flags & SHF_COMPRESSED) || header->sh_type != SHT_PROGBITS ||
        header->sh_offset > contents.size || header->sh_size > contents.size - header->sh_offset ||
        header->sh_size < sizeof compression_header)
        return false;
    memcpy(&compression_header, contents.bytes + header->sh_offset, sizeof compression_header);
    section->stream = (ElfBytes){contents.bytes + header->sh_offset + sizeof compression_header,
                                 header->sh_size - sizeof compression_header};
    section->size = compression_header.ch_size;
    return compression_header.ch_type == ELFCOMPRESS_ZLIB &&
           section->size / MAX_DEFLATE_RATIO <= section->stream.size;
}

/* Assigns each compressed section an offset at or after `image_size`, and increases `image_size` to
 * include it. */
static GArray *list_compressed_sections(Elf *elf, ElfBytes contents, size_t *image_size) {
    GArray *sections = g_array_new(false, false, sizeof(CompressedSection));
    size_t section_count = 0, table_offset = elf64_getehdr(elf)->e_shoff;
    if (elf_getshdrnum(elf, &section_count) != 0 || table_offset > contents.size ||
        section_count > (contents.size - table_offset) / sizeof(Elf64_Shdr))
        return sections;
    for (size_t i = 0; i < section_count; i++) {
        CompressedSection section = {table_offset + i * sizeof(Elf64_Shdr),
                                     .offset = align_offset(*image_size)};
        memcpy(&section.header, contents.bytes + section.header_offset, sizeof section.header);
        if (!parse_compression_header(contents, &section))
            continue;
        *image_size = section.offset + section.size;
        g_array_append_val(sections, section);
    }
    return sections;
}

static void decompress_section(uint8_t *image, CompressedSection section) {
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    if (decompressor && libdeflate_zlib_decompress(decompressor, section.stream.bytes,
                                                   section.stream.size, image + section.offset,
                                                   section.size, nullptr) == LIBDEFLATE_SUCCESS) {
        section.header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
        section.header.sh_offset = section.offset;
        section.header.sh_size = section.size;
        memcpy(image + section.header_offset, &section.header, sizeof section.header);
    }
    libdeflate_free_decompressor(decompressor);
}

/* The image is a private mapping of the file, followed by the decompressed data. The section
 * headers are rewritten to point to that data. */
DecompressedElf decompressed_elf_open(const ElfFile *file) {
    ElfBytes contents = {};
    contents.bytes = (const uint8_t *)elf_rawfile(file->elf, &contents.size);
    size_t size = contents.size;
    g_autoptr(GArray) sections = list_compressed_sections(file->elf, contents, &size);
    if (sections->len == 0)
        return (DecompressedElf){};
    int protection = PROT_READ | PROT_WRITE;
    uint8_t *image = mmap(nullptr, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (image == MAP_FAILED)
        return (DecompressedElf){};
    DecompressedElf decompressed_file = {nullptr, image, size};
    madvise(image, size, MADV_HUGEPAGE);
    if (mmap(image, contents.size, protection, MAP_PRIVATE | MAP_FIXED, file->fd, 0) != image)
        return decompressed_file;
    FOR_EACH (const CompressedSection, section, sections)
        decompress_section(image, *section);
    decompressed_file.elf = elf_memory((char *)image, size);
    return decompressed_file;
}

void decompressed_elf_close(DecompressedElf *decompressed_file) {
    elf_end(decompressed_file->elf);
    if (decompressed_file->image)
        munmap(decompressed_file->image, decompressed_file->size);
}
