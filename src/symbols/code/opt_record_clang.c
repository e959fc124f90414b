/* Parses clang's optimization record: a stream of YAML documents, one for each remark. */
#include "symbols/code/opt_record.h"

#include <stdio.h>
#include <string.h>
#include <yaml.h>

#include "symbols/names/demangle.h"

static const char *get_scalar_text(const yaml_node_t *node) {
    return node && node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : "";
}

/* Returns the value of `key` in `mapping`, or the first value if `key` is null. */
static yaml_node_t *get_mapping_value(yaml_document_t *document, const yaml_node_t *mapping,
                                      const char *key) {
    if (!mapping || mapping->type != YAML_MAPPING_NODE)
        return nullptr;
    for (const yaml_node_pair_t *pair = mapping->data.mapping.pairs.start;
         pair < mapping->data.mapping.pairs.top; pair++)
        if (!key || strcmp(get_scalar_text(yaml_document_get_node(document, pair->key)), key) == 0)
            return yaml_document_get_node(document, pair->value);
    return nullptr;
}

/* Concatenates the first value of each mapping in `arguments`. */
static char *join_message(yaml_document_t *document, const yaml_node_t *arguments) {
    GString *text = g_string_new(nullptr);
    if (!arguments || arguments->type != YAML_SEQUENCE_NODE)
        return g_string_free(text, false);
    for (const yaml_node_item_t *item = arguments->data.sequence.items.start;
         item < arguments->data.sequence.items.top; item++) {
        const char *message_part = get_scalar_text(
            get_mapping_value(document, yaml_document_get_node(document, *item), nullptr));
        if (strcmp(message_part, " at callsite ") == 0) /* redundant with the remark's location */
            break;
        g_autofree char *demangled_name =
            message_part[0] == '_' ? demangle_name(message_part) : nullptr;
        g_string_append(text, demangled_name ? demangled_name : message_part);
    }
    return g_string_free(text, false);
}

static void visit_document(yaml_document_t *document, const yaml_node_t *root,
                           RemarkVisitor *visitor, void *data) {
    const char *pass_name = get_scalar_text(get_mapping_value(document, root, "Pass"));
    bool is_applied = g_strcmp0((const char *)root->tag, "!Passed") == 0;
    bool is_actionable =
        strcmp(pass_name, "inline") == 0 || strcmp(pass_name, "loop-vectorize") == 0;
    if (!is_actionable && !(is_applied && (g_str_has_prefix(pass_name, "loop-") ||
                                           strcmp(pass_name, "slp-vectorizer") == 0)))
        return;
    const yaml_node_t *location = get_mapping_value(document, root, "DebugLoc");
    g_autofree char *text = join_message(document, get_mapping_value(document, root, "Args"));
    visitor(get_scalar_text(get_mapping_value(document, location, "File")),
            g_ascii_strtoull(get_scalar_text(get_mapping_value(document, location, "Line")),
                             nullptr, 10),
            is_applied ? REMARK_APPLIED : REMARK_MISSED, text, data);
}

void opt_record_read_clang(const char *path, RemarkVisitor *visitor, void *data) {
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    yaml_parser_t parser;
    bool has_more_documents = yaml_parser_initialize(&parser);
    yaml_parser_set_input_file(&parser, file);
    for (yaml_document_t document; has_more_documents && yaml_parser_load(&parser, &document);) {
        const yaml_node_t *root = yaml_document_get_root_node(&document);
        has_more_documents = root != nullptr;
        if (has_more_documents)
            visit_document(&document, root, visitor, data);
        yaml_document_delete(&document);
    }
    yaml_parser_delete(&parser);
    fclose(file);
}
