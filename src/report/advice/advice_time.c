/* Findings about time: locks, imbalance, thread count, paging and code layout. */
#include <math.h>

#include "analysis/code/code_locality.h"
#include "analysis/code/user_code.h"
#include "analysis/model/ranking.h"
#include "analysis/run/contention.h"
#include "analysis/run/imbalance.h"
#include "analysis/run/usage.h"
#include "report/advice/advice.h"
#include "report/table/format.h"
#include "symbols/code/disasm.h"

/* Several default clock intervals; a time below MIN_TIME_NS may be sampling noise. */
constexpr int MIN_TIME_NS = 50000000;

static double get_run_fraction(const AdviceContext *context, Amount time_ns) {
    return (double)time_ns / (double)context->duration_ns;
}

static bool is_significant_time(const AdviceContext *context, Amount time_ns) {
    return time_ns >= MIN_TIME_NS && time_ns >= context->duration_ns / 10;
}

/* Returns the id of the line of user code with the largest sum of `amounts`, which are indexed by
 * trace id; 0 if all are 0. */
static uint32_t find_top_line(const AdviceContext *context, const Amount *amounts) {
    const Profile *profile = context->view->profile;
    g_autofree Amount *sums = user_code_sum_by_line(profile, context->user_frames, amounts);
    g_autoptr(GArray) top_line_ids =
        ranking_select_top_indices(sums, nullptr, profile->catalog->lines->len, 1, nullptr);
    return top_line_ids->len ? g_array_index(top_line_ids, uint32_t, 0) : 0;
}

static void add_lock_finding(AdviceContext *context, const Contention *lock) {
    Table *table = context->table;
    const LockStack *waiter = &g_array_index(lock->waiter_stacks, LockStack, 0);
    const LockStack *holder =
        lock->holder_stacks->len ? &g_array_index(lock->holder_stacks, LockStack, 0) : nullptr;
    g_autofree char *wait_location =
        display_format_line(context->display, context->user_frames[waiter->trace_id]->line_id);
    const char *holder_text =
        holder ? table_printf(table, " The holder that releases it here caused %s of that.",
                              format_percentage(holder->time_ns, lock->time_ns).text)
        : lock->lock.kind == LOCK_MONITOR ? ""
                                          : " Record with '-s on' to identify its holders.";
    advice_add_finding(
        context,
        &(Finding){"lock", get_run_fraction(context, lock->time_ns), lock->time_ns, "seconds",
                   context->user_frames[holder ? holder->trace_id : waiter->trace_id]->line_id,
                   table_printf(table, "Contention on the lock %s", lock->name),
                   table_printf(table, "Threads waited %s for it, mostly in %s.%s",
                                format_duration(lock->time_ns).text, wait_location, holder_text),
                   "Move slow work out of the critical section, or split the lock. 'locks' "
                   "shows the stacks."});
}

void advice_find_lock_contention(AdviceContext *context) {
    Profile *profile = context->view->profile;
    g_autoptr(GArray) deadlocks = contention_list_deadlocks(context->view);
    if (deadlocks->len) {
        const DeadlockEvent *edge = &g_array_index(deadlocks, DeadlockStep, 0).edge;
        advice_add_finding(
            context,
            &(Finding){
                "deadlock", INFINITY, deadlocks->len, "threads",
                context->user_frames[edge->trace_id]->line_id, "A deadlock",
                table_printf(
                    context->table, "%s wait for each other's locks, among them %s.",
                    format_quantity(deadlocks->len, "thread").text,
                    contention_get_lock_name(profile, profile_get_lock(profile, edge->lock_id))),
                "Always acquire the locks in the same order. 'locks' shows the cycle."});
    }
    g_autoptr(GArray) locks = contention_list_locks(context->view);
    FOR_EACH (const Contention, lock, locks)
        if (is_significant_time(context, lock->time_ns) &&
            contention_is_mutual_exclusion(profile, lock))
            add_lock_finding(context, lock);
}

