/* Reads the entries of a file's procedure linkage tables, which have no symbols. Implemented per
 * architecture. */
#pragma once

#include "symbols/elf/elf_file.h"

typedef struct {
    uint64_t address;
    const char *name;  /* of the target function; "" for an IFUNC that the file defines */
    uint64_t resolver; /* the address of that IFUNC's resolver, or 0 */
} PltEntry;

/* Returns an unsorted array of PltEntry, which the caller owns. */
GArray *plt_read_entries(Elf *elf);
