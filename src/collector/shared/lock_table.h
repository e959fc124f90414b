/* The locks of an image that some thread has waited for. */
#pragma once

#include "collector/recording/recorded_process.h"

typedef struct Lock {
    Address address;
    LockKind kind;
    uint32_t id;        /* the id of its RECORD_LOCK, or 0 until that is written */
    GPtrArray *waiters; /* the RecordedThreads that are in a traced wait for it */
} Lock;

GHashTable *lock_table_new(void);

/* Returns null if the table has no lock at `address`. */
Lock *lock_table_find_lock(const RecordedProcess *image, Address address);
Lock *lock_table_get_or_add_lock(RecordedProcess *image, Address address, LockKind kind);

/* Frees `lock` if it has no record and no waiter. No record is written for most locks. */
void lock_table_remove_unused_lock(RecordedProcess *image, Lock *lock);

/* Returns the id of the RECORD_LOCK of `lock`, which the first call writes. */
uint32_t lock_table_get_lock_id(RecordedProcess *image, Lock *lock);
