#include "collector/runtimes/java/java_attach.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "agent/protocol.h"
#include "base/procfs.h"
#include "collector/recording/target_files.h"

struct JavaAttach {
    const Process *process;
    const AgentEndpoint *endpoint;
    int directory_fd;
    char *socket_name, *trigger_name;
    bool is_triggered;
    bool loads_by_path; /* loading by AGENT_SONAME failed: no earlier recording has loaded the agent
                         */
    int connection_fd;  /* -1 unless a request is in progress */
    GString *response;
};

JavaAttach *java_attach_new(const Process *process, const AgentEndpoint *endpoint) {
    pid_t namespace_pid = target_files_get_namespace_tid(process->pid);
    JavaAttach *attach = g_new(JavaAttach, 1);
    *attach = (JavaAttach){process,
                           endpoint,
                           target_files_open_directory(process, "/tmp"),
                           g_strdup_printf(".java_pid%d", namespace_pid),
                           g_strdup_printf(".attach_pid%d", namespace_pid),
                           .connection_fd = -1,
                           .response = g_string_new(nullptr)};
    return attach;
}

/* The trigger file is not removed, because without it a pending SIGQUIT would make the JVM print a
 * thread dump. */
void java_attach_free(JavaAttach *attach) {
    close(attach->connection_fd);
    close(attach->directory_fd);
    g_free(attach->socket_name);
    g_free(attach->trigger_name);
    g_string_free(attach->response, true);
    g_free(attach);
}

/* The "Signal Dispatcher" thread handles SIGQUIT, and the "VM Periodic Task" thread is the last
 * that the JVM starts. */
static bool is_jvm_initialized(const Process *process) {
    bool has_dispatcher_thread = false, has_periodic_thread = false;
    FOR_EACH_POINTER (const Thread, thread, process->threads) {
        ProcStat stat;
        if (!procfs_read_thread_stat(thread->tid, &stat))
            continue;
        has_dispatcher_thread |= g_str_has_prefix(stat.name, "Signal Dispatch");
        has_periodic_thread |= g_str_has_prefix(stat.name, "VM Periodic");
        if (has_dispatcher_thread && has_periodic_thread)
            return true;
    }
    return false;
}

/* Returns the first character of the performance counter sun.rt.jvmCapabilities, which is '0' if
 * attaching is disabled. Returns 0 if the JVM has no such counter. */
static char read_attach_capability(const Process *process) {
    static const char counter_name[] = "sun.rt.jvmCapabilities";
    g_autoptr(Maps) maps = maps_read(process_get_live_tid(process));
    for (const Mapping *mapping = maps->mappings; mapping < maps->mappings + maps->mapping_count;
         mapping++) {
        if (!strstr(mapping->name, "/hsperfdata_"))
            continue;
        char perf_data[32 << 10];
        size_t size = memory_read_partial(&process->space->memory, mapping->range.start, perf_data,
                                          sizeof perf_data);
        const char *match = memmem(perf_data, size, counter_name, sizeof counter_name);
        for (size_t i = match ? match - perf_data + sizeof counter_name : size; i < size; i++)
            if (perf_data[i])
                return perf_data[i];
    }
    return 0;
}

static bool proc_file_contains_text(const Process *process, const char *file_name,
                                    const char *text) {
    g_autofree char *path =
        g_strdup_printf("/proc/%d/%s", process_get_live_tid(process), file_name);
    g_autofree char *contents = nullptr;
    size_t size;
    return g_file_get_contents(path, &contents, &size, nullptr) &&
           memmem(contents, size, text, strlen(text));
}

static bool is_attach_disabled(const Process *process) {
    static const char option[] = "+DisableAttachMechanism";
    char capability = read_attach_capability(process);
    return capability ? capability == '0'
                      : proc_file_contains_text(process, "cmdline", option) ||
                            proc_file_contains_text(process, "environ", option);
}

static bool has_sigquit_handler(const Process *process) {
    g_autofree char *status = procfs_read_file(process_get_live_tid(process), "status");
    uint64_t caught_signals;
    return procfs_parse_field(status, "SigCgt", 16, &caught_signals) &&
           caught_signals >> (SIGQUIT - 1) & 1;
}

/* On SIGQUIT, a JVM creates its attach socket if the trigger file exists, and otherwise prints a
 * thread dump. The signal is therefore sent at most once, and only to an initialized JVM that has a
 * SIGQUIT handler. Until then, returns true without sending it. */