void advice_find_load_imbalance(AdviceContext *context) {
    Profile *profile = context->view->profile;
    Table *table = context->table;
    g_autoptr(GArray) regions = imbalance_list_regions(context->view);
    FOR_EACH (const Imbalance, region, regions) {
        Amount cost_ns = imbalance_get_cost(region);
        if (cost_ns < MIN_TIME_NS || cost_ns < context->duration_ns / 20 ||
            cost_ns < region->max_work_ns / 5)
            continue;
        const Function *function = catalog_get_function(profile, region->function_id);
        advice_add_finding(
            context,
            &(Finding){
                "imbalance", get_run_fraction(context, cost_ns), cost_ns, "seconds",
                catalog_add_line(profile, region->function_id, function->file_path,
                                 function->first_line),
                table_printf(table, "An imbalance of %s in an OpenMP region",
                             format_percentage(cost_ns, region->max_work_ns).text),
                table_printf(table,
                             "Across %s, the maximum work time was %s and the minimum %s. An even "
                             "distribution would save %s.",
                             format_quantity(region->thread_count, "thread").text,
                             format_duration(region->max_work_ns).text,
                             format_duration(region->min_work_ns).text,
                             format_duration(cost_ns).text),
                "Use schedule(dynamic) or schedule(guided), or split the work into smaller "
                "chunks."});
    }
}

static unsigned count_cpus_used(const View *view) {
    g_autoptr(GHashTable) cpus = g_hash_table_new(nullptr, nullptr);
    FOR_EACH (const ClockEvent, event, view->profile->clock_samples)
        if (event->cpu && view_get_clock_amount(view, event, METRIC_TOTALCPU))
            g_hash_table_add(cpus, GUINT_TO_POINTER(event->cpu));
    return g_hash_table_size(cpus);
}

/* METRIC_WAIT (run queue time) alone is not evidence, because other processes also cause it. The
 * mean number of runnable threads must exceed the number of CPUs. */
void advice_find_oversubscription(AdviceContext *context) {
    View *view = context->view;
    Amount runnable_ns = view_get_total(view, METRIC_WAIT);
    if (!is_significant_time(context, runnable_ns))
        return;
    Amount cpu_demand_ns = runnable_ns + view_get_total(view, METRIC_TOTALCPU);
    double mean_thread_count = get_run_fraction(context, cpu_demand_ns);
    unsigned cpu_count = count_cpus_used(view);
    if (cpu_count == 0 || mean_thread_count < fmax(1.5 * cpu_count, cpu_count + 1.25))
        return;
    Table *table = context->table;
    advice_add_finding(
        context,
        &(Finding){
            "threads", (double)runnable_ns / (double)cpu_demand_ns, runnable_ns, "seconds",
            find_top_line(context, view_get_amounts(view, METRIC_WAIT)),
            table_printf(table, "Too many threads for %s", format_quantity(cpu_count, "CPU").text),
            table_printf(table,
                         "On average %.1f threads were runnable. They waited %s for a CPU, %s of "
                         "that time.",
                         mean_thread_count, format_duration(runnable_ns).text,
                         format_percentage(runnable_ns, cpu_demand_ns).text),
            "Run about as many busy threads as there are CPUs, or give the program more CPUs."});
}

static void find_major_faults(AdviceContext *context, const Usage *resource_usage) {
    constexpr int MIN_FAULT_COUNT = 500;
    View *view = context->view;
    Amount fault_count = resource_usage->values[USAGE_MAJOR_FAULTS];
    Amount text_fault_ns = view_get_total(view, METRIC_TEXT),
           time_ns = text_fault_ns + view_get_total(view, METRIC_DATA);
    if (fault_count < MIN_FAULT_COUNT && !is_significant_time(context, time_ns))
        return;
    Table *table = context->table;
    advice_add_finding(
        context,
        &(Finding){"paging", get_run_fraction(context, time_ns), time_ns, "seconds",
                   find_top_line(context,
                                 view_get_amounts(view, text_fault_ns > time_ns / 2 ? METRIC_TEXT
                                                                                    : METRIC_DATA)),
                   "Paging from disk",
                   table_printf(table, "There were %s, and clock samples show %s spent in them.",
                                format_quantity(fault_count, "major page fault").text,
                                format_duration(time_ns).text),
                   "Access the data sequentially, read ahead with madvise(MADV_WILLNEED), or "
                   "make the working set fit in memory."});
}

static bool is_in_syscall(Profile *profile, uint32_t trace_id) {
    uint32_t stack_id = profile_get_trace_stack(profile, trace_id);
    const Location *leaf =
        profile_get_location(profile, profile_get_stack_location(profile, stack_id));
    Module *module = profile_get_module(profile, leaf->object_id);
    return module && disasm_is_after_syscall(module, leaf->address);
}

/* Returns the id of the line of user code with the most page fault time, which is the system time
 * outside system calls. If that time is insignificant, the faults happen inside system calls, as
 * when read() fills a new buffer, so all system time is used instead. The threshold is the smaller
 * of 5% of all system time, which unrelated system calls can inflate, and MIN_FAULT_COST_NS for
 * each of the `minor_fault_count` faults. */
