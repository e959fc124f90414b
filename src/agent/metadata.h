/* Sends the names and line tables of the methods and classes that other messages refer to. */
#pragma once

#include "agent/jvm.h"
#include "agent/protocol.h"

/* Marks all metadata as not sent. Must be called for each new recorder. */
void metadata_clear_cache(void);

/* Sends an AGENT_METHOD message for `method_id`, unless it is null or is cached as already sent. */
void metadata_send_method(JNIEnv *jni, jmethodID method_id);

/* Returns an id that is constant for the lifetime of `object`, or 0 on failure. The identity hash
 * code is not used, because computing one changes the codes that later objects receive, and
 * therefore the iteration order of the target's hash tables. */
uint64_t metadata_get_object_id(jobject object);

/* Returns the id of `java_class`, and sends its descriptor if necessary. */
uint64_t metadata_get_class_id(jclass java_class);
