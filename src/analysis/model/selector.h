/* A list of numbers, ranges and name patterns, such as "2,4,9-11,worker*". A null Selector means
 * "all". */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    char *text;
    bool is_numeric;
    uint64_t min_value;
    uint64_t max_value;
} SelectorItem;

typedef struct {
    char *text;
    GArray *items;
} Selector;

/* Sets `*selector` to a new Selector, or to null if `text` is "all". Fails on an empty list or a
 * descending range. */
bool selector_parse(const char *text, Selector **selector, GError **error);
void selector_free(Selector *selector);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Selector, selector_free)

/* Tests `number` if `item` is numeric, and otherwise `name`, which may be null. */
bool selector_item_matches(const SelectorItem *item, uint64_t number, const char *name);
