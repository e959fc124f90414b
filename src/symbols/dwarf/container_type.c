#include "symbols/dwarf/container_type.h"

#include <string.h>

#include "symbols/dwarf/lines.h"
#include "symbols/dwarf/units.h"

static bool has_any_prefix(const char *name, const char *const *prefixes) {
    for (; *prefixes; prefixes++)
        if (g_str_has_prefix(name, *prefixes))
            return true;
    return false;
}

/* Returns a copy of the T in "name<T, U>" or "name<T>", or null. */
static char *copy_first_type_argument(const char *name) {
    const char *open_bracket = name ? strchr(name, '<') : nullptr;
    int depth = 0;
    for (const char *cursor = open_bracket; cursor && *cursor; cursor++) {
        bool is_arrow = cursor[0] == '>' && cursor[-1] == '-';
        depth += (strchr("<([{", *cursor) != nullptr) - (strchr(">)]}", *cursor) && !is_arrow);
        if (depth == 0 || (depth == 1 && *cursor == ','))
            return g_strndup(open_bracket + 1, cursor - open_bracket - 1);
    }
    return nullptr;
}

static ContainerMatch classify_cxx_frames(const GArray *frames, char **type_name) {
    static const char *const allocator_prefixes[] = {
        "std::__new_allocator<", "__gnu_cxx::new_allocator<", "std::allocator<", nullptr};
    /* Matched by name, like std::string's members, because the shared libraries that define them
     * rarely have debug information. */
    static const char *const string_duplicator_names[] = {"strdup", "strndup", nullptr};
    for (unsigned i = 0; i < frames->len; i++) {
        const char *name = g_array_index(frames, SourceFrame, i).function_name;
        if (name && has_any_prefix(name, allocator_prefixes) &&
            g_str_has_suffix(name, ">::allocate"))
            *type_name = copy_first_type_argument(name);
        else if (name && (g_str_has_prefix(name, "std::string::") ||
                          g_strv_contains(string_duplicator_names, name)))
            *type_name = g_strdup("char");
        if (*type_name)
            return CONTAINER_EXACT;
        if (!name || !g_str_has_prefix(name, "std::__libcpp_"))
            return CONTAINER_NONE;
    }
    return CONTAINER_WRAPPER;
}

static bool is_rust_container(const char *name) {
    static const char *const vector_prefixes[] = {"alloc::raw_vec::RawVec<", "alloc::vec::Vec<",
                                                  nullptr};
    static const char *const smart_pointer_prefixes[] = {"alloc::boxed::Box<", "alloc::rc::Rc<",
                                                         "alloc::sync::Arc<", nullptr};
    return has_any_prefix(name, vector_prefixes) ||
           (has_any_prefix(name, smart_pointer_prefixes) &&
            (strstr(name, ">::new") || strstr(name, ">::try_new")));
}

static bool is_rust_allocator_wrapper(const char *name) {
    static const char *const prefixes[] = {"alloc::alloc::",
                                           "alloc::raw_vec::",
                                           "alloc::boxed::box_new",
                                           "std::alloc::",
                                           "std::sys::",
                                           "__rust",
                                           "__rdl_",
                                           nullptr};
    return has_any_prefix(name, prefixes);
}

/* Returns whether the out-of-line function belongs to the `alloc` crate. Its instantiations for two
 * types of equal size often have identical code, which the compiler merges. */
static bool is_in_alloc_crate(const GArray *frames) {
    const char *name = g_array_index(frames, SourceFrame, frames->len - 1).function_name;
    return name && g_str_has_prefix(name + (name[0] == '<'), "alloc::");
}

/* A symbol contains only "RawVec<T,A>". The DIE's name has the type arguments, as in "push<u8>". */
static ContainerMatch classify_rust_frames(const GArray *frames, Scope *scope, char **type_name) {
    for (unsigned i = 0; i < frames->len; i++, scope = scope ? scope->caller : nullptr) {
        const char *name = g_array_index(frames, SourceFrame, i).function_name;
        if (!name)
            return CONTAINER_NONE;
        name += name[0] == '<';
        /* In "<Vec<T> as Extend<&U>>::extend", the first argument may differ from the element
         * type. */
        if (is_rust_container(name) && !strstr(name, " as ") && scope &&
            (*type_name = copy_first_type_argument(dwarf_diename(&scope->die))))
            return is_in_alloc_crate(frames) ? CONTAINER_AMBIGUOUS : CONTAINER_EXACT;
        if (!is_rust_allocator_wrapper(name))
            return CONTAINER_NONE;
    }
    return CONTAINER_WRAPPER;
}

ContainerMatch container_type_classify_call(Module *module, uint64_t call_address,
                                            const char **type_name) {
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(SourceFrame));
    lines_get_frames(module, call_address, frames);
    char *owned_name = nullptr;
    ContainerMatch match = classify_cxx_frames(frames, &owned_name);
    if (match == CONTAINER_NONE) {
        Unit *unit = units_find_unit_by_address(module, call_address);
        match = classify_rust_frames(frames, unit ? unit_find_scope(unit, call_address) : nullptr,
                                     &owned_name);
    }
    *type_name = module_intern_string(module, owned_name);
    return match;
}
