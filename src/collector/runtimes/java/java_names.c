#include "collector/runtimes/java/java_names.h"

#include "collector/recording/code_interner.h"
#include "collector/runtimes/java/java_sources.h"
#include "symbols/names/java_name.h"

typedef struct {
    uint32_t id; /* sequential, from 1 */
    bool is_hidden;
    const char *function_name;
    const char *source_path; /* or null */
    size_t line_count;
    AgentLine lines[];
} Method;

struct JavaNameTable {
    StackInterner *interner;
    CodeInterner *code_interner;
    GStringChunk *strings;
    GHashTable *methods;      /* Methods, by the agent's method id */
    GHashTable *class_names;  /* names, by the agent's class id */
    GHashTable *source_paths; /* by interned class name */
    GPtrArray *source_roots;
    PairSet frames;       /* pairs of Method.id and bytecode index */
    GArray *location_ids; /* uint32_t, by the id of a pair in `frames` */
};

JavaNameTable *java_names_new(StackInterner *interner) {
    JavaNameTable *name_table = g_new(JavaNameTable, 1);
    *name_table = (JavaNameTable){
        .interner = interner,
        .code_interner = code_interner_new(interner, "java-methods"),
        .strings = g_string_chunk_new(1 << 16),
        .methods = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free),
        .class_names = g_hash_table_new(nullptr, nullptr),
        .source_paths = g_hash_table_new(nullptr, nullptr),
        .location_ids = g_array_set_size(g_array_new(false, true, sizeof(uint32_t)), 1),
    };
    return name_table;
}

void java_names_free(JavaNameTable *name_table) {
    code_interner_free(name_table->code_interner);
    g_string_chunk_free(name_table->strings);
    g_hash_table_unref(name_table->methods);
    g_hash_table_unref(name_table->class_names);
    g_hash_table_unref(name_table->source_paths);
    g_clear_pointer(&name_table->source_roots, g_ptr_array_unref);
    pair_set_clear(&name_table->frames);
    g_array_unref(name_table->location_ids);
    g_free(name_table);
}

void java_names_set_class_path(JavaNameTable *name_table, pid_t pid, const char *class_path) {
    if (!name_table->source_roots)
        name_table->source_roots = java_sources_find_roots(pid, class_path);
}

/* Converts `jvm_string` from modified UTF-8, frees it, and returns the interned result. */
static char *intern_string(JavaNameTable *name_table, char *jvm_string) {
    g_autofree char *utf8_string = java_name_convert_to_utf8(jvm_string);
    g_free(jvm_string);
    return g_string_chunk_insert_const(name_table->strings, utf8_string);
}

static const char *find_source_path(JavaNameTable *name_table, char *class_name,
                                    const char *file_name) {
    char *path = g_hash_table_lookup(name_table->source_paths, class_name);
    if (!path && *file_name) {
        g_autofree char *utf8_string = java_name_convert_to_utf8(file_name);
        path = intern_string(
            name_table, java_sources_find_file(name_table->source_roots, class_name, utf8_string));
        g_hash_table_insert(name_table->source_paths, class_name, path);
    }
    return path;
}

/* Matches the classes that the JVM generates for lambdas and method handles. Java's own stack
 * traces also omit their frames. */
static bool is_hidden_class(const char *class_name) {
    return strstr(class_name, "$$Lambda") ||
           g_str_has_prefix(class_name, "java.lang.invoke.LambdaForm$") ||
           (g_str_has_prefix(class_name, "java.lang.invoke.") &&
            g_str_has_suffix(class_name, "$Holder"));
}

void java_names_add_method(JavaNameTable *name_table, const JavaPacket *packet) {
    void *method_key = GSIZE_TO_POINTER(packet->header.id);
    if (g_hash_table_contains(name_table->methods, method_key))
        return;
    size_t line_count = MIN(packet->header.value, packet->payload_size / sizeof(AgentLine));
    size_t offset = line_count * sizeof(AgentLine);
    Method *method = g_malloc(sizeof *method + offset);
    *method = (Method){g_hash_table_size(name_table->methods) + 1, .line_count = line_count};
    memcpy(method->lines, packet->lines, offset);
    char *class_name =
        intern_string(name_table, java_name_format_type(java_packet_read_string(packet, &offset)));
    method->is_hidden = is_hidden_class(class_name);
    method->function_name =
        intern_string(name_table, g_strconcat(class_name, ".",
                                              java_packet_read_string(packet, &offset), nullptr));
    method->source_path =
        find_source_path(name_table, class_name, java_packet_read_string(packet, &offset));
    g_hash_table_insert(name_table->methods, method_key, method);
}

void java_names_add_class(JavaNameTable *name_table, const JavaPacket *packet) {
    g_hash_table_insert(name_table->class_names, GSIZE_TO_POINTER(packet->header.id),
                        intern_string(name_table, java_name_format_type(java_packet_read_string(
                                                      packet, &(size_t){0}))));
}

const char *java_names_get_class_name(const JavaNameTable *name_table, uint64_t class_id) {
    const char *name = g_hash_table_lookup(name_table->class_names, GSIZE_TO_POINTER(class_id));
    return name ? name : "<Unknown>";
}

/* The line table is unsorted. Returns 0 if no entry starts at or before `bytecode_index`. */
static uint32_t find_line(const Method *method, uint32_t bytecode_index) {
    AgentLine closest_entry = {};
    for (const AgentLine *line = method->lines; line < method->lines + method->line_count; line++)
        if (line->bytecode_index <= bytecode_index &&
            line->bytecode_index >= closest_entry.bytecode_index)
            closest_entry = *line;
    return closest_entry.line;
}

/* A negative index, as in a method that is being entered, maps to the first line. */
static uint32_t intern_location(JavaNameTable *name_table, const Method *method,
                                int64_t signed_bytecode_index) {
    uint32_t bytecode_index = (uint32_t)CLAMP(signed_bytecode_index, 0, UINT16_MAX);
    uint32_t frame_id = pair_set_intern(&name_table->frames, method->id, bytecode_index);
    if (frame_id == name_table->location_ids->len) {
        uint32_t location_id = code_interner_intern_location(
            name_table->code_interner,
            &(CodeRecord){LANGUAGE_JAVA, method->function_name, method->source_path,
                          find_line(method, bytecode_index)});
        g_array_append_val(name_table->location_ids, location_id);
    }
    return g_array_index(name_table->location_ids, uint32_t, frame_id);
}

uint32_t java_names_intern_stack(JavaNameTable *name_table, const JavaPacket *packet) {
    static const Method unknown_method = {.function_name = "<Unknown-method>"};
    StackInterner *interner = name_table->interner;
    uint32_t stack_id =
        packet->header.flags & AGENT_STACK_TRUNCATED
            ? stack_interner_push_frame(interner, 0, interner->truncated_location_id)
            : 0;
    for (size_t i = java_packet_get_frame_count(packet); i-- > 0;) {
        const AgentFrame *frame = &packet->frames[i];
        const Method *method =
            g_hash_table_lookup(name_table->methods, GSIZE_TO_POINTER(frame->method_id));
        if (!method || !method->is_hidden)
            stack_id = stack_interner_push_frame(interner, stack_id,
                                                 intern_location(name_table,
                                                                 method ? method : &unknown_method,
                                                                 frame->bytecode_index));
    }
    return stack_id;
}
