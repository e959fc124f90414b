/* An ELF image whose compressed debug sections are decompressed with libdeflate. libdw would use
 * zlib, which takes three times as long and dominates the run time of a short report. */
#pragma once

#include "symbols/elf/elf_file.h"

typedef struct {
    Elf *elf;
    uint8_t *image;
    size_t size;
} DecompressedElf;

/* `elf` is null in the result if `file` has no compressed section. A corrupt section is left
 * compressed. */
DecompressedElf decompressed_elf_open(const ElfFile *file);
void decompressed_elf_close(DecompressedElf *decompressed_file);
