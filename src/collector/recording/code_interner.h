/* Interns the code locations whose names come from a language runtime, and writes each once. */
#pragma once

#include "collector/recording/stack_interner.h"

typedef struct CodeInterner CodeInterner;

/* Reports show `object_name` as the code's load object. It and `interner` must outlive the result.
 */
CodeInterner *code_interner_new(StackInterner *interner, const char *object_name);
void code_interner_free(CodeInterner *code_interner);

/* Returns the id of the location that has the function, file and line of `code`. */
uint32_t code_interner_intern_location(CodeInterner *code_interner, const CodeRecord *code);

/* Assigns the name in `code` to `location_id`, which was written without one. */
void code_interner_name_location(CodeInterner *code_interner, uint32_t location_id,
                                 const CodeRecord *code);
