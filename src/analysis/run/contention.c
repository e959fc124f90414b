#include "analysis/run/contention.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/model/frames.h"
#include "analysis/model/ranking.h"
#include "symbols/elf/symtab.h"
#include "symbols/names/demangle.h"

/* The sizes of glibc's types, each of which contains its futex word. A join waits on a word in the
 * thread descriptor. */
static const uint64_t lock_sizes[LOCK_KIND_COUNT] = {
    [LOCK_MUTEX] = 40,   [LOCK_RWLOCK] = 56, [LOCK_CONDITION] = 48, [LOCK_SEMAPHORE] = 32,
    [LOCK_BARRIER] = 32, [LOCK_JOIN] = 2304, [LOCK_FUTEX] = 4,
};

const char *contention_get_lock_name(Profile *profile, const Lock *lock) {
    if (lock->name)
        return lock->name;
    const Location *location = profile_get_location(profile, lock->location_id);
    Module *module = profile_get_module(profile, location->object_id);
    const Symbol *symbol = module ? symtab_find_symbol(module, location->address) : nullptr;
    g_autofree char *variable_name = symbol ? demangle_name(symbol->name) : nullptr;
    g_autoptr(GString) name = g_string_new(variable_name);
    if (!symbol)
        g_string_printf(name, "0x%" PRIx64, lock->address);
    else if (location->address != symbol->address)
        g_string_append_printf(name, "+0x%" PRIx64, location->address - symbol->address);
    return profile_intern_string(profile, name->str);
}

typedef struct {
    View *view;
    GArray *rows;
    GTree *rows_by_lock;   /* the index in `rows`, plus 1 */
    PairSet stack_keys;    /* interns pairs of a list and a trace id */
    GArray *stack_indices; /* uint32_t, indexed by key id minus 1: the index in the list */
} ContentionBuilder;

static int compare_lock_addresses(const void *left, const void *right, void *) {
    const Lock *left_lock = left, *right_lock = right;
    int order = ranking_compare_descending(right_lock->image_id, left_lock->image_id);
    return order ? order : ranking_compare_descending(right_lock->address, left_lock->address);
}

static int compare_lock_identities(const void *left, const void *right, void *data) {
    const Lock *left_lock = left, *right_lock = right;
    int order = ranking_compare_descending(left_lock->location_id, right_lock->location_id);
    if (order == 0)
        order = ranking_compare_descending(left_lock->kind, right_lock->kind);
    return order || left_lock->location_id ? order
                                           : compare_lock_addresses(left_lock, right_lock, data);
}

static Contention *get_or_add_row(ContentionBuilder *builder, const Lock *lock) {
    GArray *rows = builder->rows;
    size_t row_id = GPOINTER_TO_SIZE(g_tree_lookup(builder->rows_by_lock, lock));
    if (row_id == 0) {
        Contention row = {*lock, contention_get_lock_name(builder->view->profile, lock),
                          .waiter_stacks = g_array_new(false, true, sizeof(LockStack)),
                          .holder_stacks = g_array_new(false, true, sizeof(LockStack))};
        row_id = g_array_append_val(rows, row)->len;
        g_tree_insert(builder->rows_by_lock, g_memdup2(lock, sizeof *lock),
                      GSIZE_TO_POINTER(row_id));
    }
    return &g_array_index(rows, Contention, row_id - 1);
}

static void add_lock_stack(ContentionBuilder *builder, const Contention *row, bool is_holder,
                           LockStack new_stack) {
    GArray *lock_stacks = is_holder ? row->holder_stacks : row->waiter_stacks;
    uint32_t row_index = (uint32_t)(row - &g_array_index(builder->rows, Contention, 0));
    uint32_t key_id =
        pair_set_intern(&builder->stack_keys, 2 * row_index + is_holder, new_stack.trace_id);
    if (key_id > builder->stack_indices->len) {
        g_array_append_val(builder->stack_indices, lock_stacks->len);
        g_array_append_val(lock_stacks, new_stack);
        return;
    }
    LockStack *lock_stack = &g_array_index(
        lock_stacks, LockStack, g_array_index(builder->stack_indices, uint32_t, key_id - 1));
    lock_stack->time_ns += new_stack.time_ns;
    /* Several holders with the same stack can delay one wait, which counts once. */
    lock_stack->wait_count +=
        new_stack.latest_wait != lock_stack->latest_wait ? new_stack.wait_count : 0;
    lock_stack->latest_wait = new_stack.latest_wait;
}

