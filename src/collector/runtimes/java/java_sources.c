#include "collector/runtimes/java/java_sources.h"

#include <string.h>

/* The number of levels from build/classes/java/main up to its project directory. */
constexpr int MAX_PARENT_LEVELS = 4;

/* MAX_ROOTS limits the file system lookups for each class, and MAX_CLASS_PATH_ENTRIES those for
 * each JVM. */
constexpr int MAX_ROOTS = 32;
constexpr int MAX_CLASS_PATH_ENTRIES = 64;

static void add_source_roots(GPtrArray *roots, const char *directory) {
    static const char *const conventional_roots[] = {"", "src", "src/main/java", "src/test/java"};
    for (size_t i = 0; i < G_N_ELEMENTS(conventional_roots) && roots->len < MAX_ROOTS; i++) {
        g_autofree char *root = g_canonicalize_filename(conventional_roots[i], directory);
        if (!g_ptr_array_find_with_equal_func(roots, root, g_str_equal, nullptr) &&
            g_file_test(root, G_FILE_TEST_IS_DIR))
            g_ptr_array_add(roots, g_steal_pointer(&root));
    }
}

GPtrArray *java_sources_find_roots(pid_t pid, const char *class_path) {
    GPtrArray *roots = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *link_path = g_strdup_printf("/proc/%d/cwd", pid);
    g_autofree char *working_directory = g_file_read_link(link_path, nullptr);
    if (!working_directory || !g_path_is_absolute(working_directory))
        return roots;
    g_auto(GStrv) entries = g_strsplit(class_path, ":", MAX_CLASS_PATH_ENTRIES);
    for (int level = 0; level <= MAX_PARENT_LEVELS; level++) {
        for (char **entry = entries; *entry; entry++) {
            g_autofree char *relative_path = *entry;
            g_autofree char *directory = g_canonicalize_filename(relative_path, working_directory);
            add_source_roots(roots, directory);
            *entry = g_path_get_dirname(directory);
        }
        add_source_roots(roots, working_directory);
    }
    return roots;
}

char *java_sources_find_file(const GPtrArray *roots, const char *class_name,
                             const char *file_name) {
    const char *last_dot = strrchr(class_name, '.');
    g_autofree char *package =
        g_strndup(class_name, last_dot ? (size_t)(last_dot + 1 - class_name) : 0);
    g_autofree char *relative_path =
        g_strconcat(g_strdelimit(package, ".", '/'), file_name, nullptr);
    for (unsigned i = 0; roots && i < roots->len; i++) {
        g_autofree char *path = g_build_filename(roots->pdata[i], relative_path, nullptr);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    return g_steal_pointer(&relative_path);
}
