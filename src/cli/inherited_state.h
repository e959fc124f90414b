/* The process state that perfdbg inherited from its parent. It is restored in every child, so that
 * a target starts as it would without perfdbg. */
#pragma once

#include <glib.h>
#include <signal.h>

typedef struct {
    char **environment;
    sigset_t signal_mask;
    bool is_sigchld_ignored;
} InheritedState;

/* Saves the state in `inherited_state`. Call it first in main(). Also resets SIGCHLD to SIG_DFL so
 * that waitpid() works, and opens /dev/null on each closed standard descriptor so that no other
 * file gets that number. */
void inherited_state_save(InheritedState *inherited_state);
void inherited_state_clear(InheritedState *inherited_state);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(InheritedState, inherited_state_clear)

/* Restores the signal state in a child, before exec. `data` is the saved state. */
void inherited_state_restore(void *data);
