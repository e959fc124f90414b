/* Stores the methods and classes that a JVM's agent has described, and interns Java stacks. */
#pragma once

#include "collector/recording/stack_interner.h"
#include "collector/runtimes/java/java_packet.h"

typedef struct JavaNameTable JavaNameTable;

JavaNameTable *java_names_new(StackInterner *interner);
void java_names_free(JavaNameTable *name_table);

/* Sets the search path for source files from `class_path`. Only the first call has an effect. */
void java_names_set_class_path(JavaNameTable *name_table, pid_t pid, const char *class_path);

/* Handle AGENT_METHOD and AGENT_CLASS, respectively. */
void java_names_add_method(JavaNameTable *name_table, const JavaPacket *packet);
void java_names_add_class(JavaNameTable *name_table, const JavaPacket *packet);

/* Returns the name of `class_id` in Java source syntax, or "<Unknown>". Equal names are the same
 * pointer, which is valid until `name_table` is freed. */
const char *java_names_get_class_name(const JavaNameTable *name_table, uint64_t class_id);

/* Returns the stack id of the frames in `packet`, or 0 if it has none. */
uint32_t java_names_intern_stack(JavaNameTable *name_table, const JavaPacket *packet);
