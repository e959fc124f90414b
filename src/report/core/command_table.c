/* The table of report commands, with their help text. */
#include <limits.h>

#include "report/code/mapfile.h"
#include "report/core/command_handlers.h"
#include "report/export/export.h"
#include "report/web/web.h"

#define GROUP_CODE "Code reports"
#define GROUP_HEAP "Heap reports"
#define GROUP_RUN "Run reports"
#define GROUP_FILTERS "Selecting"
#define GROUP_OPTIONS "Presenting"
#define GROUP_FILES "Loading and writing"

/* The trailing fields of a row: argument counts, completion, flags and handler. */
#define REPORT(handler_function) .flags = REPORT_READS_EXPERIMENTS, .handler = (handler_function)
#define REPORT_WITH_ARGUMENTS(min_count, max_count, completion_kind, handler_function) \
    min_count, max_count, completion_kind, REPORT(handler_function)
#define FILTER(completion_kind, handler_function)                                 \
    1, 1, completion_kind, .flags = REPORT_READS_EXPERIMENTS | REPORT_IS_SETTING, \
        .handler = (handler_function)
#define SETTING(completion_kind, handler_function) \
    1, 1, completion_kind, .flags = REPORT_IS_SETTING, .handler = (handler_function)
#define CHOICE(keywords, handler_function) \
    1, 1, COMPLETE_CHOICES, keywords, REPORT_IS_SETTING, .handler = (handler_function)

#define LIST_HELP "A list contains numbers, ranges and names, as in 2,4,9-11 or worker*."
#define FUNCTION_HELP                                                                              \
    "F is a function's qualified name, its trailing components (push_back), its linkage name, or " \
    "a pattern with '*'."

