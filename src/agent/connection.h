/* The agent's socket to the recorder. Any thread may send at any time, even during
 * connection_close(). */
#pragma once

#include <stddef.h>

#include "agent/protocol.h"

/* Connects to the Unix socket at `path`. Returns false on failure. */
bool connection_open(const char *path);

/* Waits until no thread uses the descriptors before it closes them, because the target may reuse
 * their numbers. */
void connection_close(void);

/* Sends `message`, then `payload_array`, then up to 3 `strings`. A null entry ends `strings`, which
 * may itself be null. Blocks while the socket is full. Returns false if the connection is
 * closed. */
bool connection_send_message(const AgentMessage *message, const void *payload_array,
                             size_t payload_array_size, const char *const *strings);

/* Makes connection_wait_for_requests() return. Async-signal-safe. */
void connection_wake_agent_thread(void);

/* Blocks until connection_wake_agent_thread() is called or requests arrive, and stores up to
 * `capacity` of them in `requests`. Returns their number, or -1 if the connection is closed.
 * Precondition: the caller is the agent thread. */
int connection_wait_for_requests(AgentStackRequest *requests, int capacity);
