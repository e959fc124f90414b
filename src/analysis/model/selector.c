#include "analysis/model/selector.h"

#include <string.h>

#include "base/error.h"

static bool parse_number(const char *text, uint64_t *number) {
    guint64 value = 0;
    bool is_valid = g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT64, &value, nullptr);
    *number = value;
    return is_valid;
}

/* An item that is neither a number nor a range is a name pattern. */
static SelectorItem parse_item(const char *text) {
    SelectorItem item = {.text = g_strdup(text)};
    g_auto(GStrv) bounds = g_strsplit(text, "-", 2);
    item.is_numeric = parse_number(bounds[0], &item.min_value);
    item.max_value = bounds[1] ? UINT64_MAX : item.min_value;
    if (bounds[1] && *bounds[1])
        item.is_numeric &= parse_number(bounds[1], &item.max_value);
    return item;
}

bool selector_parse(const char *text, Selector **selector, GError **error) {
    *selector = nullptr;
    if (strcmp(text, "all") == 0)
        return true;
    g_autoptr(Selector) new_selector = g_new(Selector, 1);
    *new_selector = (Selector){g_strdup(text), g_array_new(false, false, sizeof(SelectorItem))};
    g_auto(GStrv) item_texts = g_strsplit(text, ",", -1);
    for (char **item_text = item_texts; *item_text; item_text++) {
        if (!*g_strstrip(*item_text))
            continue;
        SelectorItem item = parse_item(*item_text);
        g_array_append_val(new_selector->items, item);
        if (item.is_numeric && item.min_value > item.max_value)
            return FAIL(error, "invalid range %s: the start is greater than the end", *item_text);
    }
    if (new_selector->items->len == 0)
        return FAIL(error, "'%s' selects nothing; specify a list like 2,4-6, or all", text);
    *selector = g_steal_pointer(&new_selector);
    return true;
}

void selector_free(Selector *selector) {
    if (!selector)
        return;
    for (unsigned i = 0; i < selector->items->len; i++)
        g_free(g_array_index(selector->items, SelectorItem, i).text);
    g_array_unref(selector->items);
    g_free(selector->text);
    g_free(selector);
}

bool selector_item_matches(const SelectorItem *item, uint64_t number, const char *name) {
    if (item->is_numeric)
        return number >= item->min_value && number <= item->max_value;
    return name && *name && g_pattern_match_simple(item->text, name);
}
