#include "collector/recording/stack_interner.h"

#include <string.h>

static guint hash_location(const void *key) {
    const LocationRecord *location = key;
    return (guint)(location->address * 31 + location->object_id * 7919 + location->code_id * 31 +
                   location->kind);
}

static gboolean are_locations_equal(const void *left, const void *right) {
    return memcmp(left, right, sizeof(LocationRecord)) == 0;
}

uint32_t stack_interner_add_location(StackInterner *interner, LocationRecord location) {
    return interner->location_count = writer_add_record(
               interner->writer, &(Record){RECORD_LOCATION, .location = location});
}

const LocationRecord *stack_interner_find_location(const StackInterner *interner,
                                                   uint32_t location_id) {
    GHashTableIter iterator;
    void *location, *value;
    for (g_hash_table_iter_init(&iterator, interner->location_ids);
         g_hash_table_iter_next(&iterator, &location, &value);)
        if (GPOINTER_TO_UINT(value) == location_id)
            return location;
    return nullptr;
}

uint32_t stack_interner_intern_location(StackInterner *interner, LocationRecord location) {
    uint32_t location_id = GPOINTER_TO_UINT(g_hash_table_lookup(interner->location_ids, &location));
    if (location_id)
        return location_id;
    location_id = stack_interner_add_location(interner, location);
    g_hash_table_insert(interner->location_ids, g_memdup2(&location, sizeof location),
                        GUINT_TO_POINTER(location_id));
    return location_id;
}

StackInterner *stack_interner_new(Writer *writer, Archive *archive) {
    StackInterner *interner = g_new(StackInterner, 1);
    *interner =
        (StackInterner){writer, archive, g_hash_table_new(nullptr, nullptr),
                        g_hash_table_new_full(hash_location, are_locations_equal, g_free, nullptr)};
    interner->truncated_location_id =
        stack_interner_intern_location(interner, (LocationRecord){LOCATION_TRUNCATED});
    interner->overhead_location_id =
        stack_interner_intern_location(interner, (LocationRecord){LOCATION_OVERHEAD});
    return interner;
}

Archive *stack_interner_free(StackInterner *interner) {
    Archive *archive = interner->archive;
    g_hash_table_unref(interner->object_ids);
    g_hash_table_unref(interner->location_ids);
    pair_set_clear(&interner->stacks);
    g_free(interner);
    return archive;
}

static void archive_file(const char *name, int fd, void *archive) {
    archive_add_file(archive, name, fd);
}

uint32_t stack_interner_intern_object(StackInterner *interner, Module *module) {
    uint32_t object_id = GPOINTER_TO_UINT(g_hash_table_lookup(interner->object_ids, module));
    if (object_id)
        return object_id;
    object_id = writer_add_record(
        interner->writer,
        &(Record){RECORD_OBJECT, .object = {module_get_path(module), module_get_identity(module)}});
    g_hash_table_insert(interner->object_ids, module, GUINT_TO_POINTER(object_id));
    if (interner->archive)
        module_for_each_file(module, archive_file, interner->archive);
    return object_id;
}

uint32_t stack_interner_intern_address(StackInterner *interner, const ModuleMap *modules,
                                       LocationKind kind, Address address) {
    const LoadObject *object = module_map_find_object(modules, address);
    return stack_interner_intern_location(
        interner,
        (LocationRecord){kind, object ? stack_interner_intern_object(interner, object->module) : 0,
                         address - (object ? object->bias : 0)});
}

uint32_t stack_interner_intern_uncached_stack(StackInterner *interner, uint32_t parent_id,
                                              uint32_t location_id) {
    uint32_t stack_count = interner->stacks.pair_count;
    /* The new frames of a stack receive consecutive ids, so this check avoids most hash lookups. */
    if (parent_id < stack_count && interner->stacks.pairs[parent_id + 1].first == parent_id &&
        interner->stacks.pairs[parent_id + 1].second == location_id)
        return parent_id + 1;
    uint32_t stack_id = pair_set_intern(&interner->stacks, parent_id, location_id);
    if (stack_id > stack_count)
        writer_add_record(interner->writer,
                          &(Record){RECORD_STACK, .stack = {parent_id, location_id}});
    return stack_id;
}
