#include "collector/runtimes/java/agent_endpoint.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/socket.h>
#include <sys/statvfs.h>
#include <sys/un.h>
#include <unistd.h>

#include "agent/embed.h"
#include "collector/recording/target_files.h"
#include "experiment/files.h"

struct AgentEndpoint {
    pid_t pid;
    int directory_fd;
    int listener_fd; /* -1 once the agent has connected */
    char *library_name, *socket_name;
    char *library_path, *options;
};

bool agent_endpoint_is_supported(void) {
    return agent_file_size != 0;
}

int agent_endpoint_open_socket(int directory_fd, const char *socket_name, int socket_type,
                               bool is_listener) {
    struct sockaddr_un address = {AF_UNIX};
    g_snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%s", directory_fd,
               socket_name);
    const struct sockaddr *generic_address = (const struct sockaddr *)&address;
    int socket_fd = socket(AF_UNIX, socket_type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    /* The file that bind() creates inherits the mode of the socket. */
    if (socket_fd < 0 || (is_listener ? fchmod(socket_fd, 0600) == 0 &&
                                            bind(socket_fd, generic_address, sizeof address) == 0 &&
                                            listen(socket_fd, 8) == 0
                                      : connect(socket_fd, generic_address, sizeof address) == 0))
        return socket_fd;
    close(socket_fd);
    return -1;
}

pid_t agent_endpoint_get_peer_pid(int socket_fd) {
    struct ucred peer_credentials = {};
    getsockopt(socket_fd, SOL_SOCKET, SO_PEERCRED, &peer_credentials,
               &(socklen_t){sizeof peer_credentials});
    return peer_credentials.pid;
}

static bool write_library(const AgentEndpoint *endpoint) {
    int library_fd = openat(endpoint->directory_fd, endpoint->library_name,
                            O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0);
    if (library_fd < 0)
        return false;
    bool is_written =
        files_write_all(library_fd, agent_file, agent_file_size) && fchmod(library_fd, 0444) == 0;
    return close(library_fd) == 0 && is_written;
}

static void stop_listening(AgentEndpoint *endpoint) {
    if (endpoint->listener_fd < 0)
        return;
    unlinkat(endpoint->directory_fd, endpoint->socket_name, 0);
    close(endpoint->listener_fd);
    endpoint->listener_fd = -1;
}

static AgentEndpoint *open_in_directory(const Process *process, const char *directory,
                                        uint64_t sample_bytes) {
    g_autofree char *uuid = g_uuid_string_random();
    AgentEndpoint *endpoint = g_new(AgentEndpoint, 1);
    *endpoint = (AgentEndpoint){process->pid, target_files_open_directory(process, directory), -1,
                                g_strconcat(AGENT_FILE_PREFIX, uuid, ".so", nullptr),
                                g_strconcat(AGENT_FILE_PREFIX, uuid, ".socket", nullptr)};
    endpoint->library_path = g_build_filename(directory, endpoint->library_name, nullptr);
    endpoint->options =
        g_strdup_printf("%" PRIu64 ",%s/%s", sample_bytes, directory, endpoint->socket_name);
    struct statvfs file_system;
    if (fstatvfs(endpoint->directory_fd, &file_system) == 0 && !(file_system.f_flag & ST_NOEXEC) &&
        write_library(endpoint))
        endpoint->listener_fd = agent_endpoint_open_socket(
            endpoint->directory_fd, endpoint->socket_name, SOCK_SEQPACKET, true);
    if (endpoint->listener_fd >= 0 &&
        fchownat(endpoint->directory_fd, endpoint->socket_name, target_files_get_uid(process),
                 (gid_t)-1, AT_SYMLINK_NOFOLLOW) == 0)
        return endpoint;
    agent_endpoint_close(endpoint, false);
    return nullptr;
}

AgentEndpoint *agent_endpoint_open(const Process *process, uint64_t sample_bytes, GError **error) {
    static const char *const directories[] = {"/tmp", "/var/tmp", "/dev/shm"};
    for (size_t i = 0; i < G_N_ELEMENTS(directories); i++) {
        AgentEndpoint *endpoint = open_in_directory(process, directories[i], sample_bytes);
        if (endpoint)
            return endpoint;
    }
    (void)FAIL(error,
               "cannot create the agent's library in its /tmp, /var/tmp or /dev/shm; make one of "
               "them writable, and not noexec");
    return nullptr;
}

const char *agent_endpoint_get_library_path(const AgentEndpoint *endpoint) {
    return endpoint->library_path;
}

const char *agent_endpoint_get_options(const AgentEndpoint *endpoint) {
    return endpoint->options;
}

int agent_endpoint_accept_connection(AgentEndpoint *endpoint) {
    int connection_fd = endpoint->listener_fd < 0 ? -1
                                                  : accept4(endpoint->listener_fd, nullptr, nullptr,
                                                            SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (connection_fd < 0)
        return -1;
    if (agent_endpoint_get_peer_pid(connection_fd) != endpoint->pid) {
        close(connection_fd);
        return -1;
    }
    stop_listening(endpoint);
    return connection_fd;
}

void agent_endpoint_remove_library(const AgentEndpoint *endpoint) {
    unlinkat(endpoint->directory_fd, endpoint->library_name, 0);
}

void agent_endpoint_close(AgentEndpoint *endpoint, bool preserves_library) {
    stop_listening(endpoint);
    if (!preserves_library)
        agent_endpoint_remove_library(endpoint);
    close(endpoint->directory_fd);
    g_free(endpoint->library_name);
    g_free(endpoint->socket_name);
    g_free(endpoint->library_path);
    g_free(endpoint->options);
    g_free(endpoint);
}
