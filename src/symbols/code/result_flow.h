/* Data flow analysis of the pointer that a call returns: collects the types as which the following
 * instructions use it. Debug information does not describe an allocation itself. Implemented per
 * architecture. */
#pragma once

#include "symbols/dwarf/die_type.h"

typedef enum {
    TYPE_HINT_STORED, /* stored in a variable, member or return value that points to the type */
    TYPE_HINT_CONSTRUCTED, /* passed to a constructor of the type */
    TYPE_HINT_PASSED,      /* passed to an inlined function as a pointer to the type */
} TypeHintKind;

typedef struct {
    TypeHintKind kind;
    DieType type;
} TypeHint;

typedef struct {
    GArray *hints;         /* TypeHints, in instruction order */
    bool is_single_object; /* the callee is operator new, so the block is exactly one object */
    bool is_returned;      /* the function returns the pointer to its caller */
    bool is_retained; /* it stores the pointer outside its frame, as a pool does with a new chunk */
} ResultFlow;

/* Analyzes the call that returns to `return_address`. Never returns null. */
ResultFlow *result_flow_analyze_call(Module *module, uint64_t return_address);
void result_flow_free(ResultFlow *flow);
