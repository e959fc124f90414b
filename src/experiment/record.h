/* The records of an experiment: the only interface between recording and analysis.
 *
 * Objects, codes, locations, stacks, images, threads, sites, slices and locks have ids, which count
 * from 1 for each kind in record order. An `*_id` member refers only to an earlier record, and 0
 * means none. The order of the members is part of the file format, but their names are not. Each
 * `time_ns` is relative to the opening of the experiment. */
#pragma once

#include <stdint.h>

/* A load object: an executable, a shared library or the vdso. An object with an empty `identity`
 * has no file, and represents the code that a runtime generates. */
typedef struct {
    const char *path;     /* in the target's mount namespace */
    const char *identity; /* see module_get_identity(); also its file name in the archive */
} ObjectRecord;

typedef enum { LANGUAGE_OTHER, LANGUAGE_JAVA, LANGUAGE_COUNT } Language;

/* A source position reported by a runtime, for code that is not in any file. */
typedef struct {
    uint64_t language;
    const char *function_name; /* in Java, "package.Class.method" */
    const char *file_path;     /* "" if unknown */
    uint64_t line;             /* 0 if unknown */
} CodeRecord;

typedef enum {
    LOCATION_PC,             /* the next instruction to execute, or a variable */
    LOCATION_RETURN_ADDRESS, /* a return address; the call instruction contains `address` - 1 */
    LOCATION_TRUNCATED, /* the outermost frame of a stack whose remaining callers are unknown */
    LOCATION_OVERHEAD,  /* perfdbg's own code in the target */
    LOCATION_KIND_COUNT
} LocationKind;

typedef struct {
    uint64_t kind;
    uint64_t object_id; /* 0 for code outside any load object */
    uint64_t address;   /* the ELF virtual address; if `object_id` is 0, the runtime address */
    uint64_t code_id;   /* replaces `address` if the object has no file */
} LocationRecord;

/* Assigns an object and a code to an earlier location that had no object, for a runtime that
 * reports its generated code only after the location was recorded. */
typedef struct {
    uint64_t location_id;
    uint64_t object_id;
    uint64_t code_id;
} NamingRecord;

/* The stack `parent_id` plus one inner frame. Stack 0 is empty, and is used for time that no clock
 * sample covers. */
typedef struct {
    uint64_t parent_id;
    uint64_t location_id;
} StackRecord;

/* A process image: one process from its fork, exec or attach to its exit, exec or detach. */
typedef struct {
    uint64_t time_ns;
    uint64_t pid;
    uint64_t parent_pid;
    uint64_t program_object_id; /* the executable's object */
    const char *command_line;   /* its arguments, joined by spaces */
} ImageRecord;

typedef enum { END_EXIT, END_SIGNAL, END_EXEC, END_UNRECORDED, END_KIND_COUNT } EndKind;

typedef struct {
    uint64_t time_ns;
    uint64_t image_id;
    uint64_t kind;
    uint64_t status; /* the exit status or the signal */
} ImageEndRecord;

/* The first thread of an image is its main thread, unless that has already exited. */
typedef struct {
    uint64_t time_ns;
    uint64_t image_id;
    uint64_t lwp;
    const char *name;
} ThreadRecord;

typedef struct {
    uint64_t thread_id;
    const char *name;
} ThreadNameRecord;

typedef struct {
    uint64_t time_ns;
    uint64_t thread_id;
} ThreadEndRecord;

typedef enum {
    POINT_OPEN,
    POINT_CLOSE,
    POINT_PAUSE,
    POINT_RESUME,
    POINT_PERIOD,
    POINT_MANUAL,
    POINT_STOP,
    POINT_KIND_COUNT
} PointKind;

/* A sample point. An event belongs to the sample interval that starts at the last point before its
 * record. A complete experiment ends with a POINT_CLOSE record. */
typedef struct {
    uint64_t time_ns;
    uint64_t kind;
    const char *label; /* "" for none */
} PointRecord;

typedef enum {
    STATE_USER,
    STATE_SYSTEM,
    STATE_RUNNABLE,
    STATE_LOCK,
    STATE_SLEEP,
    STATE_IO,
    STATE_TEXT_FAULT,
    STATE_DATA_FAULT,
    STATE_STOPPED,
    STATE_COUNT
} ThreadState;

/* The thread was in `state`, with the stack `stack_id`, for the `duration_ns` before `time_ns`. */
typedef struct {
    uint64_t time_ns;
    uint64_t duration_ns;
    uint64_t thread_id;
    uint64_t stack_id;
    uint64_t state;
    uint64_t cpu;     /* the CPU number plus 1, or 0 if the thread was not on a CPU */
    uint64_t lock_id; /* in STATE_LOCK, the lock that the thread was blocked on */
} ClockRecord;

