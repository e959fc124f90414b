/* Passes options to a JDK launcher that is stopped at its first instruction, by inserting them into
 * the argv on its stack. JAVA_TOOL_OPTIONS would make the JVM print a message, and would be
 * inherited by its children. */
#pragma once

#include "tracer/control/process.h"

/* Returns the prefix that the program requires on each JVM option: "" for java, "-J" for javac and
 * the other tools. Returns null if the program is not a JDK launcher. */
const char *java_launch_get_option_prefix(const Process *process);

/* Inserts the null-terminated `arguments` after argv[0], and removes any inherited option that
 * loads the agent. On failure, returns false and leaves argv and the registers unchanged. */
bool java_launch_add_arguments(Thread *thread, const char *const *arguments);
