#include "collector/hooks/hooks.h"

#include <gelf.h>
#include <string.h>

#include "base/library_names.h"
#include "symbols/code/forwarding.h"
#include "symbols/code/plt.h"
#include "symbols/dwarf/lines.h"
#include "symbols/elf/symtab.h"

/* The size of the function that a mark of perfdbg.h calls. */
constexpr int MARK_FUNCTION_BYTES = 6;

/* Records which functions of a custom allocator have been found in any module. */
typedef struct {
    bool has_allocate_function, has_release_function;
} AllocatorMatch;

struct Hooks {
    CollectorSettings settings;
    GHashTable *table; /* see hook_table.h */
    bool has_source_rows;
    AllocatorMatch allocator_matches[SETTINGS_MAX_ALLOCATORS];
    GHashTable *hooks_by_module; /* Module -> GArray of FoundHook */
};

typedef struct {
    GHashTable *table;
    Module *module;
    const char *file_name;
    GArray *found_hooks;
    GHashTable *try_addresses; /* the name of a non-blocking lock function -> its address */
    GArray *plt_entries;       /* read on first use */
    bool is_libc, is_loader;
} ModuleSearch;

Hooks *hooks_new(const CollectorSettings *settings) {
    Hooks *hooks = g_new(Hooks, 1);
    *hooks = (Hooks){*settings, hook_table_new(),
                     .hooks_by_module = g_hash_table_new_full(nullptr, nullptr, nullptr,
                                                              (GDestroyNotify)g_array_unref)};
    return hooks;
}

void hooks_free(Hooks *hooks) {
    g_hash_table_unref(hooks->table);
    g_hash_table_unref(hooks->hooks_by_module);
    g_free(hooks);
}

void hooks_add_rows(Hooks *hooks, HookRows rows) {
    hook_table_add_rows(hooks->table, rows);
    hooks->has_source_rows |= rows.row_count > 0;
}

bool hooks_has_source_rows(const Hooks *hooks) {
    return hooks->has_source_rows;
}

/* Appends `hook`, or merges it into the element that has the same address. */
static void add_hook(GArray *found_hooks, FoundHook hook) {
    for (guint i = 0; i < found_hooks->len; i++) {
        FoundHook *alias = &g_array_index(found_hooks, FoundHook, i);
        if (alias->address == hook.address) {
            alias->hook.may_unwind |= hook.hook.may_unwind;
            alias->group = MIN(alias->group, hook.group);
            return;
        }
    }
    g_array_append_val(found_hooks, hook);
}

static void visit_symbol(const Symbol *symbol, void *data) {
    ModuleSearch *search = data;
    const HookRow *row = hook_table_find_row(search->table, symbol->name);
    if (row)
        add_hook(search->found_hooks,
                 (FoundHook){symbol->address, symbol->size, row->name, row->group, row->hook});
    else if (hook_table_is_try_function(symbol->name))
        g_hash_table_insert(search->try_addresses, g_strdup(symbol->name),
                            GSIZE_TO_POINTER(symbol->address));
    search->is_libc |= strcmp(symbol->name, "__libc_start_main") == 0;
    search->is_loader |= strcmp(symbol->name, "_dl_rtld_di_serinfo") == 0;
}

/* Stricter than library_is_libc(), because the fast paths depend on the internals of glibc. */
static bool is_glibc(const char *file_name) {
    return strcmp(file_name, "libc.so.6") == 0;
}

static bool is_wrapper_for_import(ModuleSearch *search, const FoundHook *found_hook,
                                  const char *import_name) {
    if (!search->plt_entries)
        search->plt_entries = plt_read_entries(module_get_elf(search->module));
    for (guint i = 0; i < search->plt_entries->len; i++) {
        const PltEntry *entry = &g_array_index(search->plt_entries, PltEntry, i);
        if (strcmp(entry->name, import_name) == 0)
            return forwarding_is_wrapper(search->module, found_hook->address, entry->address);
    }
    return false;
}

