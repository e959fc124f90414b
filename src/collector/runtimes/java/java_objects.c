#include "collector/runtimes/java/java_objects.h"

#include <string.h>

typedef struct {
    SiteRecord record;
    uint32_t id;
    uint64_t allocation_count; /* in the current slice */
} ObjectSite;

struct JavaObjects {
    RecordedProcess *image;
    GHashTable *sites;
    GPtrArray *active_sites; /* the sites with allocations in the current slice */
};

static guint hash_site(const void *key) {
    const SiteRecord *site = key;
    return (guint)(site->stack_id * 2654435761 + site->size * 31 + site->thread_id * 7919 +
                   (uintptr_t)site->class_name);
}

static gboolean is_same_site(const void *left, const void *right) {
    return memcmp(left, right, sizeof(SiteRecord)) == 0;
}

JavaObjects *java_objects_new(RecordedProcess *image) {
    JavaObjects *objects = g_new(JavaObjects, 1);
    *objects = (JavaObjects){image, g_hash_table_new_full(hash_site, is_same_site, g_free, nullptr),
                             g_ptr_array_new()};
    return objects;
}

void java_objects_free(JavaObjects *objects) {
    g_hash_table_unref(objects->sites);
    g_ptr_array_unref(objects->active_sites);
    g_free(objects);
}

void java_objects_add_allocation(JavaObjects *objects, const SiteRecord *record) {
    Recording *recording = objects->image->recording;
    ObjectSite *site = g_hash_table_lookup(objects->sites, record);
    if (!site) {
        site = g_new(ObjectSite, 1);
        *site = (ObjectSite){*record, RECORD(recording, RECORD_SITE, .site = *record)};
        g_hash_table_add(objects->sites, site);
    }
    if (site->allocation_count++ == 0)
        g_ptr_array_add(objects->active_sites, site);
    recording->counters.allocation_count++;
}

void java_objects_end_slice(JavaObjects *objects) {
    Recording *recording = objects->image->recording;
    if (objects->active_sites->len == 0)
        return;
    RECORD(recording, RECORD_SLICE,
           .slice = {recording_get_elapsed_ns(recording), objects->image->id});
    FOR_EACH_POINTER (ObjectSite, site, objects->active_sites) {
        RECORD(recording, RECORD_HEAP, .heap = {site->id, site->allocation_count});
        site->allocation_count = 0;
    }
    g_ptr_array_set_size(objects->active_sites, 0);
}
