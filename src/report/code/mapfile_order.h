/* Orders a load object's functions so that the hot ones are adjacent to their callers. */
#pragma once

#include "analysis/model/profile.h"
#include "symbols/elf/symtab.h"

/* Returns the ordered Symbols of `object_id` that are on a stack with a nonzero amount. `amounts`
 * is indexed by trace id. The caller frees the array. Precondition: the object's module is
 * available. */
GPtrArray *mapfile_order_functions(Profile *profile, uint32_t object_id, const Amount *amounts);
