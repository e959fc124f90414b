/* Assigns ids to the load objects, locations and stacks of an experiment, and writes each once. */
#pragma once

#include "base/pair_set.h"
#include "experiment/archive.h"
#include "experiment/writer.h"
#include "tracer/proc/module_map.h"

/* An entry of a direct-mapped cache. A hit needs one load, whereas a lookup in `stacks` needs two.
 */
typedef struct {
    uint32_t parent_id, location_id, stack_id;
} StackLookupEntry;

constexpr int STACK_LOOKUP_CACHE_BITS = 14;

typedef struct {
    Writer *writer;
    Archive *archive;         /* or null */
    GHashTable *object_ids;   /* Module -> object id */
    GHashTable *location_ids; /* LocationRecord -> location id */
    uint32_t location_count;
    PairSet stacks; /* (parent stack id, location id) -> stack id */
    uint32_t truncated_location_id,
        overhead_location_id; /* the ids of the truncation and overhead locations */
    StackLookupEntry lookup_cache[1 << STACK_LOOKUP_CACHE_BITS];
} StackInterner;

/* Takes ownership of `archive`, which may be null. `writer` must outlive the result. */
StackInterner *stack_interner_new(Writer *writer, Archive *archive);

/* Returns the archive, which the caller then owns. */
Archive *stack_interner_free(StackInterner *interner);

/* Returns the object id of `module`, and adds its files to the archive if it is new. */
uint32_t stack_interner_intern_object(StackInterner *interner, Module *module);

uint32_t stack_interner_intern_location(StackInterner *interner, LocationRecord location);

/* Returns the location with `location_id`, by linear search. Returns null for one from
 * stack_interner_add_location(). */
const LocationRecord *stack_interner_find_location(const StackInterner *interner,
                                                   uint32_t location_id);

/* Writes `location` with a new id, even if an equal one exists. */
uint32_t stack_interner_add_location(StackInterner *interner, LocationRecord location);

/* Returns the location id of `address` in a process whose load objects are `modules`. */
uint32_t stack_interner_intern_address(StackInterner *interner, const ModuleMap *modules,
                                       LocationKind kind, Address address);

/* The slow path of stack_interner_push_frame(). */
uint32_t stack_interner_intern_uncached_stack(StackInterner *interner, uint32_t parent_id,
                                              uint32_t location_id);

/* Returns the id of the stack `parent_id` with `location_id` added as its innermost frame. */
static inline uint32_t stack_interner_push_frame(StackInterner *interner, uint32_t parent_id,
                                                 uint32_t location_id) {
    StackLookupEntry *entry =
        &interner->lookup_cache[(parent_id + (location_id * UINT32_C(0x9e3779b1) >> 16)) %
                                G_N_ELEMENTS(interner->lookup_cache)];
    if (G_UNLIKELY(entry->parent_id != parent_id || entry->location_id != location_id))
        *entry = (StackLookupEntry){
            parent_id, location_id,
            stack_interner_intern_uncached_stack(interner, parent_id, location_id)};
    return entry->stack_id;
}
