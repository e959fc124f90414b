#include "collector/shared/lock_table.h"

static void lock_free(void *data) {
    Lock *lock = data;
    g_ptr_array_unref(lock->waiters);
    g_free(lock);
}

GHashTable *lock_table_new(void) {
    return g_hash_table_new_full(nullptr, nullptr, nullptr, lock_free);
}

Lock *lock_table_find_lock(const RecordedProcess *image, Address address) {
    return g_hash_table_lookup(image->locks, GSIZE_TO_POINTER(address));
}

Lock *lock_table_get_or_add_lock(RecordedProcess *image, Address address, LockKind kind) {
    Lock *lock = lock_table_find_lock(image, address);
    if (!lock) {
        lock = g_memdup2(&(Lock){address, kind, .waiters = g_ptr_array_new()}, sizeof *lock);
        g_hash_table_insert(image->locks, GSIZE_TO_POINTER(address), lock);
    }
    /* The kind of a traced call is more specific than LOCK_FUTEX, and the memory of a lock can be
     * reused for another kind. */
    if (kind != LOCK_FUTEX && kind != lock->kind) {
        lock->kind = kind;
        lock->id = 0;
    }
    return lock;
}

void lock_table_remove_unused_lock(RecordedProcess *image, Lock *lock) {
    if (!lock->id && !lock->waiters->len)
        g_hash_table_remove(image->locks, GSIZE_TO_POINTER(lock->address));
}

uint32_t lock_table_get_lock_id(RecordedProcess *image, Lock *lock) {
    Recording *recording = image->recording;
    const ModuleMap *modules = image->process->space->modules;
    if (lock->id)
        return lock->id;
    uint32_t location_id = module_map_find_object(modules, lock->address)
                               ? stack_interner_intern_address(recording->interner, modules,
                                                               LOCATION_PC, lock->address)
                               : 0;
    return lock->id = RECORD(recording, RECORD_LOCK,
                             .lock = {image->id, lock->kind, lock->address, location_id});
}