static uint32_t find_faulting_line(const AdviceContext *context, Amount minor_fault_count) {
    constexpr int MIN_FAULT_COST_NS = 100; /* a lower bound on the cost of a minor fault */
    Profile *profile = context->view->profile;
    const Amount *system_times = view_get_amounts(context->view, METRIC_SYSTEM);
    g_autofree Amount *fault_times = g_new0(Amount, profile_get_trace_count(profile));
    Amount total_fault_ns = 0;
    for (uint32_t trace_id = 1; system_times && trace_id < profile_get_trace_count(profile);
         trace_id++) {
        if (system_times[trace_id] && !is_in_syscall(profile, trace_id))
            fault_times[trace_id] = system_times[trace_id];
        total_fault_ns += fault_times[trace_id];
    }
    Amount threshold_ns = MIN(view_get_total(context->view, METRIC_SYSTEM) / 20,
                              minor_fault_count * MIN_FAULT_COST_NS);
    return find_top_line(context, total_fault_ns > threshold_ns ? fault_times : system_times);
}

/* One fault per page is unavoidable, so only repeated faults on the same memory are reported. */
static void find_minor_faults(AdviceContext *context, const Usage *resource_usage) {
    constexpr int MIN_FAULT_COUNT = 20000;
    constexpr int MIN_FAULTS_PER_PAGE = 4;
    Amount fault_count = resource_usage->values[USAGE_MINOR_FAULTS],
           resident_bytes = resource_usage->values[USAGE_RESIDENT];
    Amount system_ns = resource_usage->values[USAGE_SYSTEM_NS];
    uint64_t page_bytes = profile_get_page_bytes(context->view->profile);
    Amount process_count = 0;
    for (uint32_t image_id = 1; image_id < context->view->profile->images->len; image_id++)
        process_count += context->view->selected_images[image_id];
    if (fault_count < MIN_FAULT_COUNT * process_count ||
        fault_count / MIN_FAULTS_PER_PAGE < resident_bytes / page_bytes ||
        system_ns < resource_usage->values[USAGE_USER_NS] / 4 || !resident_bytes)
        return;
    Table *table = context->table;
    advice_add_finding(
        context,
        &(Finding){
            "paging", get_run_fraction(context, system_ns), system_ns, "seconds",
            find_faulting_line(context, fault_count), "The same memory is paged in repeatedly",
            table_printf(table, "%s mapped %s, with at most %s resident. The system time was %s.",
                         format_quantity(fault_count, "minor page fault").text,
                         format_size(fault_count * page_bytes).text,
                         format_size(resident_bytes).text, format_duration(system_ns).text),
            "Reuse large buffers instead of freeing or unmapping them, or raise glibc's "
            "MALLOC_MMAP_THRESHOLD_ and MALLOC_TRIM_THRESHOLD_."});
}

void advice_find_paging(AdviceContext *context) {
    Usage resource_usage = usage_sum_selection(context->view);
    find_major_faults(context, &resource_usage);
    find_minor_faults(context, &resource_usage);
}

/* Clock samples cannot measure the time lost to poor locality, so the finding's `cost_fraction` is
 * 0 and it ranks last. */
void advice_find_low_code_locality(AdviceContext *context) {
    constexpr int MIN_PAGE_COUNT = 16;
    constexpr int MIN_SPREAD_FACTOR = 4;
    CodeLocality locality = code_locality_measure(context->view);
    if (locality.page_count < MIN_PAGE_COUNT ||
        locality.page_count < MIN_SPREAD_FACTOR * locality.packed_page_count)
        return;
    Table *table = context->table;
    const char *object_name = profile_get_object(context->view->profile, locality.object_id)->name;
    advice_add_finding(
        context,
        &(Finding){"layout", 0, locality.page_count - locality.packed_page_count, "pages",
                   locality.hottest_line_id,
                   table_printf(table, "Hot code spread over %s",
                                format_quantity(locality.page_count, "page").text),
                   table_printf(table, "The %s of %s that took %s would fit on %s.",
                                format_quantity(locality.function_count, "function").text,
                                object_name, format_duration(locality.time_ns).text,
                                format_quantity(locality.packed_page_count, "page").text),
                   table_printf(
                       table, "Link them contiguously, in the order that 'mapfile %s FILE' writes.",
                       object_name)});
}