static bool trigger_attach_listener(JavaAttach *attach, GError **error) {
    if (is_attach_disabled(attach->process))
        return FAIL(error, "it runs with -XX:+DisableAttachMechanism; start it under perfdbg");
    if (!is_jvm_initialized(attach->process) || !has_sigquit_handler(attach->process))
        return true;
    unlinkat(attach->directory_fd, attach->trigger_name, 0);
    if (mknodat(attach->directory_fd, attach->trigger_name, S_IFREG | 0600, 0) != 0 ||
        fchownat(attach->directory_fd, attach->trigger_name, target_files_get_uid(attach->process),
                 (gid_t)-1, AT_SYMLINK_NOFOLLOW) != 0)
        return FAIL(error, "cannot create /tmp/%s for it: %s; start it under perfdbg",
                    attach->trigger_name, g_strerror(errno));
    attach->is_triggered = true;
    kill(attach->process->pid, SIGQUIT);
    return true;
}

static bool send_load_request(JavaAttach *attach, GError **error) {
    int connection_fd =
        agent_endpoint_open_socket(attach->directory_fd, attach->socket_name, SOCK_STREAM, false);
    if (connection_fd < 0 && (errno == ENOENT || errno == ECONNREFUSED))
        return attach->is_triggered || trigger_attach_listener(attach, error);
    if (connection_fd < 0)
        return errno == EAGAIN ||
               FAIL(
                   error,
                   "cannot connect to its attach socket /tmp/%s: %s; run perfdbg as the JVM's user",
                   attach->socket_name, g_strerror(errno));
    attach->connection_fd = connection_fd;
    if (attach->is_triggered)
        unlinkat(attach->directory_fd, attach->trigger_name, 0);
    if (agent_endpoint_get_peer_pid(connection_fd) != attach->process->pid)
        return FAIL(error,
                    "its attach socket /tmp/%s belongs to another process; start it under perfdbg",
                    attach->socket_name);
    /* The protocol version, the command and three arguments, each terminated by NUL. */
    g_autoptr(GString) request = g_string_new(nullptr);
    g_string_printf(request, "1%cload%c%s%ctrue%c%s", 0, 0,
                    attach->loads_by_path ? agent_endpoint_get_library_path(attach->endpoint)
                                          : AGENT_SONAME,
                    0, 0, agent_endpoint_get_options(attach->endpoint));
    send(connection_fd, request->str, request->len + 1, MSG_NOSIGNAL);
    return true;
}

/* Returns a description of the failure that `response` reports, or null if the agent started. */
static const char *get_load_error(const char *response) {
    const char *return_code = strstr(response, "return code: ");
    switch (return_code ? g_ascii_strtoll(strchr(return_code, ':') + 1, nullptr, 10) : -1) {
    case AGENT_STARTED:
        return nullptr;
    case AGENT_BUSY:
        return "another perfdbg is recording it; try again when that recording has ended";
    case AGENT_UNREACHABLE:
        return "its agent is not allowed to connect to perfdbg's socket";
    case AGENT_UNSUPPORTED:
        return "it lacks the JVMTI functions of OpenJDK 11 and later";
    default:
        return "it failed to load the agent; start it under perfdbg";
    }
}

static JavaAttachStatus receive_response(JavaAttach *attach, GError **error) {
    constexpr int MAX_RESPONSE_BYTES = 4096;
    char response_buffer[MAX_RESPONSE_BYTES];
    ssize_t size;
    while ((size = recv(attach->connection_fd, response_buffer,
                        MAX_RESPONSE_BYTES - attach->response->len, 0)) > 0)
        g_string_append_len(attach->response, response_buffer, size);
    if (size < 0 && errno == EAGAIN)
        return JAVA_ATTACH_PENDING;
    close(attach->connection_fd);
    attach->connection_fd = -1;
    const char *load_error = get_load_error(attach->response->str);
    if (!load_error)
        return JAVA_ATTACH_DONE;
    if (!attach->loads_by_path && !strstr(attach->response->str, "return code")) {
        attach->loads_by_path = true;
        g_string_truncate(attach->response, 0);
        return send_load_request(attach, error) ? JAVA_ATTACH_PENDING : JAVA_ATTACH_FAILED;
    }
    (void)FAIL(error, "%s (JVM response: %s)", load_error,
               g_strstrip(g_strdelimit(attach->response->str, "\n", ' ')));
    return JAVA_ATTACH_FAILED;
}

JavaAttachStatus java_attach_advance_state(JavaAttach *attach, GError **error) {
    if (attach->connection_fd >= 0)
        return receive_response(attach, error);
    return send_load_request(attach, error) ? JAVA_ATTACH_PENDING : JAVA_ATTACH_FAILED;
}
