/* `locks`: contended locks with their waiters and holders, and deadlocks. */
#include <inttypes.h>

#include "analysis/run/contention.h"
#include "report/core/command_handlers.h"
#include "report/table/format.h"
#include "report/table/table_notes.h"

constexpr int DEFAULT_STACKS_PER_LOCK = 3;

static const char *const LOCK_KIND_NAMES[LOCK_KIND_COUNT] = {"mutex",     "rwlock",  "condition",
                                                             "semaphore", "barrier", "join",
                                                             "futex",     "monitor", "Object.wait"};

static Cell make_stacks_cell(const Analyzer *analyzer, const Contention *lock,
                             const GArray *stacks) {
    Table *table = table_new("stacks", LAYOUT_PARAGRAPHS);
    TABLE_ADD_COLUMNS(table, {nullptr, ""}, {"sync", nullptr}, {"syncn", nullptr}, {"stack", ""});
    size_t shown_count =
        MIN(stacks->len, analyzer_get_row_limit(analyzer, DEFAULT_STACKS_PER_LOCK));
    /* In CSV and JSON the limit applies only to the locks, so that each lock's stacks sum to its
     * total. */
    if (analyzer->output.display.mode != PRINT_TEXT)
        shown_count = stacks->len;
    for (size_t i = 0; i < shown_count; i++) {
        const LockStack *stack = &g_array_index(stacks, LockStack, i);
        const char *heading = table_printf(
            table, "%s, %s%s%s", format_duration(stack->time_ns).text,
            format_percentage(stack->time_ns, lock->time_ns).text, stack->wait_count ? ", in " : "",
            stack->wait_count ? format_quantity(stack->wait_count, "wait").text : "");
        TABLE_ADD_CELLS(table, cell_new_text(heading), cell_new_time(stack->time_ns),
                        cell_new_if_measured(stack->wait_count, cell_new_count(stack->wait_count)),
                        cell_new_stack(stack->trace_id));
    }
    if (shown_count < stacks->len)
        TABLE_ADD_CELLS(
            table,
            cell_new_text(table_printf(
                table, "and %s", format_quantity(stacks->len - shown_count, "more stack").text)),
            cell_new_empty(), cell_new_empty(), cell_new_empty());
    return cell_new_table(table);
}

static const char *format_lock_heading(Table *table, const Contention *lock) {
    constexpr int NOISE_MARGIN_NS = 100000000;
    g_autoptr(GString) text = g_string_new(nullptr);
    g_string_printf(text, "%s (%s): %s", lock->name, LOCK_KIND_NAMES[lock->lock.kind],
                    format_duration(lock->time_ns).text);
    if (lock->wait_count == 0)
        g_string_append(text, ", estimated from clock samples");
    else
        g_string_append_printf(text, " in %s, the longest %s",
                               format_quantity(lock->wait_count, "wait").text,
                               format_duration(lock->max_wait_ns).text);
    if (lock->is_runtime_internal)
        g_string_append(text, "; internal to the JVM");
    if (lock->sampled_ns / 2 > lock->time_ns + NOISE_MARGIN_NS)
        g_string_append_printf(
            text,
            "; clock samples show %s, including waits that were below the threshold or unfinished",
            format_duration(lock->sampled_ns).text);
    return table_printf(table, "%s", text->str);
}

static void add_deadlocks(Table *report, const View *view) {
    Profile *profile = view->profile;
    g_autoptr(GArray) steps = contention_list_deadlocks(view);
    Table *table = table_add_section(report, "deadlocks", LAYOUT_PARAGRAPHS, "DEADLOCK");
    table->precedes_rows = true;
    TABLE_ADD_COLUMNS(table, {nullptr, ""}, {"cycle", nullptr, COLUMN_MAX},
                      {"thread", nullptr, COLUMN_KEY}, {"lwp", nullptr, COLUMN_MAX},
                      {"lock", nullptr, COLUMN_KEY}, {"owner", nullptr, COLUMN_KEY},
                      {"owner_lwp", nullptr, COLUMN_MAX}, {"stack", ""});
    FOR_EACH (const DeadlockStep, step, steps) {
        const Thread *thread = profile_get_thread(profile, step->edge.thread_id);
        const Thread *owner = profile_get_thread(profile, step->edge.owner_thread_id);
        const char *lock_name =
            contention_get_lock_name(profile, profile_get_lock(profile, step->edge.lock_id));
        const char *heading = table_printf(
            table, "Cycle %u: thread %u (%s, LWP %" PRIu64 ") waits for %s, which thread %u holds",
            step->cycle_number, thread->number, thread->name, thread->lwp, lock_name,
            owner->number);
        TABLE_ADD_CELLS(table, cell_add_style(cell_new_text(heading), STYLE_HIGHLIGHT),
                        cell_new_count(step->cycle_number), cell_new_count(thread->number),
                        cell_new_count(thread->lwp), cell_new_text(lock_name),
                        cell_new_count(owner->number), cell_new_count(owner->lwp),
                        cell_new_stack(step->edge.trace_id));
    }
}

bool report_locks(Analyzer *analyzer, char *const *, GError **error) {
    View *view = analyzer_get_view(analyzer, error);
    if (!view)
        return false;
    g_autoptr(Table) table = table_new("locks", LAYOUT_PARAGRAPHS);
    TABLE_ADD_COLUMNS(table, {nullptr, ""}, {"name", nullptr, COLUMN_KEY},
                      {"kind", nullptr, COLUMN_KEY}, {"pid", nullptr, COLUMN_KEY},
                      {"sync", nullptr}, {"syncn", nullptr, COLUMN_SUM_IF_EXACT},
                      {"ulock", nullptr}, {"waiters", "Waiters", .nested_key = "stack"},
                      {"holders", "Holders, at release", .nested_key = "stack"});
    g_autoptr(GArray) locks = contention_list_locks(view);
    size_t shown_count = MIN(locks->len, analyzer_get_row_limit(analyzer, DEFAULT_STACK_LIMIT));
    for (size_t i = 0; i < shown_count; i++) {
        const Contention *lock = &g_array_index(locks, Contention, i);
        TABLE_ADD_CELLS(table, cell_new_text(format_lock_heading(table, lock)),
                        cell_new_text(lock->name), cell_new_text(LOCK_KIND_NAMES[lock->lock.kind]),
                        cell_new_count(profile_get_image(view->profile, lock->lock.image_id)->pid),
                        cell_new_time(lock->time_ns),
                        cell_new_if_measured(lock->wait_count, cell_new_count(lock->wait_count)),
                        cell_new_if_measured(view_has_source(view, SOURCE_CLOCK),
                                             cell_new_time(lock->sampled_ns)),
                        make_stacks_cell(analyzer, lock, lock->waiter_stacks),
                        make_stacks_cell(analyzer, lock, lock->holder_stacks));
    }
    add_deadlocks(table, view);
    table_add_limit_note(table, shown_count, locks->len);
    if (table_add_source_notes(table, view, SOURCE_SYNC) || locks->len)
        table_set_title(table, "%s",
                        locks->len ? "Locks, by the time that threads waited for them"
                                   : "No thread waited for a lock.");
    return analyzer_print_filtered_table(analyzer, table);
}
