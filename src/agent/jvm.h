/* Access to the JVM that has loaded the agent. */
#pragma once

#include <jvmti.h>

#define ARRAY_LENGTH(array) (sizeof(array) / sizeof *(array))
/* Set once, when the agent is first started. */
extern JavaVM *jvm;
extern jvmtiEnv *jvmti;

/* Calls the JVMTI function `function`, and evaluates to whether it succeeded. */
#define CALL_JVMTI(function, ...) ((*jvmti)->function(jvmti, __VA_ARGS__) == JVMTI_ERROR_NONE)

/* Frees `memory`, which JVMTI has allocated. `memory` may be null. */
static inline void jvm_free(void *memory) {
    (*jvmti)->Deallocate(jvmti, memory);
}
