/* Captures the stacks of running threads. JVMTI provides them only at safepoints, which would bias
 * the profile. So the recorder signals a thread that it has stopped, and the handler calls
 * HotSpot's AsyncGetCallTrace at the interrupted instruction. The agent has no timer, which could
 * remain armed after the recorder exits. */
#pragma once

#include "agent/jvm.h"

/* Sets the members of `callbacks` for the JVMTI events that AsyncGetCallTrace requires. */
void running_stacks_add_callbacks(jvmtiEventCallbacks *callbacks);

/* Returns the signal number of the installed handler, or 0 if AsyncGetCallTrace or an unused signal
 * is unavailable. Precondition: the JVMTI events are enabled. */
int running_stacks_install_handler(JNIEnv *jni);
void running_stacks_remove_handler(void);

/* Sends the stacks that the signal handler has captured. Precondition: the caller is the agent
 * thread. */
void running_stacks_send_pending_stacks(JNIEnv *jni);
