#include "report/core/selection.h"

#include "analysis/code/rollup.h"

Selection selection_new(void) {
    return (Selection){
        .filter = filter_new(),
        .views = g_ptr_array_new_with_free_func((GDestroyNotify)view_free),
        .rollups = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                                         (GDestroyNotify)rollup_unref),
    };
}

static void copy_names(GPtrArray *destination, const GPtrArray *source) {
    for (unsigned i = 0; i < source->len; i++)
        g_ptr_array_add(destination, g_strdup(source->pdata[i]));
}

Selection selection_copy(const Selection *original) {
    Selection copy = selection_new();
    const Filter *filter = original->filter;
    for (SelectKind select_kind = 0; select_kind < SELECT_KIND_COUNT; select_kind++)
        if (filter->selectors[select_kind])
            selector_parse(filter->selectors[select_kind]->text,
                           &copy.filter->selectors[select_kind], nullptr);
    copy.filter->start_ns = filter->start_ns;
    copy.filter->end_ns = filter->end_ns;
    copy_names(copy.filter->focused_function_names, filter->focused_function_names);
    copy_names(copy.filter->ignored_function_names, filter->ignored_function_names);
    return copy;
}

void selection_clear(Selection *selection) {
    g_hash_table_unref(selection->rollups);
    g_ptr_array_unref(selection->views);
    filter_free(selection->filter);
}

View *selection_get_view(Selection *selection, Profile *profile, uint32_t group_id) {
    GPtrArray *views = selection->views;
    if (group_id >= views->len)
        g_ptr_array_set_size(views, (int)group_id + 1);
    if (!views->pdata[group_id])
        views->pdata[group_id] = view_new(profile, selection->filter, group_id);
    return views->pdata[group_id];
}

void selection_invalidate_cache(Selection *selection) {
    selection->generation++;
    g_hash_table_remove_all(selection->rollups);
    g_ptr_array_set_size(selection->views, 0);
}
