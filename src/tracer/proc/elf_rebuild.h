/* Reconstructs an ELF file from a load object in memory, for when its file cannot be opened. */
#pragma once

#include "tracer/proc/memory.h"

/* Returns a file that contains the segments as they are in memory, and sections for the exported
 * symbols and the unwind tables. Returns null if there is no valid ELF header at `header_address`.
 */
GBytes *elf_rebuild_from_memory(const Memory *memory, Address header_address);
