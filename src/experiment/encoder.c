#include "experiment/encoder.h"

#include <string.h>

#include "base/varint.h"
#include "experiment/schema.h"

/* Compressing FLUSH_THRESHOLD_BYTES takes about 1 ms. */
constexpr int FLUSH_THRESHOLD_BYTES = 512 << 10;

typedef struct {
    GString *bytes;
    uint64_t previous_value;
    uint64_t value_bits; /* the OR of all encoded values; a column of zeros is omitted */
} Column;

struct Encoder {
    Column columns[RECORD_KIND_COUNT][SCHEMA_MAX_FIELDS];
    uint64_t record_counts[RECORD_KIND_COUNT];
    GString *column_directory; /* the kind, field index and size of each column that is present */
    GString *runs;             /* the record order, as pairs of a kind and a run length */
    RecordKind run_kind;
    size_t run_length;
    size_t record_count; /* in the current payload */
    size_t size;         /* of the columns and the runs, in bytes */
};

Encoder *encoder_new(void) {
    Encoder *encoder = g_new0(Encoder, 1);
    for (unsigned kind = 0; kind < RECORD_KIND_COUNT; kind++) {
        g_assert(schemas[kind].field_count <= SCHEMA_MAX_FIELDS);
        for (unsigned i = 0; i < schemas[kind].field_count; i++)
            encoder->columns[kind][i].bytes = g_string_new(nullptr);
    }
    encoder->column_directory = g_string_new(nullptr);
    encoder->runs = g_string_new(nullptr);
    return encoder;
}

void encoder_free(Encoder *encoder) {
    for (unsigned kind = 0; kind < RECORD_KIND_COUNT; kind++)
        for (unsigned i = 0; i < schemas[kind].field_count; i++)
            g_string_free(encoder->columns[kind][i].bytes, true);
    g_string_free(encoder->column_directory, true);
    g_string_free(encoder->runs, true);
    g_free(encoder);
}

/* Writes directly into the buffer: a GLib call for each value would triple the cost of a record. */
static inline size_t append_varint(GString *bytes, uint64_t value) {
    size_t used_size = bytes->len;
    if (G_UNLIKELY(used_size + VARINT_MAX_SIZE >= bytes->allocated_len))
        g_string_set_size(bytes, used_size + VARINT_MAX_SIZE);
    size_t size = varint_encode((uint8_t *)bytes->str + used_size, value);
    bytes->len = used_size + size;
    return size;
}

static size_t append_text(Column *column, const char *text) {
    size_t length = text ? strnlen(text, ENCODER_MAX_TEXT_BYTES) : 0;
    g_string_append_len(column->bytes, text, (gssize)length);
    g_string_append_c(column->bytes, '\0');
    column->value_bits |= length;
    return length + 1;
}

static void end_run(Encoder *encoder) {
    if (encoder->run_length == 0)
        return;
    encoder->size += append_varint(encoder->runs, encoder->run_kind);
    encoder->size += append_varint(encoder->runs, encoder->run_length);
    encoder->run_length = 0;
}

uint64_t encoder_add_record(Encoder *encoder, const Record *record) {
    if (record->kind != encoder->run_kind)
        end_run(encoder);
    encoder->run_kind = record->kind;
    encoder->run_length++;
    encoder->record_count++;

    const Schema *schema = &schemas[record->kind];
    FieldContext context = {.record_counts = encoder->record_counts};
    size_t size = 0;
    for (unsigned i = 0; i < schema->field_count; i++) {
        const Field *field = &schema->fields[i];
        Column *column = &encoder->columns[record->kind][i];
        const void *member = (const char *)record + field->offset;
        if (field->type == FIELD_TEXT) {
            size += append_text(column, *(const char *const *)member);
            continue;
        }
        uint64_t value = *(const uint64_t *)member;
        context.previous_record_value = column->previous_value;
        uint64_t encoded_value = schema_encode_field(field, value, context);
        context.previous_field_value = column->previous_value = value;
        column->value_bits |= encoded_value;
        size += append_varint(column->bytes, encoded_value);
    }
    encoder->size += size;
    return ++encoder->record_counts[record->kind];
}

bool encoder_is_full(const Encoder *encoder) {
    return encoder->size >= FLUSH_THRESHOLD_BYTES;
}

static void reset_payload(Encoder *encoder) {
    for (unsigned kind = 0; kind < RECORD_KIND_COUNT; kind++)
        for (unsigned i = 0; i < schemas[kind].field_count; i++) {
            Column *column = &encoder->columns[kind][i];
            *column = (Column){.bytes = g_string_truncate(column->bytes, 0)};
        }
    g_string_truncate(encoder->column_directory, 0);
    g_string_truncate(encoder->runs, 0);
    encoder->record_count = encoder->size = 0;
}

ChunkPayload *encoder_finish_payload(Encoder *encoder) {
    if (encoder->record_count == 0)
        return nullptr;
    end_run(encoder);

    g_autoptr(GString) directory_size = g_string_new(nullptr);
    const GString *parts[3 + RECORD_KIND_COUNT * SCHEMA_MAX_FIELDS] = {directory_size,
                                                                       encoder->column_directory};
    size_t part_count = 2;
    for (unsigned kind = 0; kind < RECORD_KIND_COUNT; kind++)
        for (unsigned i = 0; i < schemas[kind].field_count; i++) {
            const Column *column = &encoder->columns[kind][i];
            if (column->value_bits == 0)
                continue;
            append_varint(encoder->column_directory, kind);
            append_varint(encoder->column_directory, i);
            append_varint(encoder->column_directory, column->bytes->len);
            parts[part_count++] = column->bytes;
        }
    parts[part_count++] = encoder->runs;
    append_varint(directory_size, encoder->column_directory->len);

    size_t max_size = VARINT_MAX_SIZE + encoder->column_directory->len + encoder->size;
    ChunkPayload *payload = chunk_payload_new(encoder->record_count, max_size);
    for (size_t i = 0; i < part_count; i++)
        chunk_payload_append_part(payload, parts[i]->str, parts[i]->len);
    reset_payload(encoder);
    return payload;
}
