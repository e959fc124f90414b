#include "experiment/decoder.h"

#include <string.h>

G_GNUC_PRINTF(2, 3) static bool set_error(Decoder *decoder, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(decoder->error_message, sizeof decoder->error_message, format, arguments);
    va_end(arguments);
    return false;
}

bool decoder_start_chunk(Decoder *decoder, const Chunk *chunk) {
    memset(decoder->columns, 0, sizeof decoder->columns);
    ByteCursor remaining_bytes = {chunk->payload, chunk->payload + chunk->size};
    ByteCursor column_directory;
    if (!varint_read_span(&remaining_bytes, &column_directory))
        return set_error(decoder, "a chunk of %zu bytes has no column directory", chunk->size);
    while (column_directory.next != column_directory.end) {
        uint64_t kind, field_index, size;
        if (!varint_read(&column_directory, &kind) ||
            !varint_read(&column_directory, &field_index) ||
            !varint_read(&column_directory, &size) ||
            size > (size_t)(remaining_bytes.end - remaining_bytes.next))
            return set_error(decoder, "the column at offset %td extends past the end of its chunk",
                             remaining_bytes.next - chunk->payload);
        /* Record kinds and fields added by a newer perfdbg are skipped. */
        if (kind < RECORD_KIND_COUNT && field_index < schemas[kind].field_count)
            decoder->columns[kind][field_index].bytes =
                (ByteCursor){remaining_bytes.next, remaining_bytes.next + size};
        remaining_bytes.next += size;
    }
    decoder->runs = remaining_bytes;
    decoder->max_record_count = chunk->max_record_count;
    return true;
}

static bool start_run(Decoder *decoder) {
    while (decoder->runs.next != decoder->runs.end) {
        uint64_t kind, length;
        if (!varint_read(&decoder->runs, &kind) || !varint_read(&decoder->runs, &length) ||
            length == 0 || length > decoder->max_record_count)
            return set_error(decoder,
                             "a chunk has an invalid run length; expected 1 to %" G_GUINT64_FORMAT,
                             decoder->max_record_count);
        decoder->max_record_count -= length;
        if (kind >= RECORD_KIND_COUNT)
            continue;
        const Schema *schema = &schemas[kind];
        if (schema->has_parent && decoder->record_counts[schema->parent_kind] == 0)
            return set_error(decoder, "%s precedes its parent record", schema->fields[0].name);
        decoder->record.kind = kind;
        decoder->run_length = length;
        return true;
    }
    return false;
}

static bool read_text(ByteCursor *bytes, const char **text) {
    if (!bytes->next) {
        *text = "";
        return true;
    }
    const uint8_t *end = memchr(bytes->next, '\0', bytes->end - bytes->next);
    if (!end)
        return false;
    *text = (const char *)bytes->next;
    bytes->next = end + 1;
    return true;
}

static bool read_fields(Decoder *decoder) {
    Record *record = &decoder->record;
    const Schema *schema = &schemas[record->kind];
    DecoderColumn *column = decoder->columns[record->kind];
    FieldContext context = {.record_counts = decoder->record_counts};
    for (const Field *field = schema->fields, *end = field + schema->field_count; field < end;
         field++, column++) {
        void *member = (char *)record + field->offset;
        if (field->type == FIELD_TEXT) {
            if (!read_text(&column->bytes, member))
                return set_error(decoder, "%s is missing", field->name);
            continue;
        }
        uint64_t encoded_value = 0;
        if (column->bytes.next && !varint_read(&column->bytes, &encoded_value))
            return set_error(decoder, "%s is missing", field->name);
        context.previous_record_value = column->previous_value;
        uint64_t value = schema_decode_field(field, encoded_value, context);
        if (!schema_is_in_range(field, value, decoder->record_counts))
            return set_error(decoder, "%s is out of range: %" G_GUINT64_FORMAT, field->name, value);
        *(uint64_t *)member = context.previous_field_value = column->previous_value = value;
    }
    return true;
}

const Record *decoder_read_record(Decoder *decoder) {
    if ((decoder->run_length == 0 && !start_run(decoder)) || !read_fields(decoder))
        return nullptr;
    decoder->run_length--;
    decoder->record_counts[decoder->record.kind]++;
    return &decoder->record;
}