typedef enum {
    SITE_HEAP,    /* blocks from an allocator */
    SITE_MAPPING, /* pages of the program's own anonymous mappings; not part of heap metrics */
    SITE_OBJECT,  /* managed objects, for which only the allocation is recorded; see NOTE_JAVA */
    SITE_KIND_COUNT
} SiteKind;

/* An allocation site: blocks of one size that one thread allocates with one stack. With heap
 * sampling at an interval of I bytes, each recorded heap block represents 1 / (1 - exp(-max(size,
 * 1) / I)) blocks. */
typedef struct {
    uint64_t kind;
    uint64_t thread_id;
    uint64_t stack_id;
    uint64_t size;
    const char *class_name; /* of a SITE_OBJECT, in source notation */
} SiteRecord;

/* Up to about Manifest.slice_ns of one image's heap events, which follow as HeapRecords and
 * FreeRecords. A slice never spans a sample point, and an empty slice is not written. */
typedef struct {
    uint64_t time_ns; /* of its end */
    uint64_t image_id;
    uint64_t peak_bytes; /* the maximum size of the image's recorded live blocks */
} SliceRecord;

/* The block counts of one site in the current slice. */
typedef struct {
    uint64_t site_id;
    uint64_t allocated_count;
    uint64_t freed_count;     /* of the blocks allocated in this slice */
    uint64_t temporary_count; /* blocks freed in this slice before their thread's next allocation */
    uint64_t realloc_growth_count; /* the allocations in which realloc enlarged a smaller block */
    int64_t peak_extra_count; /* live blocks at the slice's peak, minus live blocks at its end */
} HeapRecord;

/* Blocks of an earlier slice that were freed in the current one. */
typedef struct {
    uint64_t site_id;
    uint64_t slice_id;
    uint64_t block_count;
} FreeRecord;

/* A leak scan of one image. Its LeakRecords follow. It supersedes earlier scans of the image. */
typedef struct {
    uint64_t time_ns;
    uint64_t image_id;
} ScanRecord;

/* Unreachable blocks of one site and slice. */
typedef struct {
    uint64_t site_id;
    uint64_t slice_id;
    uint64_t direct_count;
    uint64_t indirect_count; /* pointed to by other unreachable blocks */
} LeakRecord;

/* The number of a site's blocks, live at the latest scan, whose first word points into a load
 * object's read-only data. For a C++ object, that is the vtable pointer. */
typedef struct {
    uint64_t site_id;
    uint64_t location_id;
    uint64_t block_count;
} VtableRecord;

typedef enum {
    /* Counters: the increase since the image's previous UsageRecords. */
    USAGE_USER_NS,
    USAGE_SYSTEM_NS,
    USAGE_MINOR_FAULTS,
    USAGE_MAJOR_FAULTS,
    USAGE_BLOCKS_IN,
    USAGE_BLOCKS_OUT,
    USAGE_CHARS_IN,
    USAGE_CHARS_OUT,
    USAGE_READ_CALLS,
    USAGE_WRITE_CALLS,
    USAGE_VOLUNTARY_SWITCHES,
    USAGE_INVOLUNTARY_SWITCHES,
    USAGE_SIGNALS,
    /* Gauges: the value in bytes at the end of the sample interval. */
    USAGE_RESIDENT,
    USAGE_RESIDENT_ANONYMOUS,
    USAGE_RESIDENT_FILE,
    USAGE_RESIDENT_SHARED,
    USAGE_RESIDENT_STACKS,
    USAGE_RESIDENT_OVERHEAD, /* perfdbg's own mappings, which USAGE_RESIDENT includes */
    USAGE_WORKING_SET,
    USAGE_KIND_COUNT
} UsageKind;

/* One statistic of an image, written at the end of a sample interval or of the image. A statistic
 * that could not be measured has no record. */
typedef struct {
    uint64_t image_id;
    uint64_t kind;
    uint64_t value;
} UsageRecord;

typedef enum {
    LOCK_MUTEX,
    LOCK_RWLOCK,
    LOCK_CONDITION,
    LOCK_SEMAPHORE,
    LOCK_BARRIER,
    LOCK_JOIN,
    LOCK_FUTEX,
    LOCK_MONITOR,        /* entering a Java monitor; the lock's address is a serial number */
    LOCK_MONITOR_NOTIFY, /* waiting on a Java monitor in Object.wait() */
    LOCK_KIND_COUNT
} LockKind;