static void add_traced_waits(ContentionBuilder *builder) {
    const View *view = builder->view;
    const Profile *profile = view->profile;
    FOR_EACH (const WaitEvent, wait, profile->waits) {
        if (!view_get_wait_amount(view, wait, METRIC_SYNCN))
            continue;
        Contention *row = get_or_add_row(builder, profile_get_lock(profile, wait->lock_id));
        row->time_ns += wait->duration_ns;
        row->wait_count++;
        row->max_wait_ns = MAX(row->max_wait_ns, wait->duration_ns);
        add_lock_stack(builder, row, false,
                       (LockStack){wait->trace_id, wait->duration_ns, 1, wait});
    }
    FOR_EACH (const HolderEvent, holder, profile->holders) {
        const WaitEvent *wait = &g_array_index(profile->waits, WaitEvent, holder->wait_index);
        if (view_get_wait_amount(view, wait, METRIC_SYNCN))
            add_lock_stack(builder,
                           get_or_add_row(builder, profile_get_lock(profile, wait->lock_id)), true,
                           (LockStack){holder->trace_id, holder->duration_ns, 1, wait});
    }
}

/* Returns the last lock that starts at or before `futex`, if it contains `futex`; otherwise null.
 */
static const Lock *find_enclosing_lock(GTree *locks, const Lock *futex) {
    GTreeNode *next_node = g_tree_upper_bound(locks, futex);
    GTreeNode *node = next_node ? g_tree_node_previous(next_node) : g_tree_node_last(locks);
    const Lock *lock = node ? g_tree_node_value(node) : nullptr;
    bool contains_futex = lock && lock->image_id == futex->image_id &&
                          futex->address - lock->address < lock_sizes[lock->kind];
    return contains_futex ? lock : nullptr;
}

static void add_clock_samples(ContentionBuilder *builder) {
    const Profile *profile = builder->view->profile;
    g_autoptr(GTree) traced_locks = g_tree_new_with_data(compare_lock_addresses, nullptr);
    FOR_EACH (Lock, lock, profile->locks)
        if (lock->kind != LOCK_FUTEX)
            g_tree_insert(traced_locks, lock, lock);
    FOR_EACH (const ClockEvent, event, profile->clock_samples) {
        Amount time_ns = view_get_clock_amount(builder->view, event, METRIC_ULOCK);
        if (time_ns == 0 || event->lock_id == 0)
            continue;
        const Lock *lock = profile_get_lock(profile, event->lock_id);
        const Lock *enclosing_lock =
            lock->kind == LOCK_FUTEX ? find_enclosing_lock(traced_locks, lock) : nullptr;
        Contention *row = get_or_add_row(builder, enclosing_lock ? enclosing_lock : lock);
        row->sampled_ns += time_ns;
        if (row->wait_count == 0) {
            row->time_ns += time_ns;
            add_lock_stack(builder, row, false, (LockStack){event->trace_id, time_ns, 0});
        }
    }
}

static int compare_lock_stacks(const void *left, const void *right) {
    return ranking_compare_descending(((const LockStack *)left)->time_ns,
                                      ((const LockStack *)right)->time_ns);
}

/* The purpose of a raw futex is unknown, so it is inferred from the innermost function names of the
 * stack with the longest wait time. */
