/* Derives the allocated type from the name of a standard library's allocation function. */
#pragma once

#include "symbols/elf/module.h"

typedef enum {
    CONTAINER_NONE,      /* the caller is not a standard library's allocation function */
    CONTAINER_WRAPPER,   /* it only forwards the request, so examine its caller */
    CONTAINER_AMBIGUOUS, /* it has a type, but may have been merged with another instantiation */
    CONTAINER_EXACT,
} ContainerMatch;

/* Classifies the source frames at `call_address`. Sets `type_name` to a string that `module` owns
 * for CONTAINER_AMBIGUOUS and CONTAINER_EXACT, otherwise to null. */
ContainerMatch container_type_classify_call(Module *module, uint64_t call_address,
                                            const char **type_name);
