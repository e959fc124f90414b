/* The protocol between a client and its recorder, over a SOCK_SEQPACKET socket pair. */
#pragma once

#include <limits.h>

#include "collector/client/client.h"

typedef enum {
    CLIENT_REQUEST_SEIZE,      /* `argument` is the pid of a child that is about to exec */
    CLIENT_REQUEST_AWAIT_EXEC, /* responds once the child is halted at its first instruction */
    CLIENT_REQUEST_ATTACH,     /* `argument` is a pid */
    CLIENT_REQUEST_ATTACH_DESCENDANTS,
    CLIENT_REQUEST_DETACH, /* no response: the recorder exits */
    CLIENT_REQUEST_KILL,
    CLIENT_REQUEST_HALT,
    CLIENT_REQUEST_CONTINUE,
    CLIENT_REQUEST_RESTART_SYSCALLS,
    CLIENT_REQUEST_LIST_THREADS,
    CLIENT_REQUEST_GET_STACK,         /* `argument` is a tid */
    CLIENT_REQUEST_ADD_BREAKPOINT,    /* `argument` is its id, at `text` and `line` */
    CLIENT_REQUEST_DELETE_BREAKPOINT, /* `argument` is its id */
    CLIENT_REQUEST_OPEN,              /* `text` is the experiment's path; uses `settings` */
    CLIENT_REQUEST_CLOSE,
    CLIENT_REQUEST_PAUSE,
    CLIENT_REQUEST_RESUME,
    CLIENT_REQUEST_ADD_SAMPLE_POINT, /* `text` is the label */
    CLIENT_REQUEST_FLUSH,
    CLIENT_REQUEST_SCAN,
    CLIENT_REQUEST_GET_STATUS,
} ClientRequestKind;

typedef struct {
    ClientRequestKind kind;
    int argument;
    unsigned line;
    char text[PATH_MAX];
    CollectorSettings settings;
} ClientRequest;

/* A response is any number of PACKET_DATA, then PACKET_DONE or PACKET_FAILED. Events can arrive at
 * any time. */
typedef enum { PACKET_EVENT, PACKET_DATA, PACKET_DONE, PACKET_FAILED } PacketKind;

typedef struct {
    PacketKind kind;
    ClientEventKind event_kind;
    int value;
    pid_t tid;
    char data[4096]; /* only the used part is sent */
} Packet;

/* Runs the recorder on `socket_fd`. Precondition: the process has just been forked, with all
 * signals blocked. */
[[noreturn]] void recorder_main(int socket_fd, bool catches_interrupt);

/* Internal to client.c and client_start.c. */
Client *client_new(bool catches_interrupt, GError **error);
pid_t client_get_recorder_pid(const Client *client);
bool client_send_request(Client *client, ClientRequestKind kind, int argument, GError **error);
