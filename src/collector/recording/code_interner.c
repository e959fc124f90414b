#include "collector/recording/code_interner.h"

#include <inttypes.h>

struct CodeInterner {
    StackInterner *interner;
    const char *object_name;
    uint32_t object_id;   /* 0 until the first code is interned */
    GHashTable *code_ids; /* "function\nfile\nline" -> code id */
};

CodeInterner *code_interner_new(StackInterner *interner, const char *object_name) {
    CodeInterner *code_interner = g_new(CodeInterner, 1);
    *code_interner =
        (CodeInterner){interner, object_name,
                       .code_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr)};
    return code_interner;
}

void code_interner_free(CodeInterner *code_interner) {
    g_hash_table_unref(code_interner->code_ids);
    g_free(code_interner);
}

static uint32_t intern_code(CodeInterner *code_interner, const CodeRecord *code) {
    Writer *writer = code_interner->interner->writer;
    if (!code_interner->object_id)
        code_interner->object_id = writer_add_record(
            writer, &(Record){RECORD_OBJECT, .object = {code_interner->object_name, ""}});
    g_autofree char *key = g_strdup_printf("%s\n%s\n%" PRIu64, code->function_name,
                                           code->file_path ? code->file_path : "", code->line);
    uint32_t code_id = GPOINTER_TO_UINT(g_hash_table_lookup(code_interner->code_ids, key));
    if (!code_id) {
        code_id = writer_add_record(writer, &(Record){RECORD_CODE, .code = *code});
        g_hash_table_insert(code_interner->code_ids, g_steal_pointer(&key),
                            GUINT_TO_POINTER(code_id));
    }
    return code_id;
}

uint32_t code_interner_intern_location(CodeInterner *code_interner, const CodeRecord *code) {
    uint32_t code_id = intern_code(code_interner, code);
    return stack_interner_intern_location(
        code_interner->interner,
        (LocationRecord){LOCATION_PC, code_interner->object_id, .code_id = code_id});
}

void code_interner_name_location(CodeInterner *code_interner, uint32_t location_id,
                                 const CodeRecord *code) {
    uint32_t code_id = intern_code(code_interner, code);
    writer_add_record(
        code_interner->interner->writer,
        &(Record){RECORD_NAMING, .naming = {location_id, code_interner->object_id, code_id}});
}
