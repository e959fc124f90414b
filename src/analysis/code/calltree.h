/* The top-down call tree: stacks merged by frame key, starting at the root. Node 0 is the root, and
 * a parent's id is less than its children's. */
#pragma once

#include "analysis/code/rollup.h"

typedef struct {
    uint32_t parent_id;
    uint32_t key;
    uint32_t next_sibling_id; /* links up to 8 children, if the first directly follows its parent */
} CallNode;

typedef struct {
    CallNode *nodes;
    uint32_t node_count; /* including the root */
    uint32_t trace_count;
    uint32_t *leaf_node_ids; /* indexed by trace id: the node of its innermost frame */
} CallTree;

/* Merges the stacks of `profile` by the keys that `get_key` returns when called with `data`. */
CallTree *calltree_new(Profile *profile, FrameKeyFunction *get_key, const void *data);
void calltree_free(CallTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallTree, calltree_free)

/* Convert `amounts`, indexed by trace id or null for zeros, to a new array indexed by node id.
 * Exclusive sums count the stacks that end at a node, and inclusive sums all that contain it. */
Amount *calltree_sum_exclusive_amounts(const CallTree *tree, const Amount *amounts);
Amount *calltree_sum_inclusive_amounts(const CallTree *tree, const Amount *amounts);
