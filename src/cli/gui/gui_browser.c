#include "cli/gui/gui_browser.h"

#include <unistd.h>

#include "cli/message.h"

/* setsid() prevents a newly started browser from receiving the SIGINT of the Ctrl-C that terminates
 * perfdbg. */
static void prepare_browser_process(void *inherited_state) {
    setsid();
    inherited_state_restore(inherited_state);
}

static char *write_redirect_file(const char *url, GError **error) {
    g_autofree char *path = nullptr;
    int fd = g_file_open_tmp("perfdbg-XXXXXX.html", &path, error);
    if (fd < 0)
        return nullptr;
    dprintf(fd, "<!DOCTYPE html>\n<meta http-equiv=\"refresh\" content=\"0;url=%s\">\n", url);
    close(fd);
    return g_steal_pointer(&path);
}

char *gui_browser_open(const char *url, InheritedState *inherited_state) {
    if (!g_getenv("DISPLAY") && !g_getenv("WAYLAND_DISPLAY"))
        return nullptr;
    g_autoptr(GError) error = nullptr;
    char *path = write_redirect_file(url, &error);
    if (path)
        g_spawn_async(nullptr, (char *[]){(char *)"xdg-open", path, nullptr},
                      inherited_state->environment,
                      G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL,
                      prepare_browser_process, inherited_state, nullptr, &error);
    if (error)
        message_print(stderr, "cannot start a browser: %s; open the URL manually", error->message);
    return path;
}
