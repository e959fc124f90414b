/* `calltree`: the stacks merged into a tree, rooted at the outermost callers. */
#include "analysis/code/calltree.h"
#include "analysis/model/ranking.h"
#include "report/code/metric_columns.h"
#include "report/core/command_handlers.h"
#include "report/table/table_notes.h"

/* Beyond MAX_INDENT_DEPTH levels, text output shows the depth as a number instead of more
 * indentation. */
constexpr int MAX_INDENT_DEPTH = 40;
constexpr int DEFAULT_NODE_LIMIT = 100;

/* Returns each node's weight by the sort metric. Only that metric is summed over the whole tree. */
static Amount *compute_node_weights(const MetricColumns *columns, const CallTree *tree) {
    if (metric_get_info(columns->sort_spec.metric)->source == SOURCE_STATIC)
        return g_new0(Amount, tree->node_count);
    size_t first_index = columns->first_series_index[columns->sort_spec.metric];
    Amount *weights = calltree_sum_inclusive_amounts(tree, columns->series.amounts[first_index]);
    if (columns->group_count == 1)
        return weights;
    g_autoptr(GPtrArray) other_group_weights = g_ptr_array_new_with_free_func(g_free);
    for (unsigned group_index = 1; group_index < columns->group_count; group_index++)
        g_ptr_array_add(other_group_weights,
                        calltree_sum_inclusive_amounts(
                            tree, columns->series.amounts[first_index + group_index]));
    g_assert(first_index < columns->series.column_count &&
             other_group_weights->len < columns->series.column_count - first_index);
    g_autofree Amount *values = g_new0(Amount, columns->series.column_count);
    for (uint32_t node_id = 0; node_id < tree->node_count; node_id++) {
        values[first_index] = weights[node_id];
        for (unsigned i = 0; i < other_group_weights->len; i++)
            values[first_index + 1 + i] = ((const Amount *)other_group_weights->pdata[i])[node_id];
        weights[node_id] =
            metric_columns_get_weight(columns, &(MetricRow){.values[FLAVOR_ATTRIBUTED] = values});
    }
    return weights;
}

/* Returns the ids of the `limit` nodes with the largest weights that have a nonzero value. A node's
 * weight is at least that of any descendant, and it precedes them in a tie, so no node is selected
 * without its parent. */
static GArray *select_nodes(const MetricColumns *columns, const CallTree *tree, size_t limit,
                            size_t *total_count) {
    g_autofree bool *is_visible = g_new0(bool, tree->node_count);
    is_visible[0] = true;
    for (size_t i = 0; i < columns->series.column_count; i++) {
        const Amount *amounts = columns->series.amounts[i];
        for (uint32_t trace_id = 1; amounts && trace_id < tree->trace_count; trace_id++)
            is_visible[tree->leaf_node_ids[trace_id]] |= amounts[trace_id] != 0;
    }
    g_autofree Amount *weights = compute_node_weights(columns, tree);
    for (uint32_t node_id = tree->node_count; node_id-- > 0;) {
        if (!is_visible[node_id])
            continue;
        uint32_t parent_id = tree->nodes[node_id].parent_id;
        Amount weight = MIN(weights[node_id], G_MAXINT64);
        is_visible[parent_id] = true;
        weights[parent_id] = MAX(weights[parent_id], weight);
        weights[node_id] = weight + 1;
    }
    return ranking_select_top_indices(weights, nullptr, tree->node_count, limit, total_count);
}

/* A node of the subtree that the selected nodes form. The root has index 0. */
typedef struct {
    uint32_t parent_index;
    uint32_t first_child_index; /* both are indexes into the sorted rows, or 0 for none */
    uint32_t next_sibling_index;
} SubtreeNode;

/* Returns, for each node id, the subtree index of the node or else of its nearest selected
 * ancestor. */
static uint32_t *map_nodes_to_subtree(const CallTree *tree, const GArray *selected_ids) {
    uint32_t *subtree_indexes = g_new(uint32_t, tree->node_count);
    g_autofree bool *is_selected = g_new0(bool, tree->node_count);
    for (uint32_t index = 0; index < selected_ids->len; index++) {
        subtree_indexes[g_array_index(selected_ids, uint32_t, index)] = index;
        is_selected[g_array_index(selected_ids, uint32_t, index)] = true;
    }
    for (uint32_t node_id = 1; node_id < tree->node_count; node_id++)
        if (!is_selected[node_id])
            subtree_indexes[node_id] = subtree_indexes[tree->nodes[node_id].parent_id];
    return subtree_indexes;
}

/* Sets each `parent_index` in `subtree`, and returns the inclusive sums. A parent's index is lower
 * than its children's. */
