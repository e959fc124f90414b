#include "symbols/dwarf/types.h"

#include <string.h>

#include "base/for_each.h"
#include "symbols/code/result_flow.h"
#include "symbols/dwarf/container_type.h"
#include "symbols/elf/module_internal.h"
#include "symbols/elf/symtab.h"
#include "symbols/names/demangle.h"

/* The analysis of one call site, which is independent of the block size and the callers. */
typedef struct {
    ContainerMatch container_match;
    const char *element_type;
    ResultFlow *flow;           /* null until first needed */
    const TypeHint *named_hint; /* whose name `type_name` caches; formatting a type is slow */
    const char *type_name;
} SiteAnalysis;

static void free_site_analysis(void *data) {
    SiteAnalysis *analysis = data;
    g_clear_pointer(&analysis->flow, result_flow_free);
    g_free(analysis);
}

static void *create_site_cache(Module *) {
    return g_hash_table_new_full(nullptr, nullptr, nullptr, free_site_analysis);
}

static SiteAnalysis *analyze_site(CallSite site) {
    static const ModulePart site_cache_part = {create_site_cache,
                                               (GDestroyNotify)g_hash_table_unref};
    GHashTable *analyses = module_get_part(site.module, &site_cache_part);
    SiteAnalysis *analysis = g_hash_table_lookup(analyses, GSIZE_TO_POINTER(site.return_address));
    if (!analysis) {
        analysis = g_new0(SiteAnalysis, 1);
        analysis->container_match = container_type_classify_call(
            site.module, site.return_address - 1, &analysis->element_type);
        g_hash_table_insert(analyses, GSIZE_TO_POINTER(site.return_address), analysis);
    }
    return analysis;
}

static const char *infer_element_type(const CallSite *stack, size_t depth) {
    const char *ambiguous_type = nullptr;
    for (size_t i = 0; i < depth && stack[i].module; i++) {
        const SiteAnalysis *analysis = analyze_site(stack[i]);
        switch (analysis->container_match) {
        case CONTAINER_EXACT:
            return analysis->element_type;
        case CONTAINER_NONE:
            return ambiguous_type;
        case CONTAINER_AMBIGUOUS:
            ambiguous_type = analysis->element_type;
            break;
        case CONTAINER_WRAPPER:
            break;
        }
    }
    return ambiguous_type;
}

/* A program can also refer to a block by a pointer to a base class or to the first member. `size`
 * distinguishes those types from the block's own type. */
static bool is_hint_consistent(const TypeHint *hint, uint64_t size, bool is_single_object) {
    uint64_t type_size = die_type_get_size(hint->type);
    switch (hint->kind) {
    case TYPE_HINT_CONSTRUCTED:
        return type_size == size;
    case TYPE_HINT_PASSED:
        return type_size == size && die_type_is_class(hint->type) &&
               !(is_single_object && die_type_is_polymorphic(hint->type));
    case TYPE_HINT_STORED:
        return is_single_object ? type_size == size && !die_type_is_polymorphic(hint->type)
                                : type_size <= size;
    }
    g_assert_not_reached();
}

/* Returns a higher value for a more reliable `kind`. */
static int get_hint_priority(TypeHintKind kind) {
    switch (kind) {
    case TYPE_HINT_STORED:
        return 2;
    case TYPE_HINT_CONSTRUCTED:
        return 1;
    case TYPE_HINT_PASSED:
        return 0;
    }
    g_assert_not_reached();
}

static const TypeHint *select_best_hint(const ResultFlow *flow, uint64_t size,
                                        bool is_single_object) {
    const TypeHint *best_hint = nullptr;
    FOR_EACH (const TypeHint, hint, flow->hints)
        if ((!best_hint || get_hint_priority(hint->kind) > get_hint_priority(best_hint->kind)) &&
            is_hint_consistent(hint, size, is_single_object))
            best_hint = hint;
    return best_hint;
}

/* Continues to the caller through wrappers such as xmalloc(), which only return the block. */
static const char *infer_result_type(const CallSite *stack, size_t depth, uint64_t size) {
    bool is_single_object = false;
    for (size_t i = 0; i < depth && stack[i].module; i++) {
        Module *module = stack[i].module;
        SiteAnalysis *analysis = analyze_site(stack[i]);
        if (!analysis->flow)
            analysis->flow = result_flow_analyze_call(module, stack[i].return_address);
        is_single_object = is_single_object || analysis->flow->is_single_object;
        const TypeHint *hint = select_best_hint(analysis->flow, size, is_single_object);
        if (hint && hint != analysis->named_hint) {
            analysis->named_hint = hint;
            analysis->type_name =
                module_intern_string(module, die_type_format_name(module, hint->type));
        }
        if (hint)
            return analysis->type_name;
        if (!analysis->flow->is_returned || analysis->flow->is_retained)
            break;
    }
    return nullptr;
}

const char *types_infer_allocated_type(const CallSite *stack, size_t depth, uint64_t size) {
    depth = MIN(depth, TYPES_MAX_DEPTH);
    const char *element_type = infer_element_type(stack, depth);
    return element_type ? element_type : infer_result_type(stack, depth, size);
}

const char *types_get_vtable_class(Module *module, uint64_t address) {
    static const char vtable_prefix[] = "vtable for ";
    /* An object's vtable pointer skips the first 16 bytes: the offset to top and the RTTI
     * pointer. */
    const Symbol *symbol = symtab_find_symbol(module, address - 1);
    if (!symbol || !g_str_has_prefix(symbol->name, "_ZTV") || address < symbol->address + 16)
        return nullptr;
    g_autofree char *type_name = demangle_name(symbol->name);
    return g_str_has_prefix(type_name, vtable_prefix)
               ? module_intern_string(module, g_strdup(type_name + strlen(vtable_prefix)))
               : nullptr;
}
