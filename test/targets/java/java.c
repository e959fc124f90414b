/* A mock of the Java launcher and agent, which sends random messages to the recorder. */
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "agent/protocol.h"

/* Mostly returns values below 16, so that messages refer to ids that other messages define. */
static uint64_t generate_number(void) {
    static uint64_t random_state = 1;
    random_state = random_state * 6364136223846793005 + 1442695040888963407;
    return random_state >> 61 ? random_state >> 33 & 15 : random_state * 8191;
}

int main(int argc, char **argv) {
    static struct {
        AgentMessage header;
        uint64_t data[2 * AGENT_MAX_PAYLOAD_BYTES / sizeof(uint64_t)];
    } packet;
    struct sockaddr_un address = {AF_UNIX};
    const char *comma = argc == 2 ? strchr(argv[1], ',') : NULL;
    strncpy(address.sun_path, comma ? comma + 1 : "", sizeof address.sun_path - 1);
    int socket_fd = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    if (connect(socket_fd, (struct sockaddr *)&address, sizeof address) != 0)
        return 1;
    for (int i = 0; i < 20000; i++) {
        packet.header =
            (AgentMessage){generate_number(), generate_number(), generate_number() ? getpid() : i,
                           generate_number(), generate_number(), generate_number()};
        for (int word_index = 0; word_index < 32; word_index++)
            packet.data[word_index] = generate_number();
        if (send(socket_fd, &packet, i % 1000 == 999 ? sizeof packet : (size_t)i % 256, 0) < 0)
            return 1;
    }
    return 0;
}