static Amount *sum_subtree(const Series *series, const CallTree *tree, const GArray *selected_ids,
                           SubtreeNode *subtree) {
    g_autofree uint32_t *subtree_indexes = map_nodes_to_subtree(tree, selected_ids);
    Amount *sums = g_new0(Amount, selected_ids->len * series->column_count);
    for (uint32_t trace_id = 1; trace_id < tree->trace_count; trace_id++)
        series_add_trace(
            series, trace_id,
            &sums[subtree_indexes[tree->leaf_node_ids[trace_id]] * series->column_count]);
    for (uint32_t index = selected_ids->len - 1; index > 0; index--) {
        uint32_t parent_index =
            subtree_indexes[tree->nodes[g_array_index(selected_ids, uint32_t, index)].parent_id];
        subtree[index].parent_index = parent_index;
        series_add_sums(series, &sums[index * series->column_count],
                        &sums[parent_index * series->column_count]);
    }
    return sums;
}

/* Returns the sorted MetricRows. The key of each is its subtree index. */
static GArray *sort_subtree(const MetricColumns *columns, const CallTree *tree,
                            const GArray *selected_ids, const Amount *sums) {
    GArray *rows = g_array_sized_new(false, false, sizeof(MetricRow), selected_ids->len);
    for (uint32_t index = 0; index < selected_ids->len; index++) {
        uint32_t function_id = tree->nodes[g_array_index(selected_ids, uint32_t, index)].key;
        MetricRow row = {index,
                         display_get_function_name(&columns->analyzer->output.display, function_id),
                         .values[FLAVOR_ATTRIBUTED] = &sums[index * columns->series.column_count]};
        g_array_append_val(rows, row);
    }
    metric_columns_sort_rows(columns, rows, 1);
    return rows;
}

static void link_subtree(SubtreeNode *subtree, const GArray *rows) {
    for (uint32_t row_index = rows->len - 1; row_index > 0; row_index--) {
        SubtreeNode *subtree_node = &subtree[g_array_index(rows, MetricRow, row_index).key];
        subtree_node->next_sibling_index = subtree[subtree_node->parent_index].first_child_index;
        subtree[subtree_node->parent_index].first_child_index = row_index;
    }
}

/* `indent_guides` has one character for each ancestor: '|' if it has a later sibling. */
static void add_node(const MetricColumns *columns, Table *table, const MetricRow *row,
                     const GString *indent_guides) {
    size_t depth = indent_guides->len;
    g_autoptr(GString) text = g_string_new(nullptr);
    g_string_append_len(text, indent_guides->str, (gssize)MIN(depth, MAX_INDENT_DEPTH));
    if (depth > MAX_INDENT_DEPTH)
        g_string_append_printf(text, "[%zu]", depth);
    g_string_append_printf(text, "+-%s", row->name);
    metric_columns_add_cells(columns, table, row);
    TABLE_ADD_CELLS(table, cell_new_count(depth), cell_new_text(row->name),
                    cell_add_style(cell_new_text(text->str), STYLE_TRUNCATE_END));
}

static void add_nodes(const MetricColumns *columns, Table *table, const CallTree *tree,
                      const GArray *selected_ids) {
    g_autofree SubtreeNode *subtree = g_new0(SubtreeNode, selected_ids->len);
    g_autofree Amount *sums = sum_subtree(&columns->series, tree, selected_ids, subtree);
    g_autoptr(GArray) rows = sort_subtree(columns, tree, selected_ids, sums);
    link_subtree(subtree, rows);
    g_autoptr(GString) indent_guides = g_string_new(nullptr);
    uint32_t next_index = 0;
    do {
        const MetricRow *row = &g_array_index(rows, MetricRow, next_index);
        add_node(columns, table, row, indent_guides);
        const SubtreeNode *subtree_node = &subtree[row->key];
        next_index = subtree_node->first_child_index;
        if (next_index)
            g_string_append_c(indent_guides, subtree_node->next_sibling_index ? '|' : ' ');
        while (!next_index && subtree_node != subtree) {
            next_index = subtree_node->next_sibling_index;
            subtree_node = &subtree[subtree_node->parent_index];
            g_string_truncate(indent_guides, indent_guides->len - !next_index);
        }
    } while (next_index);
}

bool report_calltree(Analyzer *analyzer, char *const *, GError **error) {
    g_autoptr(MetricColumns) columns = metric_columns_new(analyzer, COLUMN_MODE_ATTRIBUTED, error);
    if (!columns)
        return false;
    g_autoptr(CallTree) tree = calltree_new(analyzer->experiments->profile,
                                            metric_columns_select_key_function(columns), nullptr);
    size_t total_count;
    g_autoptr(GArray) selected_ids = select_nodes(
        columns, tree, analyzer_get_row_limit(analyzer, DEFAULT_NODE_LIMIT), &total_count);
    g_autoptr(Table) table = table_new("calltree", LAYOUT_GRID);
    table_set_title(table, "Call tree, by %s", metric_columns_describe_sort(columns, table));
    metric_columns_add_to_table(columns, table);
    TABLE_ADD_COLUMNS(table, {"depth", nullptr}, {"name", nullptr}, {nullptr, "Name"});
    add_nodes(columns, table, tree, selected_ids);
    table_add_limit_note(table, selected_ids->len, total_count);
    return metric_columns_print_table(columns, table);
}
