#include "symbols/elf/debuginfod.h"

#include <dlfcn.h>
#include <glib.h>
#include <unistd.h>

char *debuginfod_fetch_file(const char *build_id) {
    if (g_strcmp0(g_getenv("PERFDBG_DEBUGINFOD"), "1") != 0)
        return nullptr;
    /* Linking libdebuginfod would load libcurl and its thirty dependencies at every startup. */
    void *library = dlopen("libdebuginfod.so.1", RTLD_LAZY | RTLD_NODELETE);
    if (!library)
        return nullptr;
    void *(*begin_client)(void) = dlsym(library, "debuginfod_begin");
    int (*find_debuginfo)(void *, const char *, int, char **) =
        dlsym(library, "debuginfod_find_debuginfo");
    void (*end_client)(void *) = dlsym(library, "debuginfod_end");

    char *path = nullptr;
    void *client = begin_client && find_debuginfo && end_client ? begin_client() : nullptr;
    if (client) {
        int fd = find_debuginfo(client, build_id, 0, &path); /* length 0: hexadecimal */
        if (fd >= 0)
            close(fd);
        end_client(client);
    }
    dlclose(library);
    return path;
}