static bool has_waiter_function(Profile *profile, const Contention *contention,
                                const char *const *substrings) {
    constexpr int MAX_LOCK_IMPLEMENTATION_FRAMES = 6;
    g_autoptr(GArray) frames = frames_resolve_trace(
        profile, g_array_index(contention->waiter_stacks, LockStack, 0).trace_id);
    for (unsigned i = 0; i < MIN(frames->len, MAX_LOCK_IMPLEMENTATION_FRAMES); i++)
        for (const char *const *substring = substrings; *substring; substring++)
            if (strstr(catalog_get_function(profile, g_array_index(frames, Frame, i).function_id)
                           ->name,
                       *substring))
                return true;
    return false;
}

bool contention_is_mutual_exclusion(Profile *profile, const Contention *contention) {
    static const char *const substrings[] = {"lll_lock_wait", "mutex_lock",    "_contended",
                                             "rwlock_",       "GOMP_critical", nullptr};
    LockKind kind = contention->lock.kind;
    return kind == LOCK_FUTEX ? has_waiter_function(profile, contention, substrings)
                              : kind == LOCK_MUTEX || kind == LOCK_RWLOCK || kind == LOCK_MONITOR;
}

/* A runtime's garbage collector and compiler threads are idle most of the time, even if support for
 * the language was not enabled, so Image.language is not tested. */
static bool is_runtime_internal(Profile *profile, const Contention *contention) {
    for (Language language = 0; contention->wait_count == 0 && language < LANGUAGE_COUNT;
         language++) {
        const char *const *substrings = language_get_traits(language)->idle_wait_functions;
        if (substrings && has_waiter_function(profile, contention, substrings))
            return true;
    }
    return false;
}

static int compare_rows(const void *left, const void *right) {
    const Contention *left_row = left, *right_row = right;
    return left_row->is_runtime_internal != right_row->is_runtime_internal
               ? left_row->is_runtime_internal - right_row->is_runtime_internal
               : ranking_compare_descending(left_row->time_ns, right_row->time_ns);
}

static void clear_row(void *data) {
    Contention *row = data;
    g_array_unref(row->waiter_stacks);
    g_array_unref(row->holder_stacks);
}

GArray *contention_list_locks(View *view) {
    GArray *rows = g_array_new(false, false, sizeof(Contention));
    g_array_set_clear_func(rows, clear_row);
    g_autoptr(GTree) rows_by_lock =
        g_tree_new_full(compare_lock_identities, nullptr, g_free, nullptr);
    g_autoptr(GArray) stack_indices = g_array_new(false, false, sizeof(uint32_t));
    ContentionBuilder builder = {view, rows, rows_by_lock, .stack_indices = stack_indices};
    if (view_has_source(view, SOURCE_SYNC))
        add_traced_waits(&builder);
    add_clock_samples(&builder);
    pair_set_clear(&builder.stack_keys);
    FOR_EACH (Contention, row, rows) {
        g_array_sort(row->waiter_stacks, compare_lock_stacks);
        g_array_sort(row->holder_stacks, compare_lock_stacks);
        row->is_runtime_internal = is_runtime_internal(view->profile, row);
    }
    g_array_sort(rows, compare_rows);
    return rows;
}

GArray *contention_list_deadlocks(const View *view) {
    const Profile *profile = view->profile;
    g_autofree const DeadlockEvent **latest_edges =
        g_new0(const DeadlockEvent *, profile->threads->len);
    FOR_EACH (const DeadlockEvent, edge, profile->deadlocks)
        if (view->selected_images[profile_get_thread(profile, edge->thread_id)->image_id])
            latest_edges[edge->thread_id] = edge;
    GArray *steps = g_array_new(false, false, sizeof(DeadlockStep));
    unsigned cycle_count = 0;
    for (uint32_t first_thread_id = 1; first_thread_id < profile->threads->len; first_thread_id++) {
        cycle_count += latest_edges[first_thread_id] != nullptr;
        for (uint32_t thread_id = first_thread_id; latest_edges[thread_id];) {
            DeadlockStep step = {cycle_count, *g_steal_pointer(&latest_edges[thread_id])};
            g_array_append_val(steps, step);
            thread_id = step.edge.owner_thread_id;
        }
    }
    return steps;
}
