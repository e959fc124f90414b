/* Parses GCC's optimization record, which is gzipped JSON: [compiler metadata, pass tree,
 * remarks]. */
#include "symbols/code/opt_record.h"

#include <jansson.h>
#include <string.h>
#include <zlib.h>

/* In bytes. Jansson needs about ten times the size of the text in memory. */
constexpr int MAX_TEXT_SIZE = 256 << 20;

static size_t read_chunk(void *buffer, size_t size, void *file) {
    int byte_count = gztell(file) < MAX_TEXT_SIZE ? gzread(file, buffer, size) : -1;
    return byte_count < 0 ? (size_t)-1 : (size_t)byte_count;
}

static const char *get_string_member(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

/* Adds to `pass_ids` the passes whose failures a programmer can act on. The other passes report a
 * failure on every line. */
static void find_actionable_passes(const json_t *passes, GHashTable *pass_ids) {
    static const char *const pass_names[] = {"inline", "einline", "vect", nullptr};
    for (size_t i = 0; i < json_array_size(passes); i++) {
        const json_t *pass = json_array_get(passes, i);
        if (g_strv_contains(pass_names, get_string_member(pass, "name")))
            g_hash_table_add(pass_ids, (char *)get_string_member(pass, "id"));
        find_actionable_passes(json_object_get(pass, "children"), pass_ids);
    }
}

static char *join_message(const json_t *message_parts) {
    GString *text = g_string_new(nullptr);
    for (size_t i = 0; i < json_array_size(message_parts); i++) {
        const json_t *message_part = json_array_get(message_parts, i);
        const char *function_name =
            get_string_member(message_part, "symtab_node"); /* "name/order" */
        const char *slash = strrchr(function_name, '/');
        g_string_append_len(text, function_name, slash ? slash - function_name : -1);
        g_string_append(text, json_is_string(message_part) ? json_string_value(message_part) : "");
        g_string_append(text, get_string_member(message_part, "expr"));
        g_string_append(text, get_string_member(message_part, "stmt"));
    }
    return g_string_free(text, false);
}

/* The reason why a loop was not vectorized has no location if it names a PHI node. `next_remark`
 * then reports the failure at the loop. */
static const json_t *get_location(const json_t *remark, const json_t *next_remark) {
    const json_t *location = json_object_get(remark, "location");
    if (location)
        return location;
    g_autofree char *next_text = join_message(json_object_get(next_remark, "message"));
    return g_str_has_prefix(next_text, "couldn't vectorize loop")
               ? json_object_get(next_remark, "location")
               : nullptr;
}

void opt_record_read_gcc(const char *path, RemarkVisitor *visitor, void *data) {
    gzFile file = gzopen(path, "rbe");
    if (!file)
        return;
    json_auto_t *root = json_load_callback(read_chunk, file, 0, nullptr);
    gzclose(file);
    g_autoptr(GHashTable) actionable_pass_ids = g_hash_table_new(g_str_hash, g_str_equal);
    find_actionable_passes(json_array_get(root, 1), actionable_pass_ids);

    /* Nested remarks are skipped: they trace GCC's internal analysis. */
    const json_t *remarks = json_array_get(root, 2);
    for (size_t i = 0; i < json_array_size(remarks); i++) {
        const json_t *remark = json_array_get(remarks, i);
        bool is_applied = strcmp(get_string_member(remark, "kind"), "success") == 0;
        if (!is_applied &&
            (strcmp(get_string_member(remark, "kind"), "failure") != 0 ||
             !g_hash_table_contains(actionable_pass_ids, get_string_member(remark, "pass"))))
            continue;
        const json_t *location = get_location(remark, json_array_get(remarks, i + 1));
        g_autofree char *text = join_message(json_object_get(remark, "message"));
        visitor(get_string_member(location, "file"),
                json_integer_value(json_object_get(location, "line")),
                is_applied ? REMARK_APPLIED : REMARK_MISSED, text, data);
    }
}
