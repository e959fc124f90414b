/* The protocol between the agent in a JVM and the recorder: one message for each packet of a Unix
 * socket. The agent stops when the socket closes, so it also stops if the recorder is killed. */
#pragma once

#include <signal.h>
#include <stdint.h>

/* The agent stays loaded, and a later attach finds it by AGENT_SONAME. Increment the version suffix
 * with any change to the layout or meaning of a message. CMakeLists.txt reads it. */
#define AGENT_SONAME "libperfdbg-java.so.1"

/* The file name prefix of the agent's temporary library and of its socket. */
#define AGENT_FILE_PREFIX "perfdbg-java-"

/* The result of loading the agent. Its option string is "INTERVAL,SOCKET_PATH", where INTERVAL is
 * the object sampling interval in bytes, or 0 for every object. */
enum { AGENT_STARTED, AGENT_BUSY, AGENT_UNREACHABLE, AGENT_UNSUPPORTED };

constexpr int AGENT_MAX_FRAMES = 4096;
constexpr int AGENT_MAX_PAYLOAD_BYTES = 16 * AGENT_MAX_FRAMES;

/* The metadata of a method or class is sent before any message refers to it, and may be sent
 * again. */
typedef enum : uint16_t {
    /* `value` is the signal that requests stacks, or 0. Strings: JVM version, class path. */
    AGENT_HANDSHAKE,
    /* Array: `value` AgentLines of the method `id`. Strings: class, name, source file. */
    AGENT_METHOD,
    AGENT_CLASS,  /* String: the descriptor of the class `id`. */
    AGENT_OBJECT, /* An object of `value` bytes and of the class `id`. Array: AgentFrames. */
    /* AGENT_MONITOR_ENTER and AGENT_MONITOR_WAIT start a wait on the object `value`, of the class
       `id`. If `value` equals `id`, the object is the class itself. Array: AgentFrames. */
    AGENT_MONITOR_ENTER,
    AGENT_MONITOR_WAIT,
    AGENT_WAIT_END,
    AGENT_STACK, /* The response to the request `id`. Array: AgentFrames; empty on failure. */
} AgentMessageKind;

enum {
    AGENT_STACK_TRUNCATED = 1,    /* the stack has more than AGENT_MAX_FRAMES frames */
    AGENT_IN_MONITOR = 2,         /* the thread is blocked on a monitor */
    AGENT_IN_SLEEP = 4,           /* the thread is in Thread.sleep() */
    AGENT_NO_OBJECT_SAMPLING = 8, /* in AGENT_HANDSHAKE: object sampling is unavailable */
};

/* Followed by its payload: an array, then NUL-terminated strings. */
typedef struct {
    AgentMessageKind kind;
    uint16_t flags;
    int32_t tid; /* in the JVM's PID namespace */
    uint64_t id;
    uint64_t value;
    uint64_t time_ns; /* CLOCK_MONOTONIC at the start or end of a wait */
} AgentMessage;

/* Frames are ordered innermost first. */
typedef struct {
    uint64_t method_id;     /* 0 if unknown */
    int64_t bytecode_index; /* negative if the frame has none */
} AgentFrame;

typedef struct {
    uint32_t bytecode_index;
    uint32_t line;
} AgentLine;

/* The recorder's only message: a request for the stack of a blocked thread. JVMTI has no kernel
 * thread ids, so the thread is identified by its CPU time, which is constant while it is
 * blocked. */
typedef struct {
    uint64_t request_id;
    uint64_t cpu_time_ns;
    int64_t tid;
} AgentStackRequest;

/* The siginfo_t of the signal that requests the stack of a running thread. */
typedef union {
    siginfo_t info;
    struct {
        int header[4]; /* si_signo, si_errno, si_code and padding */
        uint64_t request_id;
        /* The Java caller's registers if the thread is in native code; otherwise 0. */
        uint64_t caller_pc, caller_sp, caller_bp;
    };
} AgentSignal;

/* The si_code of an AgentSignal. With SI_QUEUE the kernel would interpret `request_id` as the
 * sender's pid and uid, and translate it for a receiver in another namespace. */
#define AGENT_SIGNAL_CODE SI_SIGIO
