/* Publishes unwind rules and stack bounds for the stub's unwinder. */
#pragma once

#include "collector/recording/recorded_process.h"
#include "collector/rings/rings.h"
#include "tracer/unwind/unwind.h"

/* The hash table of StubRule entries in the shared memory. */
typedef struct {
    Rings *rings;
    Extent extent;
    uint32_t entry_count;
} RuleTable;

void rule_table_init(RuleTable *table, Rings *rings);

/* Publishes the unwind rule of each frame of `stack`. */
void rule_table_publish_rules(RuleTable *table, RecordedProcess *image, const Stack *stack);

/* Publishes the readable bounds of the memory that contains `stack`. The stub needs both the bounds
 * and the rules to unwind `stack`. Precondition: the thread of `ring` is blocked in a request. */
void rule_table_publish_stack_bounds(RuleTable *table, Ring *ring, const Stack *stack);

/* Returns the id of the stack whose copy of `size` bytes follows `caller`, or 0 unless all its
 * frames have published sp- or bp-based rules. */
uint32_t rule_table_unwind_stack_copy(const RuleTable *table, StackInterner *interner,
                                      const StubCaller *caller, size_t size);

/* Invalidates the rules that a change in the load objects has made stale. */
void rule_table_invalidate_stale_rules(RuleTable *table, const RecordedProcess *image);
