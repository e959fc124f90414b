#include "analysis/code/calltree.h"

#include "analysis/model/walk.h"

/* A sibling list of at most MAX_LINKED_CHILDREN consists of recently visited nodes, which are in
 * the CPU cache, whereas each lookup in a hash table with millions of entries is a cache miss. */
constexpr int MAX_LINKED_CHILDREN = 8;

typedef struct {
    CallTree *tree;
    size_t capacity;
    const uint32_t *keys;
    uint32_t current_node_id;
    /* The parent id and key of each child that is not in a sibling list. */
    PairSet overflow_children;
    GArray *overflow_node_ids; /* indexed by the id of that pair, minus 1 */
} TreeBuilder;

static inline uint32_t add_node(TreeBuilder *builder, CallNode node) {
    CallTree *tree = builder->tree;
    if (tree->node_count == builder->capacity) {
        builder->capacity *= 2;
        tree->nodes = g_renew(CallNode, tree->nodes, builder->capacity);
    }
    tree->nodes[tree->node_count] = node;
    return tree->node_count++;
}

static uint32_t intern_child(TreeBuilder *builder, uint32_t parent_id, uint32_t key) {
    CallTree *tree = builder->tree;
    uint32_t first_child_id = parent_id + 1;
    if (first_child_id == tree->node_count)
        return add_node(builder, (CallNode){parent_id, key});
    if (tree->nodes[first_child_id].parent_id == parent_id) {
        unsigned linked_child_count = 0;
        for (uint32_t child_id = first_child_id; child_id;
             child_id = tree->nodes[child_id].next_sibling_id, linked_child_count++)
            if (tree->nodes[child_id].key == key)
                return child_id;
        if (linked_child_count < MAX_LINKED_CHILDREN) {
            uint32_t child_id = add_node(
                builder, (CallNode){parent_id, key, tree->nodes[first_child_id].next_sibling_id});
            return tree->nodes[first_child_id].next_sibling_id = child_id;
        }
    }
    uint32_t overflow_id = pair_set_intern(&builder->overflow_children, parent_id, key);
    if (overflow_id > builder->overflow_node_ids->len) {
        uint32_t child_id = add_node(builder, (CallNode){parent_id, key});
        g_array_append_val(builder->overflow_node_ids, child_id);
    }
    return g_array_index(builder->overflow_node_ids, uint32_t, overflow_id - 1);
}

static void enter_frame(const Walk *walk) {
    TreeBuilder *builder = walk->data;
    builder->current_node_id =
        intern_child(builder, builder->current_node_id, builder->keys[walk_get_frame_index(walk)]);
}

static void visit_trace(const Walk *walk, uint32_t trace_id) {
    TreeBuilder *builder = walk->data;
    builder->tree->leaf_node_ids[trace_id] = builder->current_node_id;
}

static void leave_frame(const Walk *walk) {
    TreeBuilder *builder = walk->data;
    builder->current_node_id = builder->tree->nodes[builder->current_node_id].parent_id;
}

CallTree *calltree_new(Profile *profile, FrameKeyFunction *get_key, const void *data) {
    uint32_t key_count, trace_count = profile_get_trace_count(profile);
    g_autofree uint32_t *keys = rollup_compute_frame_keys(profile, get_key, data, &key_count);
    CallTree *tree = g_new(CallTree, 1);
    *tree = (CallTree){g_new0(CallNode, 1), 1, trace_count, g_new0(uint32_t, trace_count)};
    g_autoptr(GArray) overflow_node_ids = g_array_new(false, false, sizeof(uint32_t));
    TreeBuilder builder = {tree, 1, keys, .overflow_node_ids = overflow_node_ids};
    walk_stacks(profile, &(Walker){enter_frame, visit_trace, leave_frame}, &builder);
    pair_set_clear(&builder.overflow_children);
    return tree;
}

void calltree_free(CallTree *tree) {
    g_free(tree->nodes);
    g_free(tree->leaf_node_ids);
    g_free(tree);
}

Amount *calltree_sum_exclusive_amounts(const CallTree *tree, const Amount *amounts) {
    Amount *sums = g_new0(Amount, tree->node_count);
    for (uint32_t trace_id = 1; amounts && trace_id < tree->trace_count; trace_id++)
        if (amounts[trace_id])
            sums[tree->leaf_node_ids[trace_id]] += amounts[trace_id];
    return sums;
}

Amount *calltree_sum_inclusive_amounts(const CallTree *tree, const Amount *amounts) {
    Amount *sums = calltree_sum_exclusive_amounts(tree, amounts);
    for (uint32_t node_id = tree->node_count - 1; node_id > 0; node_id--)
        if (sums[node_id])
            sums[tree->nodes[node_id].parent_id] += sums[node_id];
    return sums;
}
