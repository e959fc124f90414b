/* A scope is a child Analyzer that shares its parent's experiments and narrows its filter. The web
 * UI thus runs the same reports as the shell, without changing the shell's settings. */
#pragma once

#include "report/core/analyzer_internal.h"

typedef Analyzer WebScope;

/* `time_range` and `thread_list` are as in a WebQuery. Fails if no experiment is loaded, or if
 * `time_range` or `thread_list` is invalid. Once the generation of `parent` changes, the scope may
 * only be freed. */
WebScope *web_scope_new(Analyzer *parent, const char *time_range, const char *thread_list,
                        GError **error);
void web_scope_free(WebScope *scope);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WebScope, web_scope_free)

static inline View *web_scope_get_view(WebScope *scope) {
    return analyzer_get_group_view(scope, 0);
}
