#include "analysis/heap/site_types.h"

#include "symbols/dwarf/types.h"

typedef struct {
    Profile *profile;
    SiteTypes *types;
    GHashTable *type_ids_by_name; /* keyed by the address of a name, interned or not */
} TypeResolver;

static uint32_t intern_type(const TypeResolver *resolver, const char *name) {
    void *type_id = name ? g_hash_table_lookup(resolver->type_ids_by_name, name) : nullptr;
    if (type_id || !name)
        return GPOINTER_TO_UINT(type_id);
    void *interned_name = (void *)profile_intern_string(resolver->profile, name);
    type_id = g_hash_table_lookup(resolver->type_ids_by_name, interned_name);
    if (!type_id) {
        type_id = GUINT_TO_POINTER(resolver->types->type_names->len);
        g_ptr_array_add(resolver->types->type_names, interned_name);
        g_hash_table_insert(resolver->type_ids_by_name, interned_name, type_id);
    }
    g_hash_table_insert(resolver->type_ids_by_name, (void *)name, type_id);
    return GPOINTER_TO_UINT(type_id);
}

/* A site whose type can only be inferred from its call site. */
typedef struct {
    uint32_t site_id;
    uint32_t trace_id;
    uint64_t size;
} UntypedSite;

static const char *infer_type_from_call_site(Profile *profile, const UntypedSite *site) {
    CallSite call_sites[TYPES_MAX_DEPTH];
    size_t depth = 0;
    for (uint32_t stack_id = profile_get_trace_stack(profile, site->trace_id);
         stack_id && depth < TYPES_MAX_DEPTH;
         stack_id = profile_get_stack_parent(profile, stack_id)) {
        const Location *location =
            profile_get_location(profile, profile_get_stack_location(profile, stack_id));
        if (location->kind != LOCATION_RETURN_ADDRESS)
            break;
        call_sites[depth++] =
            (CallSite){profile_get_module(profile, location->object_id), location->address};
    }
    return depth ? types_infer_allocated_type(call_sites, depth, site->size) : nullptr;
}

/* Blocks with the same size and stack rarely differ in class, so the most frequent class is used.
 */
static void assign_types_from_vtables(const TypeResolver *resolver) {
    Profile *profile = resolver->profile;
    g_autofree uint64_t *max_block_counts = g_new0(uint64_t, profile->sites->len);
    FOR_EACH (const VtableEvent, event, profile->vtables) {
        const Location *location = profile_get_location(profile, event->location_id);
        Module *module = profile_get_module(profile, location->object_id);
        const char *class_name =
            module ? types_get_vtable_class(module, location->address) : nullptr;
        if (class_name && event->block_count > max_block_counts[event->site_id]) {
            max_block_counts[event->site_id] = event->block_count;
            resolver->types->type_ids[event->site_id] = intern_type(resolver, class_name);
        }
    }
}

/* Sorts by trace id, so that consecutive sites share most of their stacks. Sites that need no
 * inference leave zeroed entries. */
static UntypedSite *sort_untyped_sites(const Profile *profile, const uint32_t *type_ids) {
    g_autofree uint32_t *next_indices = g_new0(uint32_t, profile_get_trace_count(profile) + 1);
    FOR_EACH (const Site, site, profile->sites)
        next_indices[site->trace_id + 1]++;
    for (uint32_t trace_id = 1; trace_id < profile_get_trace_count(profile); trace_id++)
        next_indices[trace_id] += next_indices[trace_id - 1];
    UntypedSite *untyped_sites = g_new0(UntypedSite, profile->sites->len);
    for (uint32_t site_id = 1; site_id < profile->sites->len; site_id++) {
        const Site *site = profile_get_site(profile, site_id);
        if (!type_ids[site_id] && !site->is_mapping)
            untyped_sites[next_indices[site->trace_id]++] =
                (UntypedSite){site_id, site->trace_id, site->size};
    }
    return untyped_sites;
}

const SiteTypes *site_types_infer(Profile *profile) {
    if (profile->site_types)
        return profile->site_types;
    SiteTypes *types = profile->site_types = g_new(SiteTypes, 1);
    *types = (SiteTypes){g_ptr_array_new(), g_new0(uint32_t, profile->sites->len)};
    g_ptr_array_add(types->type_names, nullptr);
    g_autoptr(GHashTable) type_ids_by_name = g_hash_table_new(nullptr, nullptr);
    TypeResolver resolver = {profile, types, type_ids_by_name};
    assign_types_from_vtables(&resolver);
    for (uint32_t site_id = 1; site_id < profile->sites->len; site_id++)
        if (profile_get_site(profile, site_id)->class_name)
            types->type_ids[site_id] =
                intern_type(&resolver, profile_get_site(profile, site_id)->class_name);
    g_autofree UntypedSite *untyped_sites = sort_untyped_sites(profile, types->type_ids);
    for (const UntypedSite *site = untyped_sites; site < untyped_sites + profile->sites->len;
         site++)
        if (site->site_id)
            types->type_ids[site->site_id] =
                intern_type(&resolver, infer_type_from_call_site(profile, site));
    return types;
}

void site_types_free(SiteTypes *types) {
    g_ptr_array_unref(types->type_names);
    g_free(types->type_ids);
    g_free(types);
}
