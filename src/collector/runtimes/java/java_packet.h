/* A message received from a JVM's agent. Its contents are untrusted. */
#pragma once

#include <string.h>

#include "agent/protocol.h"

typedef struct {
    AgentMessage header;
    union {
        AgentFrame frames[AGENT_MAX_FRAMES];
        AgentLine lines[AGENT_MAX_PAYLOAD_BYTES / sizeof(AgentLine)];
        char bytes[AGENT_MAX_PAYLOAD_BYTES + 1];
    };
    size_t payload_size; /* `bytes[payload_size]` is NUL */
} JavaPacket;

static inline size_t java_packet_get_frame_count(const JavaPacket *packet) {
    return packet->payload_size / sizeof(AgentFrame);
}

/* Returns the string at `*offset` in the payload, and advances `*offset` past its NUL. Returns ""
 * if `*offset` is at or beyond the end. */
static inline const char *java_packet_read_string(const JavaPacket *packet, size_t *offset) {
    if (*offset >= packet->payload_size)
        return "";
    const char *string = packet->bytes + *offset;
    *offset += strlen(string) + 1;
    return string;
}