typedef struct {
    uint64_t image_id;
    uint64_t kind;
    uint64_t address;
    uint64_t location_id; /* its address in a load object's data, or 0 if it is in none */
    const char *name;     /* the name reported by its runtime, or "" */
} LockRecord;

/* A traced wait that ended at `time_ns`. */
typedef struct {
    uint64_t time_ns;
    uint64_t duration_ns;
    uint64_t thread_id;
    uint64_t stack_id;
    uint64_t lock_id;
} WaitRecord;

/* The part of the latest WaitRecord's duration that one lock holder caused. `stack_id` is the
 * holder's stack when it released the lock. */
typedef struct {
    uint64_t duration_ns;
    uint64_t thread_id;
    uint64_t stack_id;
} HolderRecord;

/* One edge of a deadlock cycle: `thread_id`, with the stack `stack_id`, waits for `lock_id`, which
 * `owner_thread_id` holds. */
typedef struct {
    uint64_t time_ns;
    uint64_t thread_id;
    uint64_t stack_id;
    uint64_t lock_id;
    uint64_t owner_thread_id;
} DeadlockRecord;

enum { SEGMENT_READ = 1, SEGMENT_WRITE = 2, SEGMENT_EXECUTE = 4, SEGMENT_SHARED = 8 };

/* A mapping at the end of a sample interval. A page count is -1 if it was not measured. */
typedef struct {
    uint64_t image_id;
    uint64_t start_address;
    uint64_t size;
    uint64_t access_flags; /* SEGMENT_* flags */
    int64_t resident_page_count;
    int64_t referenced_page_count; /* during the sample interval */
    int64_t modified_page_count;   /* during the sample interval */
    const char *name;
} SegmentRecord;

/* Consecutive pages of the latest segment that were modified during the sample interval. */
typedef struct {
    uint64_t first_page_index; /* relative to the start of the segment */
    uint64_t page_count;
} PagesRecord;

typedef enum {
    NOTE_WARNING,        /* `text` is shown with every report */
    NOTE_LOST_EVENTS,    /* `value` events could not be recorded */
    NOTE_HEAP_UNTRACED,  /* the image's heap was not traced, so its heap metrics are n/a */
    NOTE_BREAKPOINTS,    /* `text` is the kind of breakpoint used in the image */
    NOTE_SYNC_THRESHOLD, /* `value` is the minimum duration of a traced wait, in nanoseconds */
    /* The image is a JVM, described by `text`, whose objects and monitors are recorded. `value` is
       the object sampling interval in bytes, used instead of the manifest's; 0 records every
       object. */
    NOTE_JAVA,
    NOTE_KIND_COUNT
} NoteKind;

typedef struct {
    uint64_t image_id;
    uint64_t kind;
    uint64_t value;
    const char *text;
} NoteRecord;

/* The values are part of the file format: append new kinds. */
typedef enum {
    RECORD_OBJECT,
    RECORD_LOCATION,
    RECORD_STACK,
    RECORD_IMAGE,
    RECORD_IMAGE_END,
    RECORD_THREAD,
    RECORD_THREAD_NAME,
    RECORD_THREAD_END,
    RECORD_POINT,
    RECORD_CLOCK,
    RECORD_SITE,
    RECORD_SLICE,
    RECORD_HEAP,
    RECORD_FREE,
    RECORD_SCAN,
    RECORD_LEAK,
    RECORD_VTABLE,
    RECORD_USAGE,
    RECORD_LOCK,
    RECORD_WAIT,
    RECORD_HOLDER,
    RECORD_DEADLOCK,
    RECORD_SEGMENT,
    RECORD_PAGES,
    RECORD_NOTE,
    RECORD_CODE,
    RECORD_NAMING,
    RECORD_KIND_COUNT
} RecordKind;

typedef struct {
    RecordKind kind;
    union {
        ObjectRecord object;
        LocationRecord location;
        StackRecord stack;
        ImageRecord image;
        ImageEndRecord image_end;
        ThreadRecord thread;
        ThreadNameRecord thread_name;
        ThreadEndRecord thread_end;
        PointRecord point;
        ClockRecord clock;
        SiteRecord site;
        SliceRecord slice;
        HeapRecord heap;
        FreeRecord free;
        ScanRecord scan;
        LeakRecord leak;
        VtableRecord vtable;
        UsageRecord usage;
        LockRecord lock;
        WaitRecord wait;
        HolderRecord holder;
        DeadlockRecord deadlock;
        SegmentRecord segment;
        PagesRecord pages;
        NoteRecord note;
        CodeRecord code;
        NamingRecord naming;
    };
} Record;