static bool is_malloc_wrapper(ModuleSearch *search, const FoundHook *found_hook) {
    static const char *const unaligned_new_operators[] = {"_Znwm", "_Znam", "_ZnwmRKSt9nothrow_t",
                                                          "_ZnamRKSt9nothrow_t", nullptr};
    if (!g_strv_contains(unaligned_new_operators, found_hook->name))
        return is_glibc(search->file_name) && strcmp(found_hook->name, "realloc") == 0;
    return library_is_cxx_runtime(search->file_name) ||
           is_wrapper_for_import(search, found_hook, "malloc");
}

/* The minimal register save and the fast paths of stub/fast_path.c are valid only for functions
 * whose implementation is known. */
static void select_fast_paths(const Hooks *hooks, ModuleSearch *search, FoundHook *found_hook) {
    static const char *const basic_allocators[] = {"malloc", "calloc", "realloc", nullptr};
    Hook *hook = &found_hook->hook;
    bool is_release = hook->kind == HOOK_FREE || hook->kind == HOOK_RELEASE;
    bool is_basic_allocator = g_strv_contains(basic_allocators, found_hook->name);
    bool is_sampled = settings_get_heap_sample_bytes(&hooks->settings) &&
                      is_glibc(search->file_name) && is_basic_allocator;
    hook->forwards_to_malloc = is_malloc_wrapper(search, found_hook);
    hook->saves_minimal_registers =
        hook->forwards_to_malloc || (strstr(search->file_name, ".so") &&
                                     (is_release || is_basic_allocator || hook->try_offset));
    hook->has_fast_path =
        hook->saves_minimal_registers && (hook->forwards_to_malloc || is_release || is_sampled);
}

static bool should_hook(ModuleSearch *search, const FoundHook *found_hook) {
    /* glibc's loader has a small allocator of its own, which never frees. */
    bool can_have_allocator = search->is_libc || !search->is_loader;
    switch (found_hook->group) {
    case GROUP_ALLOCATOR:
        return can_have_allocator;
    case GROUP_DELETE:
        return can_have_allocator && !library_is_cxx_runtime(search->file_name) &&
               !is_wrapper_for_import(search, found_hook, "free");
    case GROUP_LOADER:
    case GROUP_MARK:
        return true;
    case GROUP_LIBC_AUXILIARY:
    case GROUP_LIBC_TRACED:
    case GROUP_GUARD:
        return search->is_libc || g_str_has_prefix(search->file_name, "libpthread");
    }
    return false;
}

static void find_marks(Module *module, GArray *found_hooks) {
    Elf *elf = module_get_elf(module);
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        Elf_Data *notes =
            segment.p_type != PT_NOTE
                ? nullptr
                : elf_getdata_rawchunk(elf, (int64_t)segment.p_offset, segment.p_filesz,
                                       segment.p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR);
        GElf_Nhdr note;
        size_t name_offset = 0, descriptor_offset = 0;
        for (size_t note_offset = 0;
             notes && (note_offset = gelf_getnote(notes, note_offset, &note, &name_offset,
                                                  &descriptor_offset));) {
            int32_t function_offset;
            if (note.n_namesz != sizeof "perfdbg" || note.n_descsz != sizeof function_offset ||
                memcmp((char *)notes->d_buf + name_offset, "perfdbg", note.n_namesz) != 0)
                continue;
            memcpy(&function_offset, (char *)notes->d_buf + descriptor_offset,
                   sizeof function_offset);
            add_hook(found_hooks, (FoundHook){segment.p_vaddr + descriptor_offset + function_offset,
                                              MARK_FUNCTION_BYTES,
                                              "perfdbg_mark",
                                              GROUP_MARK,
                                              {{HOOK_NOTIFY, NOTIFY_MARK}}});
        }
    }
}

