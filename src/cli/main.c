/* The entry point: selects the subcommand and checks that its output was written. */
#include <errno.h>
#include <locale.h>

#include "cli/message.h"
#include "cli/subcommands.h"

static int dispatch_subcommand(char **arguments, InheritedState *inherited_state) {
    if (g_strcmp0(arguments[0], "collect") == 0)
        return collect_main(arguments + 1, inherited_state);
    if (g_strcmp0(arguments[0], "print") == 0)
        return print_main(arguments + 1);
    if (g_strcmp0(arguments[0], "gui") == 0)
        return gui_main(arguments + 1, inherited_state);
    return shell_main(arguments, inherited_state);
}

int main(int argument_count, char **arguments) {
    g_auto(InheritedState) inherited_state;
    inherited_state_save(&inherited_state);
    /* LC_CTYPE is needed for character widths. Number formats must not depend on the locale. */
    setlocale(LC_CTYPE, "");
    int exit_status = dispatch_subcommand(arguments + (argument_count > 0), &inherited_state);
    if (fflush(stdout) != 0 && errno != EPIPE && exit_status == 0) {
        message_print(stderr, "cannot write the output to stdout: %s", g_strerror(errno));
        return STATUS_FAILED;
    }
    return exit_status;
}
