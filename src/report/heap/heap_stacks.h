/* Heap blocks, listed by allocation stack. */
#pragma once

#include "analysis/heap/heap.h"
#include "report/core/analyzer_internal.h"

typedef struct {
    BlockCountKind count_kind;
    SiteKind site_kind;
    const char *label; /* starts each row's heading, before its number */
    size_t limit;
    bool sorts_by_blocks;  /* sort by block count instead of by bytes */
    const bool *is_hidden; /* the traces to omit, indexed by trace id; may be null */
} StackListOptions;

typedef struct {
    Amount block_count;
    Amount bytes;
    size_t stack_count;
} StackTotals;

/* Adds the columns, and a row for each of the top `options->limit` stacks, to `table`, whose layout
 * is LAYOUT_PARAGRAPHS. Returns the totals over all stacks, including those beyond the limit. */
StackTotals heap_stacks_fill_table(Table *table, View *view, const StackListOptions *options);

/* Returns the `leaks` report, with its title and notes, under `name`. Omits the traces that
 * `is_hidden` selects; it may be null. The caller frees the table. */
Table *heap_stacks_build_leak_report(Analyzer *analyzer, View *view, const char *name,
                                     const bool *is_hidden);
