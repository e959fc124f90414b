/* Call-chain clustering: in order of decreasing density (weight per byte), each function's cluster
 * is appended to the cluster of its caller with the largest `call_weight`. The clusters are then
 * sorted by density. */
#include "report/code/mapfile_order.h"

#include "analysis/code/callgraph.h"
#include "analysis/model/frames.h"

/* The key of all code in other load objects. Higher keys are indexes of FunctionNodes. */
constexpr int EXTERNAL_KEY = 1;

typedef struct FunctionNode FunctionNode;
struct FunctionNode {
    const Symbol *symbol;
    FunctionNode *caller; /* the caller with the largest `call_weight` */
    Amount call_weight;
    FunctionNode
        *parent; /* in the union-find forest, whose roots are the first nodes of their clusters */
    FunctionNode *next_node;
    /* The remaining fields describe the whole cluster, and are valid only in its first node. */
    FunctionNode *last_node;
    Amount cluster_weight; /* the sum of the exclusive amounts */
    uint64_t cluster_size;
};

typedef struct {
    uint32_t *keys; /* indexed by location id */
    GArray *nodes;  /* indexed by key */
} LayoutGraph;

/* The linker moves symbols, so an inlined frame is attributed to its containing function. */
static uint32_t get_frame_key(const Profile *, const Frame *frame, const void *data) {
    return ((const LayoutGraph *)data)->keys[frame->location_id];
}

static void create_nodes(Profile *profile, uint32_t object_id, LayoutGraph *graph) {
    Module *module = profile_get_module(profile, object_id);
    g_autoptr(GHashTable) key_by_symbol = g_hash_table_new(nullptr, nullptr);
    g_array_set_size(graph->nodes, EXTERNAL_KEY + 1);
    for (uint32_t location_id = 0; location_id < profile->locations->len; location_id++) {
        const Location *location = profile_get_location(profile, location_id);
        const Symbol *symbol =
            location->object_id == object_id
                ? symtab_find_symbol(module, frames_get_instruction_address(location))
                : nullptr;
        graph->keys[location_id] = EXTERNAL_KEY;
        if (!symbol || !symbol->is_function || g_str_has_suffix(symbol->name, "@plt"))
            continue;
        if (!g_hash_table_contains(key_by_symbol, symbol)) {
            g_hash_table_insert(key_by_symbol, (void *)symbol, GUINT_TO_POINTER(graph->nodes->len));
            g_array_append_vals(graph->nodes, &(FunctionNode){symbol}, 1);
        }
        graph->keys[location_id] = GPOINTER_TO_UINT(g_hash_table_lookup(key_by_symbol, symbol));
    }
}

/* Returns the nodes that are on a stack with a nonzero amount. */
static GPtrArray *compute_node_weights(Profile *profile, const Amount *amounts,
                                       LayoutGraph *graph) {
    Series series = {&amounts, 1};
    FunctionNode *nodes = (FunctionNode *)(void *)graph->nodes->data;
    g_autoptr(CallGraph) call_graph = callgraph_new(profile, &series, get_frame_key, graph, 0);
    for (uint32_t call_id = 1; call_id <= call_graph->calls.pair_count; call_id++) {
        Pair pair = call_graph->calls.pairs[call_id];
        Amount weight = *callgraph_get_callee_amounts(call_graph, call_id);
        if (pair.first > EXTERNAL_KEY && pair.first != pair.second &&
            weight > nodes[pair.second].call_weight) {
            nodes[pair.second].caller = &nodes[pair.first];
            nodes[pair.second].call_weight = weight;
        }
    }
    g_autoptr(Rollup) rollup = rollup_new(profile, &series, get_frame_key, graph);
    GPtrArray *sampled_nodes = g_ptr_array_new();
    for (uint32_t key = EXTERNAL_KEY + 1; key < rollup->key_count; key++) {
        FunctionNode *node = &nodes[key];
        node->parent = node->last_node = node;
        node->cluster_weight = *rollup_get_exclusive_sums(rollup, key);
        node->cluster_size = node->symbol->size;
        if (*rollup_get_inclusive_sums(rollup, key))
            g_ptr_array_add(sampled_nodes, node);
    }
    return sampled_nodes;
}

static FunctionNode *find_cluster_root(FunctionNode *node) {
    while (node->parent != node)
        node = node->parent = node->parent->parent;
    return node;
}

/* Adjacency does not improve the locality of functions that are more than a page apart, so a
 * cluster is limited to `page_bytes`. */
static void merge_cluster_with_caller(FunctionNode *node, uint64_t page_bytes) {
    FunctionNode *cluster = find_cluster_root(node),
                 *caller_cluster = node->caller ? find_cluster_root(node->caller) : cluster;
    if (caller_cluster == cluster ||
        caller_cluster->cluster_size + cluster->cluster_size > page_bytes)
        return;
    cluster->parent = caller_cluster;
    caller_cluster->last_node->next_node = cluster;
    caller_cluster->last_node = cluster->last_node;
    caller_cluster->cluster_weight += cluster->cluster_weight;
    caller_cluster->cluster_size += cluster->cluster_size;
}

static int compare_density(const void *left, const void *right) {
    const FunctionNode *a = *(FunctionNode *const *)left, *b = *(FunctionNode *const *)right;
    double density_a = (double)a->cluster_weight / (double)a->cluster_size;
    double density_b = (double)b->cluster_weight / (double)b->cluster_size;
    return (density_a < density_b) - (density_a > density_b);
}

GPtrArray *mapfile_order_functions(Profile *profile, uint32_t object_id, const Amount *amounts) {
    g_autofree uint32_t *keys = g_new(uint32_t, profile->locations->len);
    g_autoptr(GArray) nodes = g_array_new(false, true, sizeof(FunctionNode));
    LayoutGraph graph = {keys, nodes};
    create_nodes(profile, object_id, &graph);
    g_autoptr(GPtrArray) sampled_nodes = compute_node_weights(profile, amounts, &graph);

    g_ptr_array_sort(sampled_nodes, compare_density);
    for (unsigned i = 0; i < sampled_nodes->len; i++)
        merge_cluster_with_caller(sampled_nodes->pdata[i], profile_get_page_bytes(profile));
    g_ptr_array_sort(sampled_nodes, compare_density);

    GPtrArray *ordered_symbols = g_ptr_array_new();
    for (unsigned i = 0; i < sampled_nodes->len; i++) {
        const FunctionNode *first_node = sampled_nodes->pdata[i];
        for (const FunctionNode *node = first_node->parent == first_node ? first_node : nullptr;
             node; node = node->next_node)
            g_ptr_array_add(ordered_symbols, (void *)node->symbol);
    }
    return ordered_symbols;
}
