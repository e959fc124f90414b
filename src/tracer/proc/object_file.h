/* Opens the file that backs a mapping, even if it has been deleted or replaced, or is in another
 * mount namespace. */
#pragma once

#include "symbols/dwarf/cfi.h"
#include "tracer/proc/maps.h"
#include "tracer/proc/memory.h"

typedef struct {
    Module *module;
    Cfi *cfi;
} ObjectFile;

/* Returns an empty cache. It owns every ObjectFile that is opened through it. */
GHashTable *object_file_cache_new(void);

/* Returns the ELF file that backs `code_mapping`, an executable element of `maps`, or null. */
const ObjectFile *object_file_open(GHashTable *cache, pid_t tid, const Memory *memory,
                                   const Maps *maps, const Mapping *code_mapping);

/* Returns the file of perfdbg's own code, whose contents are `bytes`. Returns null if `bytes` is
 * null and the file is not cached. */
const ObjectFile *object_file_open_injected(GHashTable *cache, GBytes *bytes);

/* Returns whether the headers of `module`, including its build id, are mapped at `start`. */
bool object_file_matches_memory(Module *module, const Memory *memory, Address start);
