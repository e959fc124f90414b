#include "cli/inherited_state.h"

#include <fcntl.h>

void inherited_state_save(InheritedState *inherited_state) {
    inherited_state->environment = g_get_environ();
    sigprocmask(SIG_BLOCK, nullptr, &inherited_state->signal_mask);
    inherited_state->is_sigchld_ignored = signal(SIGCHLD, SIG_DFL) == SIG_IGN;

    /* open() returns the lowest free descriptor. O_CLOEXEC closes it again in a child. */
    for (int fd = 0; fd < 3; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDWR | O_CLOEXEC);
}

void inherited_state_clear(InheritedState *inherited_state) {
    g_strfreev(inherited_state->environment);
}

void inherited_state_restore(void *data) {
    const InheritedState *inherited_state = data;
    if (inherited_state->is_sigchld_ignored)
        signal(SIGCHLD, SIG_IGN);
    sigprocmask(SIG_SETMASK, &inherited_state->signal_mask, nullptr);
}
