/* Loads the agent into a running JVM through HotSpot's attach socket, as jcmd does. The steps never
 * block, because the JVM cannot respond unless the recorder resumes its threads. */
#pragma once

#include "collector/runtimes/java/agent_endpoint.h"

typedef struct JavaAttach JavaAttach;

typedef enum { JAVA_ATTACH_PENDING, JAVA_ATTACH_DONE, JAVA_ATTACH_FAILED } JavaAttachStatus;

/* `process` and `endpoint` must outlive the result. */
JavaAttach *java_attach_new(const Process *process, const AgentEndpoint *endpoint);
void java_attach_free(JavaAttach *attach);

/* Performs the next step. Call it until the result is not JAVA_ATTACH_PENDING. Sets `error` for
 * JAVA_ATTACH_FAILED. */
JavaAttachStatus java_attach_advance_state(JavaAttach *attach, GError **error);
