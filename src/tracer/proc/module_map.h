/* The load objects of a running process and their addresses. Needs no ptrace stop. */
#pragma once

#include "symbols/dwarf/cfi.h"
#include "symbols/elf/module.h"
#include "tracer/proc/maps.h"
#include "tracer/proc/memory.h"

typedef struct {
    Address start; /* the range that spans all segments */
    Address end;
    Address bias; /* run-time address minus ELF virtual address */
    Module *module;
    Cfi *cfi;
    uint64_t inode;
    bool is_overhead; /* perfdbg's own code */
} LoadObject;

typedef struct {
    GArray *objects;           /* LoadObjects, sorted by address */
    GArray *jit_ranges;        /* the Ranges of executable mappings outside any load object */
    unsigned change_count;     /* refreshes that added or removed a load object */
    unsigned removal_count;    /* refreshes that removed a load object */
    GHashTable *file_cache;    /* the ObjectFile cache, shared with copies of the map */
    GBytes *injected_elf_file; /* the ELF file that perfdbg's own code is mapped from */
} ModuleMap;

/* Returns an empty map. It shares the file cache of `cache_source`, unless that is null. */
ModuleMap *module_map_new(const ModuleMap *cache_source);

/* Returns a map that has the load objects and JIT ranges of `map`, and shares its file cache. */
ModuleMap *module_map_copy(const ModuleMap *map);

/* Returns a map of the current load objects of the process that contains `tid`. */
ModuleMap *module_map_read(pid_t tid);
void module_map_free(ModuleMap *map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ModuleMap, module_map_free)

/* Rereads the mappings of `tid`. Invalidates pointers to the LoadObjects of `map`, but not to their
 * modules. */
void module_map_refresh(ModuleMap *map, pid_t tid, const Memory *memory);

/* Returns the load object that contains `address`, or null. */
const LoadObject *module_map_find_object(const ModuleMap *map, Address address);

/* Returns whether `address` is in an executable mapping outside any load object. */
bool module_map_is_jit_code(const ModuleMap *map, Address address);

bool load_object_is_libc(const LoadObject *object);

/* Returns whether `object` is the C library or the dynamic linker, which are never unloaded. */
bool load_object_is_permanent(const LoadObject *object);

/* Returns whether `object` is still mapped at its address. Faster than module_map_refresh(). */
bool load_object_is_mapped(const LoadObject *object, const Memory *memory);

#define FOR_EACH_LOAD_OBJECT(object, map)                                                   \
    for (const LoadObject *object = (const LoadObject *)(map)->objects->data;               \
         object && object < (const LoadObject *)(map)->objects->data + (map)->objects->len; \
         object++)
