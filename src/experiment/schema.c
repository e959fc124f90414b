#include "experiment/schema.h"

#define FIELD(member, type, coding, domain) \
    {#member, offsetof(Record, member), FIELD_##type, CODING_##coding, domain}
#define NUMBER(member, coding) FIELD(member, NUMBER, coding, 0)
#define TIME(member) NUMBER(member, DELTA)
#define TEXT(member) FIELD(member, TEXT, PLAIN, 0)
#define ENUM(member, count) FIELD(member, ENUM, PLAIN, count)
#define REFERENCE(member, kind, coding) FIELD(member, REFERENCE, coding, RECORD_##kind)
#define OPTIONAL(member, kind, coding) FIELD(member, OPTIONAL, coding, RECORD_##kind)

#define FIELDS(...)                         \
    .fields = (const Field[]){__VA_ARGS__}, \
    .field_count = sizeof((const Field[]){__VA_ARGS__}) / sizeof(Field)
#define PARENT(kind) .has_parent = true, .parent_kind = RECORD_##kind

const Schema schemas[RECORD_KIND_COUNT] = {
    [RECORD_OBJECT] = {FIELDS(TEXT(object.path), TEXT(object.identity))},
    [RECORD_LOCATION] = {FIELDS(
        ENUM(location.kind, LOCATION_KIND_COUNT), OPTIONAL(location.object_id, OBJECT, PLAIN),
        NUMBER(location.address, DELTA), OPTIONAL(location.code_id, CODE, PLAIN))},
    [RECORD_STACK] = {FIELDS(OPTIONAL(stack.parent_id, STACK, AGE),
                             REFERENCE(stack.location_id, LOCATION, LATEST))},
    [RECORD_IMAGE] = {FIELDS(
        TIME(image.time_ns), NUMBER(image.pid, DELTA), NUMBER(image.parent_pid, DELTA),
        OPTIONAL(image.program_object_id, OBJECT, PLAIN), TEXT(image.command_line))},
    [RECORD_IMAGE_END] = {FIELDS(TIME(image_end.time_ns), REFERENCE(image_end.image_id, IMAGE, AGE),
                                 ENUM(image_end.kind, END_KIND_COUNT),
                                 NUMBER(image_end.status, PLAIN))},
    [RECORD_THREAD] = {FIELDS(TIME(thread.time_ns), REFERENCE(thread.image_id, IMAGE, AGE),
                              NUMBER(thread.lwp, DELTA), TEXT(thread.name))},
    [RECORD_THREAD_NAME] = {FIELDS(REFERENCE(thread_name.thread_id, THREAD, AGE),
                                   TEXT(thread_name.name))},
    [RECORD_THREAD_END] = {FIELDS(TIME(thread_end.time_ns),
                                  REFERENCE(thread_end.thread_id, THREAD, AGE))},
    [RECORD_POINT] = {FIELDS(TIME(point.time_ns), ENUM(point.kind, POINT_KIND_COUNT),
                             TEXT(point.label))},
    [RECORD_CLOCK] = {FIELDS(TIME(clock.time_ns), NUMBER(clock.duration_ns, PLAIN),
                             REFERENCE(clock.thread_id, THREAD, DELTA),
                             OPTIONAL(clock.stack_id, STACK, LATEST),
                             ENUM(clock.state, STATE_COUNT), NUMBER(clock.cpu, PLAIN),
                             OPTIONAL(clock.lock_id, LOCK, PLAIN))},
    [RECORD_SITE] = {FIELDS(
        ENUM(site.kind, SITE_KIND_COUNT), REFERENCE(site.thread_id, THREAD, PLAIN),
        OPTIONAL(site.stack_id, STACK, LATEST), NUMBER(site.size, PLAIN), TEXT(site.class_name))},
    [RECORD_SLICE] = {FIELDS(TIME(slice.time_ns), REFERENCE(slice.image_id, IMAGE, PLAIN),
                             NUMBER(slice.peak_bytes, DELTA))},
    [RECORD_HEAP] = {PARENT(SLICE), FIELDS(REFERENCE(heap.site_id, SITE, DELTA),
                                           NUMBER(heap.allocated_count, PLAIN),
                                           NUMBER(heap.freed_count, FIELD_DELTA),
                                           NUMBER(heap.temporary_count, PLAIN),
                                           NUMBER(heap.realloc_growth_count, PLAIN),
                                           NUMBER(heap.peak_extra_count, SIGNED))},
    [RECORD_FREE] = {PARENT(SLICE), FIELDS(REFERENCE(free.site_id, SITE, DELTA),
                                           REFERENCE(free.slice_id, SLICE, DELTA),
                                           NUMBER(free.block_count, PLAIN))},
    [RECORD_SCAN] = {FIELDS(TIME(scan.time_ns), REFERENCE(scan.image_id, IMAGE, PLAIN))},
    [RECORD_LEAK] = {PARENT(SCAN),
                     FIELDS(REFERENCE(leak.site_id, SITE, DELTA),
                            REFERENCE(leak.slice_id, SLICE, DELTA),
                            NUMBER(leak.direct_count, PLAIN), NUMBER(leak.indirect_count, PLAIN))},
    [RECORD_VTABLE] = {PARENT(SCAN), FIELDS(REFERENCE(vtable.site_id, SITE, DELTA),
                                            REFERENCE(vtable.location_id, LOCATION, LATEST),
                                            NUMBER(vtable.block_count, PLAIN))},
    [RECORD_USAGE] = {FIELDS(REFERENCE(usage.image_id, IMAGE, PLAIN),
                             ENUM(usage.kind, USAGE_KIND_COUNT), NUMBER(usage.value, PLAIN))},
    [RECORD_LOCK] = {FIELDS(REFERENCE(lock.image_id, IMAGE, PLAIN),
                            ENUM(lock.kind, LOCK_KIND_COUNT), NUMBER(lock.address, DELTA),
                            OPTIONAL(lock.location_id, LOCATION, LATEST), TEXT(lock.name))},
    [RECORD_WAIT] = {FIELDS(TIME(wait.time_ns), NUMBER(wait.duration_ns, PLAIN),
                            REFERENCE(wait.thread_id, THREAD, PLAIN),
                            OPTIONAL(wait.stack_id, STACK, LATEST),
                            REFERENCE(wait.lock_id, LOCK, PLAIN))},
    [RECORD_HOLDER] = {PARENT(WAIT), FIELDS(NUMBER(holder.duration_ns, PLAIN),
                                            REFERENCE(holder.thread_id, THREAD, PLAIN),
                                            OPTIONAL(holder.stack_id, STACK, LATEST))},
    [RECORD_DEADLOCK] = {FIELDS(TIME(deadlock.time_ns),
                                REFERENCE(deadlock.thread_id, THREAD, PLAIN),
                                OPTIONAL(deadlock.stack_id, STACK, PLAIN),
                                REFERENCE(deadlock.lock_id, LOCK, PLAIN),
                                REFERENCE(deadlock.owner_thread_id, THREAD, PLAIN))},
    [RECORD_SEGMENT] = {FIELDS(
        REFERENCE(segment.image_id, IMAGE, PLAIN), NUMBER(segment.start_address, DELTA),
        NUMBER(segment.size, PLAIN), ENUM(segment.access_flags, 2 * SEGMENT_SHARED),
        NUMBER(segment.resident_page_count, SIGNED), NUMBER(segment.referenced_page_count, SIGNED),
        NUMBER(segment.modified_page_count, SIGNED), TEXT(segment.name))},
    [RECORD_PAGES] = {PARENT(SEGMENT), FIELDS(NUMBER(pages.first_page_index, DELTA),
                                              NUMBER(pages.page_count, PLAIN))},
    [RECORD_NOTE] = {FIELDS(OPTIONAL(note.image_id, IMAGE, PLAIN), ENUM(note.kind, NOTE_KIND_COUNT),
                            NUMBER(note.value, PLAIN), TEXT(note.text))},
    [RECORD_CODE] = {FIELDS(ENUM(code.language, LANGUAGE_COUNT), TEXT(code.function_name),
                            TEXT(code.file_path), NUMBER(code.line, PLAIN))},
    [RECORD_NAMING] = {FIELDS(REFERENCE(naming.location_id, LOCATION, DELTA),
                              REFERENCE(naming.object_id, OBJECT, PLAIN),
                              REFERENCE(naming.code_id, CODE, LATEST))},
};
