/* Reads the rings, whose contents are untrusted, and merges their events in timestamp order. */
#pragma once

#include "collector/recording/stack_interner.h"
#include "collector/rings/rings.h"

typedef struct {
    void *owner; /* Ring.owner */
    uint64_t address;
    uint64_t size;
    uint32_t stack_id;
    StubEventKind kind;
    uint8_t detail;
    bool has_stack;
} Event;

typedef struct {
    /* Receives events in batches, so that the handler can prefetch the data of each. */
    void (*handle_events)(const Event *events, size_t event_count, void *data);
    /* Returns the id of a stack that the stub has copied. `size` bytes of it follow `caller`. */
    uint32_t (*unwind_stack_copy)(const StubCaller *caller, size_t size, void *data);
    void *data;
} EventSink;

/* Passes to `sink` every event that was published before the call. */
void drain_rings(Rings *rings, StackInterner *interner, EventSink sink);