/* Adds `hook` for each definition of the function `name`. Returns whether `module` has any. */
static bool find_custom_function(Module *module, const char *name, Hook hook, GArray *found_hooks) {
    g_autoptr(GArray) addresses = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    lines_find_function(module, name, addresses);
    for (guint i = 0; i < addresses->len; i++) {
        uint64_t address = g_array_index(addresses, uint64_t, i);
        const Symbol *symbol = symtab_find_symbol(module, address);
        if (!symbol || symbol->address == address)
            add_hook(found_hooks,
                     (FoundHook){address, symbol ? symbol->size : 0, name, GROUP_ALLOCATOR, hook});
    }
    return addresses->len > 0;
}

static void find_custom_allocators(Hooks *hooks, Module *module, GArray *found_hooks) {
    for (unsigned i = 0; hooks->settings.is_heap_enabled && i < hooks->settings.allocator_count;
         i++) {
        const CustomAllocator *allocator = &hooks->settings.allocators[i];
        Hook allocate_hook = {{HOOK_ALLOCATE, .size_argument = allocator->size_argument_position,
                               .may_unwind = true, .is_pooled = true}};
        Hook release_hook = {
            {HOOK_FREE, .block_argument = allocator->block_argument_position, .is_pooled = true}};
        AllocatorMatch *match = &hooks->allocator_matches[i];
        match->has_allocate_function |= find_custom_function(
            module, allocator->allocate_function_name, allocate_hook, found_hooks);
        match->has_release_function |=
            find_custom_function(module, allocator->free_function_name, release_hook, found_hooks);
    }
}

const GArray *hooks_find_module_hooks(Hooks *hooks, Module *module) {
    GArray *found_hooks = g_hash_table_lookup(hooks->hooks_by_module, module);
    if (found_hooks)
        return found_hooks;
    found_hooks = g_array_new(FALSE, FALSE, sizeof(FoundHook));
    g_autoptr(GHashTable) try_addresses =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    g_autofree char *file_name = g_path_get_basename(module_get_path(module));
    ModuleSearch search = {hooks->table, module, file_name, found_hooks, try_addresses};
    symtab_for_each_own_function(module, visit_symbol, &search);
    for (guint i = found_hooks->len; i-- > 0;) {
        FoundHook *hook = &g_array_index(found_hooks, FoundHook, i);
        const char *try_name = hook_table_find_row(hooks->table, hook->name)->try_name;
        uint64_t try_address =
            try_name ? GPOINTER_TO_SIZE(g_hash_table_lookup(try_addresses, try_name)) : 0;
        hook->hook.try_offset = try_address ? (int32_t)(try_address - hook->address) : 0;
        if (should_hook(&search, hook))
            select_fast_paths(hooks, &search, hook);
        else
            g_array_remove_index(found_hooks, i);
    }
    g_clear_pointer(&search.plt_entries, g_array_unref);
    find_marks(module, found_hooks);
    find_custom_allocators(hooks, module, found_hooks);
    g_hash_table_insert(hooks->hooks_by_module, module, found_hooks);
    return found_hooks;
}

const char *hooks_find_unmatched_allocator(const Hooks *hooks) {
    for (unsigned i = 0; hooks->settings.is_heap_enabled && i < hooks->settings.allocator_count;
         i++) {
        if (!hooks->allocator_matches[i].has_allocate_function)
            return hooks->settings.allocators[i].allocate_function_name;
        if (!hooks->allocator_matches[i].has_release_function)
            return hooks->settings.allocators[i].free_function_name;
    }
    return nullptr;
}

static void match_symbol(const Symbol *symbol, void *data) {
    Symbol *query = data;
    if (strcmp(symbol->name, query->name) == 0)
        query->address = symbol->address;
}

uint64_t hooks_find_symbol(Module *module, const char *name) {
    Symbol query = {name};
    symtab_for_each_own_function(module, match_symbol, &query);
    return query.address;
}
