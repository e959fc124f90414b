/* The two files that the agent needs in a JVM: a copy of its library, and a socket to connect to.
 * Both have random names in one of the target's temporary directories. */
#pragma once

#include "agent/protocol.h"
#include "tracer/control/process.h"

typedef struct AgentEndpoint AgentEndpoint;

/* Returns whether this build embeds the agent, which requires a JDK at build time. */
bool agent_endpoint_is_supported(void);

/* Creates both files in the first usable one of /tmp, /var/tmp and /dev/shm, or returns null.
 * `sample_bytes` is the agent's object sampling interval, or 0 for every object. */
AgentEndpoint *agent_endpoint_open(const Process *process, uint64_t sample_bytes, GError **error);

/* Return the library's path in the target's mount namespace, and the agent's option string,
 * respectively. `endpoint` owns the results. */
const char *agent_endpoint_get_library_path(const AgentEndpoint *endpoint);
const char *agent_endpoint_get_options(const AgentEndpoint *endpoint);

/* Returns the agent's connection, or -1 if it has not connected. Rejects other processes and
 * further connections. */
int agent_endpoint_accept_connection(AgentEndpoint *endpoint);

/* Must be called once the JVM has loaded the library, so that the file does not remain if the
 * recorder is killed. */
void agent_endpoint_remove_library(const AgentEndpoint *endpoint);

/* Frees `endpoint` and removes its files, except the library if `preserves_library`. */
void agent_endpoint_close(AgentEndpoint *endpoint, bool preserves_library);

/* Returns a nonblocking Unix socket that listens at `socket_name` in `directory_fd` if
 * `is_listener`, and is otherwise connected to it. Returns -1 on failure. */
int agent_endpoint_open_socket(int directory_fd, const char *socket_name, int socket_type,
                               bool is_listener);

/* Returns the pid of the peer of the Unix socket `socket_fd`, or 0. */
pid_t agent_endpoint_get_peer_pid(int socket_fd);
