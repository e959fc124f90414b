#include "report/web/web_scope.h"

#include "analysis/model/frames.h"
#include "report/core/command_handlers.h"

WebScope *web_scope_new(Analyzer *parent, const char *time_range, const char *thread_list,
                        GError **error) {
    if (!analyzer_get_view(parent, error))
        return nullptr;
    frames_resolve_all_stacks(parent->experiments->profile);
    g_autoptr(WebScope) scope = analyzer_new_child(parent);
    scope->options.rows = DEFAULT_ROW_OPTIONS;
    scope->output.display.mode = PRINT_JSON;
    scope->output.display.is_for_web_ui = true;
    scope->output.suppresses_warnings = true;
    if ((time_range && !select_time(scope, (char *[]){(char *)time_range, nullptr}, error)) ||
        (thread_list && !select_threads(scope, (char *[]){(char *)thread_list, nullptr}, error)))
        return nullptr;
    Filter *filter = scope->selection.filter;
    filter->start_ns = MAX(filter->start_ns, parent->selection.filter->start_ns);
    filter->end_ns = MIN(filter->end_ns, parent->selection.filter->end_ns);
    return g_steal_pointer(&scope);
}

void web_scope_free(WebScope *scope) {
    analyzer_free(scope);
}