static const ReportCommand commands[] = {
    {"summary", "Start here", "", "Overview of the run and its largest costs",
     "Shows the command, the functions with the most CPU time, the lines of user code that leaked, "
     "allocated and waited most, and the top findings of 'advice'.",
     REPORT(report_summary)},

    {"functions", GROUP_CODE, "", "Functions with their metrics",
     "Exclusive values belong to the function itself, and inclusive values add its callees. "
     "Inlined functions count as functions. See 'metrics', 'sort' and 'limit'.",
     REPORT(report_functions)},
    {"fsingle", GROUP_CODE, "F", "Every metric of one function",
     "Also shows its source file, load object, address and size. " FUNCTION_HELP,
     REPORT_WITH_ARGUMENTS(1, 1, COMPLETE_FUNCTION, report_fsingle)},
    {"fsummary", GROUP_CODE, "", "Every metric of each function",
     "Like 'fsingle', for each function.", REPORT(report_fsummary)},
    {"callers-callees", GROUP_CODE, "", "Each function with its callers and callees",
     "Like 'csingle', for each function.", REPORT(report_callers_callees)},
    {"csingle", GROUP_CODE, "F", "One function with its callers and callees",
     "The callers' values sum to the function's inclusive value. So do the callees' values plus "
     "the row marked '*', which is the function's exclusive value. " FUNCTION_HELP,
     REPORT_WITH_ARGUMENTS(1, 1, COMPLETE_FUNCTION, report_csingle)},
    {"calltree", GROUP_CODE, "", "The stacks as a tree, from the outermost callers down",
     "With a limit, it shows the branches with the highest values.", REPORT(report_calltree)},
    {"source", GROUP_CODE, "[F|FILE]", "Source code, with the metrics of each line",
     "'##' marks the lines at 75% or more of the file's highest value of the sort metric; see "
     "'sthresh'. For a long file, only the lines around F are shown. With no argument, shows the "
     "hottest line of user code. 'pathmap' and 'addpath' find files that have moved.",
     REPORT_WITH_ARGUMENTS(0, 1, COMPLETE_SOURCE, report_source)},
    {"disasm", GROUP_CODE, "F", "Machine code, with the metrics of each instruction",
     "Source lines are interleaved with the instructions, and branch targets are symbolized. For a "
     "function that was recorded only inlined, shows the functions that contain it.",
     REPORT_WITH_ARGUMENTS(1, 1, COMPLETE_FUNCTION, report_disasm)},
    {"lines", GROUP_CODE, "", "Source lines with their metrics",
     "Code without line information has one row for each function.", REPORT(report_lines)},
    {"pcs", GROUP_CODE, "", "Instructions with their metrics",
     "Each is shown as an offset into its function. A call is shown by its return address.",
     REPORT(report_pcs)},
    {"files", GROUP_CODE, "", "Source files with their metrics",
     "A file's size is the total size of its recorded functions.", REPORT(report_files)},
    {"objects", GROUP_CODE, "", "Load objects with their metrics",
     "An object's size is the size of its executable segments.", REPORT(report_objects)},
    {"regions", GROUP_CODE, "", "OpenMP regions, with their imbalance across threads",
     "The imbalance is the percentage of the busiest thread's time that an even distribution would "
     "save. Waits inside the OpenMP runtime do not count as work.",
     REPORT(report_regions)},

    {"allocs", GROUP_HEAP, "", "Allocations, by stack",
     "Sorted by bytes, or by block count after 'sort i.alloc'.", REPORT(report_allocs)},
    {"leaks", GROUP_HEAP, "", "Blocks that no pointer reaches, by stack",
     "A launched process is scanned at exit and at 'collector disable', and an attached one by "
     "'showleaks'. A block is lost indirectly if only other lost blocks point to it.",
     REPORT(report_leaks)},
    {"inuse", GROUP_HEAP, "", "Blocks not freed, by stack",
     "Lists the selected blocks that were still in use when the selection or their process ended, "
     "reachable or not.",
     REPORT(report_inuse)},
    {"growth", GROUP_HEAP, "A [B]", "Blocks allocated after point A and still in use at B",
     "A point is a label, or the number of the sample that it starts. B is the end by default. "
     "This finds reachable memory that keeps growing, such as an unbounded cache.",
     REPORT_WITH_ARGUMENTS(1, 2, COMPLETE_LABEL, report_growth)},
    {"heapstat", GROUP_HEAP, "", "The heap over time, its peak, and resident memory",
     "Also shows the temporary allocations, sizes and lifetimes as histograms, and the program's "
     "own anonymous mappings by stack.",
     REPORT(report_heapstat)},
    {"types", GROUP_HEAP, "", "Allocations, by type",
     "Types come from the debug information at each call site, and from the vtables that a scan "
     "finds. Blocks of unknown type are listed by the line that allocated them.",
     REPORT(report_types)},
    {"blame", GROUP_HEAP, "[by class|function|file|object] [type T] [ignore P,...] [target P,...]",
     "Allocations, by the classes on their stacks",
     "Attributes each allocation once to every class on its stack; a free function counts as its "
     "namespace, or else as itself. Names that start with an 'ignore' prefix are omitted. With "
     "'target', attribution stops at the innermost frame that starts with one of its prefixes. As "
     "an option of 'print', the clauses are one quoted argument.",
     0, 1, COMPLETE_CHOICES, "by|type|ignore|target", REPORT(report_blame)},
    {"showleaks", GROUP_HEAP, "", "Scan the live process, and list its leaks",
     "Pauses the process for the scan. Only blocks allocated while the heap was traced can be "
     "reported.",
     .flags = REPORT_READS_EXPERIMENTS | REPORT_NEEDS_LEAK_SCAN, .handler = report_showleaks},
    {"showmemuse", GROUP_HEAP, "", "Scan the live process, and list its blocks in use",
     "Like 'inuse', and shows how much of each stack's memory is unreachable.",
     .flags = REPORT_READS_EXPERIMENTS | REPORT_NEEDS_LEAK_SCAN, .handler = report_showmemuse},

    {"header", GROUP_RUN, "", "What was recorded, when and how",
     "Shows each experiment's command, machine, settings and warnings.", REPORT(report_header)},
    {"overview", GROUP_RUN, "", "Each sample's time, by the state of the threads",
     "Every second of every thread is in one state: user, system, runnable, lock wait, sleep, I/O, "
     "text or data page fault, or stopped.",
     REPORT(report_overview)},
    {"statistics", GROUP_RUN, "", "Faults, I/O, context switches, signals and memory",
     "These are the kernel's counters for the selected processes and samples. A counter that Linux "
     "does not provide is n/a.",
     REPORT(report_statistics)},
    {"threads", GROUP_RUN, "", "Threads, with their time and allocations",
     "'thread_select' accepts these numbers and names.", REPORT(report_threads)},
    {"processes", GROUP_RUN, "", "Processes, with their time and allocations",
     "A process that executes another program has a row for each. 'process_select' accepts these "
     "numbers, pids and program names.",
     REPORT(report_processes)},
    {"samples", GROUP_RUN, "", "Samples, with their times and labels",
     "A sample is the time between two sample points.", REPORT(report_samples)},
    {"locks", GROUP_RUN, "", "Locks by wait time, with their waiters and holders",
     "A holder's stack is captured when it releases the lock. A lock whose waits were not traced "
     "is estimated from clock samples, without holders. A deadlock is shown first, as its cycle.",
     REPORT(report_locks)},
    {"address_space", GROUP_RUN, "", "Segments, and the pages accessed in each sample",
     "Requires an experiment recorded with the address space on.", REPORT(report_address_space)},
    {"advice", GROUP_RUN, "", "The largest costs, with suggested remedies",
     "Checks for leaks, growth, short-lived allocations, realloc in small steps, contended locks, "
     "deadlocks, OpenMP imbalance, too many threads, paging, and hot code spread over many pages.",
     REPORT(report_advice)},

    {"sample_select", GROUP_FILTERS, "LIST|all", "Count only these samples",
     LIST_HELP " A label selects the samples from its point to the next labeled point.",
     FILTER(COMPLETE_LABEL, select_samples)},
    {"thread_select", GROUP_FILTERS, "LIST|all", "Count only these threads",
     LIST_HELP " 'threads' shows the numbers and names.", FILTER(COMPLETE_NOTHING, select_threads)},
    {"lwp_select", GROUP_FILTERS, "LIST|all", "Count only the threads with these kernel ids",
     LIST_HELP, FILTER(COMPLETE_NOTHING, select_lwps)},
    {"cpu_select", GROUP_FILTERS, "LIST|all", "Count only the time on these CPUs",
     "A list contains CPU numbers, which start at 0, and ranges. Heap events and waits have no "
     "CPU, so their metrics become n/a.",
     SETTING(COMPLETE_NOTHING, select_cpus)},
    {"process_select", GROUP_FILTERS, "LIST|all", "Count only these processes",
     LIST_HELP " A number is the one that 'processes' shows, or else a pid.",
     FILTER(COMPLETE_NOTHING, select_processes)},
    {"time_select", GROUP_FILTERS, "A-B|all", "Count only this time range",
     "Seconds since the experiment was opened, with fractions. Either bound may be omitted. Heap "
     "events have a resolution of 10 ms.",
     SETTING(COMPLETE_NOTHING, select_time)},
    {"focus", GROUP_FILTERS, "F|off", "Count only the events with F on their stack",
     "Each further 'focus' narrows the selection, until 'focus off'. " FUNCTION_HELP,
     FILTER(COMPLETE_FUNCTION, select_add_focus)},
    {"ignore", GROUP_FILTERS, "F|off", "Drop the events with F on their stack",
     "Each further 'ignore' drops more, until 'ignore off'. " FUNCTION_HELP,
     FILTER(COMPLETE_FUNCTION, select_add_ignore)},
    {"object_hide", GROUP_FILTERS, "OBJECT,...|all", "Show a load object's code as one function",
     "An object is named by its path, its file name, that name up to a dot (libc), or a pattern "
     "with '*'.",
     SETTING(COMPLETE_OBJECT, select_hide_objects)},
    {"object_show", GROUP_FILTERS, "OBJECT,...|all", "Show a load object's functions again",
     "Undoes 'object_hide'.", SETTING(COMPLETE_OBJECT, select_show_objects)},

    {"metrics", GROUP_OPTIONS, "[LIST|default]", "Choose the columns of the code reports",
     "A list is keywords joined by ':', as in e.%totalcpu:i.bleak. A keyword is flavors (e "
     "exclusive, i inclusive, a attributed), visibilities ('.' or '+' value, '%' percent, '!' "
     "hidden) and a name from 'metric_list'. With no list, shows the current one.",
     0, 1, COMPLETE_METRIC, .flags = REPORT_IS_SETTING, .handler = option_set_metrics},
    {"metric_list", GROUP_OPTIONS, "", "The metrics, and which were recorded",
     "Also shows the current list and the sort metric.", .handler = option_list_metrics},
    {"sort", GROUP_OPTIONS, "[-]KEYWORD|default", "Choose the metric that orders the rows",
     "Such as i.balloc or name; a leading '-' reverses the order. The default is the first metric "
     "whose total is not 0.",
     SETTING(COMPLETE_METRIC, option_set_sort)},
    {"limit", GROUP_OPTIONS, "N|default", "Show at most N rows; 0 shows all",
     "<Total> counts as a row. By default text shows 50 rows or 10 stacks, and CSV and JSON show "
     "all.",
     SETTING(COMPLETE_NOTHING, option_set_limit)},
    {"name", GROUP_OPTIONS, "short|long|mangled|default", "Choose the format of function names",
     "Short names have no template arguments. Long names have template arguments and parameters, "
     "and enable full paths and full stacks. By default text has short names, and CSV and JSON "
     "have template arguments.",
     CHOICE(NAME_STYLES, option_set_name_style)},
    {"sthresh", GROUP_OPTIONS, "PERCENT",
     "Set the percentage of the maximum that marks a line '##'",
     "Applies to 'source' and 'disasm'. The default is 75.",
     SETTING(COMPLETE_NOTHING, option_set_hot_threshold)},
    {"compare", GROUP_OPTIONS, "on|off|delta|ratio", "Compare experiments instead of summing them",
     "'delta' and 'ratio' show each later experiment against the first, with the largest change "
     "first. Functions are matched by name, so the builds may differ. A group counts as one.",
     CHOICE(COMPARE_MODES, option_set_compare_mode)},
    {"printmode", GROUP_OPTIONS, "text|csv|json", "Choose the output format of the reports",
     "In JSON each report is one line. Times are seconds and sizes bytes.",
     CHOICE(PRINT_MODES, option_set_print_mode)},
    {"outfile", GROUP_OPTIONS, "FILE|-", "Send the reports to a file",
     "The file is replaced. '-' returns to standard output.",
     SETTING(COMPLETE_PATH, option_set_output_file)},
    {"pathmap", GROUP_OPTIONS, "OLD NEW", "Replace the source path prefix OLD with NEW",
     "The most recent mapping that yields an existing file is used.", 2, 2, COMPLETE_PATH,
     .flags = REPORT_IS_SETTING, .handler = option_add_path_map},
    {"addpath", GROUP_OPTIONS, "DIR[:DIR...]", "Also search these directories for source files",
     "The longest suffix of the recorded path that exists under DIR is used.",
     SETTING(COMPLETE_PATH, option_add_source_directories)},

    {"open_exp", GROUP_FILES, "X.er|G.erg...", "Load experiments, replacing the loaded ones",
     "Settings and filters are preserved.", 1, UINT_MAX, COMPLETE_PATH,
     .flags = REPORT_ACCEPTS_EXPERIMENT | REPORT_REPLACES_EXPERIMENTS,
     .handler = experiments_replace_all},
    {"add_exp", GROUP_FILES, "X.er|G.erg...", "Load additional experiments",
     "Reports sum them, unless 'compare' is on.", 1, UINT_MAX, COMPLETE_PATH,
     .flags = REPORT_ACCEPTS_EXPERIMENT, .handler = experiments_load_paths},
    {"drop_exp", GROUP_FILES, "X.er|N|all", "Unload an experiment",
     "N is its number in 'experiment_list'. Nothing is deleted.", 1, 1, COMPLETE_PATH,
     .flags = REPORT_ACCEPTS_EXPERIMENT | REPORT_DROPS_EXPERIMENT,
     .handler = experiments_unload_path},
    {"experiment_list", GROUP_FILES, "", "The loaded experiments",
     "Shows the kinds of data that each one contains.", .handler = experiments_print_list},
    {"html", GROUP_FILES, "FILE", "Write the web UI as one HTML file that works offline",
     "The file contains the selection, with the source and machine code of its hottest functions. "
     "The file is replaced.",
     REPORT_WITH_ARGUMENTS(1, 1, COMPLETE_PATH, web_export_html)},
    {"export", GROUP_FILES, EXPORT_FORMATS " FILE", "Write the selection for another tool",
     "Folded stacks contain the sort metric, massif the heap over time, and the others every "
     "metric. The file is replaced.",
     2, 2, COMPLETE_CHOICES, EXPORT_FORMATS, REPORT(export_execute_command)},
    {"mapfile", GROUP_FILES, "OBJECT FILE [" MAPFILE_LINKERS "]",
     "Write a link order that keeps hot code together",
     "Orders the sampled functions so that callers and callees share pages, and shows the flags "
     "to build with. The linker is GNU ld by default.",
     REPORT_WITH_ARGUMENTS(2, 3, COMPLETE_OBJECT, mapfile_execute_command)},
};

const ReportCommand *report_command_get_all(size_t *command_count) {
    *command_count = G_N_ELEMENTS(commands);
    return commands;
}
