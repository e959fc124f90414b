/* Forwards the JVMTI events for sampled allocations and for monitor waits to the recorder. */
#pragma once

#include "agent/jvm.h"

/* Sets the allocation and monitor members of `callbacks`. */
void events_add_callbacks(jvmtiEventCallbacks *callbacks);
