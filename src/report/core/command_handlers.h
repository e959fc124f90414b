/* The handlers in the command table. The number of `arguments` that each receives is within the
 * limits in its ReportCommand. */
#pragma once

#include "report/core/analyzer_internal.h"
#include "report/core/commands.h"

/* Code reports */
ReportFunction report_functions, report_lines, report_pcs, report_files, report_objects;
ReportFunction report_fsingle, report_fsummary;
ReportFunction report_callers_callees, report_csingle, report_calltree;
ReportFunction report_source, report_disasm, report_regions;

/* Heap reports */
ReportFunction report_allocs, report_leaks, report_inuse, report_growth;
ReportFunction report_showleaks, report_showmemuse;
ReportFunction report_heapstat, report_types, report_blame;

/* Run reports */
ReportFunction report_header, report_samples, report_threads, report_processes;
ReportFunction report_overview, report_statistics, report_locks, report_address_space;
ReportFunction report_summary, report_advice;

/* Filters */
ReportFunction select_samples, select_threads, select_lwps, select_cpus, select_processes;
ReportFunction select_time, select_add_focus, select_add_ignore, select_hide_objects,
    select_show_objects;

/* Options */
ReportFunction option_set_metrics, option_list_metrics, option_set_sort, option_set_limit,
    option_set_name_style;
ReportFunction option_set_hot_threshold, option_set_compare_mode, option_set_print_mode,
    option_set_output_file;
ReportFunction option_add_path_map, option_add_source_directories;

/* Experiments */
ReportFunction experiments_replace_all, experiments_load_paths, experiments_unload_path,
    experiments_print_list;

/* The default row limits of text reports, which apply if `limit` is not set. */
constexpr int DEFAULT_ROW_LIMIT = 50;
constexpr int DEFAULT_STACK_LIMIT = 10;
