/* The purposes of trap breakpoints. One breakpoint can have several. */
#pragma once

enum {
    TRAP_USER_BREAKPOINT = 1, /* a breakpoint of the user */
    TRAP_LOADER = 2, /* _dl_debug_state, which the dynamic loader calls on each load and unload */
    TRAP_SCOPE_ENTRY = 4,  /* the entry of the function of --during */
    TRAP_SCOPE_RETURN = 8, /* the return address of a call of that function */
    TRAP_HOOK_RETURN = 16, /* the return of a call that is hooked by a trap */
};
