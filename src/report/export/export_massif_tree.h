/* The tree of a detailed massif snapshot, from the allocating lines to their callers. */
#pragma once

#include "report/export/export.h"

/* Writes the tree for `bytes`, which is indexed by trace id and sums to `total_bytes`. */
void export_write_massif_tree(Export *export, const Amount *bytes, Amount total_bytes);
