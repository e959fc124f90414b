#include "collector/hooks/hook_table.h"

#include <string.h>

static const HookRow builtin_rows[] = {
    {"prctl", GROUP_GUARD, {{HOOK_PRCTL, NOTIFY_SANDBOXED}}},
    {"syscall", GROUP_GUARD, {{HOOK_SYSCALL, NOTIFY_SANDBOXED}}},
    {"setrlimit", GROUP_GUARD, {{HOOK_NOTIFY, NOTIFY_SETRLIMIT}}},
    {"prlimit", GROUP_GUARD, {{HOOK_NOTIFY, NOTIFY_PRLIMIT}}},
    {"mlockall", GROUP_GUARD, {{HOOK_NOTIFY, NOTIFY_MLOCKALL}}},
    {"_dl_debug_state", GROUP_LOADER, {{HOOK_NOTIFY, NOTIFY_LOADER}}},
};

static const char *const allocator_prefixes[] = {"_rjem_je_", "_rjem_", "je_", "mi_", "tc_"};

GHashTable *hook_table_new(void) {
    GHashTable *table = g_hash_table_new(g_str_hash, g_str_equal);
    hook_table_add_rows(table, (HookRows){builtin_rows, G_N_ELEMENTS(builtin_rows)});
    return table;
}

void hook_table_add_rows(GHashTable *table, HookRows rows) {
    for (size_t i = 0; i < rows.row_count; i++)
        g_hash_table_insert(table, (char *)rows.rows[i].name, (void *)&rows.rows[i]);
}

const HookRow *hook_table_find_row(GHashTable *table, const char *name) {
    /* A program can have tens of thousands of long C++ names, and every name in `table` is short.
     */
    constexpr int MAX_NAME_BYTES = 40;
    if (strnlen(name, MAX_NAME_BYTES) == MAX_NAME_BYTES)
        return nullptr;
    const HookRow *row = g_hash_table_lookup(table, name);
    for (size_t i = 0; !row && i < G_N_ELEMENTS(allocator_prefixes); i++)
        if (name[0] == allocator_prefixes[i][0] && g_str_has_prefix(name, allocator_prefixes[i])) {
            row = g_hash_table_lookup(table, name + strlen(allocator_prefixes[i]));
            return row && row->group == GROUP_ALLOCATOR ? row : nullptr;
        }
    return row;
}

bool hook_table_is_try_function(const char *name) {
    return g_str_has_prefix(name, "pthread_") && strstr(name, "_try");
}
