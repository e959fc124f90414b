#include "cli/gui/gui_log.h"

#include <glib.h>
#include <string.h>

/* The target's output is unbounded, so it has a separate history and cannot evict the shell's
 * entries. */
constexpr int MAX_SHELL_HISTORY_BYTES = 1 << 20;
constexpr int MAX_TARGET_HISTORY_BYTES = 64 << 10;

typedef struct {
    uint64_t number;
    LogKind kind;
    char *text;
} LogEntry;

typedef struct {
    GuiLog *log;
    LogKind kind;
    FILE *stream;
    GString *pending_bytes; /* an incomplete UTF-8 sequence */
} LogChannel;

typedef struct {
    GQueue entries;
    size_t size_bytes;
    size_t max_bytes;
} LogHistory;

struct GuiLog {
    LogHistory shell_history;
    LogHistory target_history;
    uint64_t entry_count;
    LogChannel channels[LOG_KIND_COUNT];
};

GuiLog *gui_log_new(void) {
    GuiLog *log = g_new0(GuiLog, 1);
    log->shell_history.max_bytes = MAX_SHELL_HISTORY_BYTES;
    log->target_history.max_bytes = MAX_TARGET_HISTORY_BYTES;
    for (LogKind kind = 0; kind < LOG_KIND_COUNT; kind++)
        log->channels[kind] = (LogChannel){log, kind, nullptr, g_string_new(nullptr)};
    return log;
}

static void trim_history(LogHistory *history, size_t max_bytes) {
    while (history->size_bytes > max_bytes) {
        LogEntry *entry = g_queue_pop_head(&history->entries);
        history->size_bytes -= sizeof *entry + strlen(entry->text);
        g_free(entry->text);
        g_free(entry);
    }
}

void gui_log_free(GuiLog *log) {
    for (LogChannel *channel = log->channels; channel < log->channels + LOG_KIND_COUNT; channel++) {
        g_clear_pointer(&channel->stream, fclose);
        g_string_free(channel->pending_bytes, true);
    }
    trim_history(&log->shell_history, 0);
    trim_history(&log->target_history, 0);
    g_free(log);
}

/* Returns the length of `text`, excluding an incomplete UTF-8 sequence at its end. */
static size_t get_complete_utf8_length(const GString *text) {
    const char *end = text->str + text->len;
    const char *last_character = g_utf8_find_prev_char(text->str, end);
    bool is_incomplete =
        last_character && (guchar)*last_character >= 0xc0 && g_utf8_next_char(last_character) > end;
    return is_incomplete ? (size_t)(last_character - text->str) : text->len;
}

void gui_log_append(GuiLog *log, LogKind kind, const char *bytes, size_t length) {
    GString *text = g_string_append_len(log->channels[kind].pending_bytes, bytes, (gssize)length);
    size_t complete_length = get_complete_utf8_length(text);
    if (complete_length == 0)
        return;
    LogEntry entry = {log->entry_count++, kind,
                      g_utf8_make_valid(text->str, (gssize)complete_length)};
    g_string_erase(text, 0, (gssize)complete_length);
    LogHistory *history = kind == LOG_TARGET ? &log->target_history : &log->shell_history;
    g_queue_push_tail(&history->entries, g_memdup2(&entry, sizeof entry));
    history->size_bytes += sizeof entry + strlen(entry.text);
    trim_history(history, history->max_bytes);
}

static ssize_t write_channel(void *cookie, const char *bytes, size_t length) {
    const LogChannel *channel = cookie;
    gui_log_append(channel->log, channel->kind, bytes, length);
    return (ssize_t)length;
}

FILE *gui_log_get_stream(GuiLog *log, LogKind kind) {
    LogChannel *channel = &log->channels[kind];
    if (!channel->stream) {
        channel->stream =
            fopencookie(channel, "w", (cookie_io_functions_t){.write = write_channel});
        setlinebuf(channel->stream);
    }
    return channel->stream;
}

static void write_entries(JsonWriter *writer, const LogHistory *history, uint64_t first_number) {
    static const char *const kind_names[LOG_KIND_COUNT] = {
        [LOG_COMMAND] = "command", [LOG_OUTPUT] = "output", [LOG_MESSAGE] = "message",
        [LOG_ERROR] = "error",     [LOG_TARGET] = "target",
    };
    json_writer_begin_array(writer);
    for (const GList *link = history->entries.head; link; link = link->next) {
        const LogEntry *entry = link->data;
        if (entry->number < first_number)
            continue;
        json_writer_begin_object(writer);
        json_writer_add_unsigned(json_writer_add_key(writer, "number"), entry->number);
        json_writer_add_string(json_writer_add_key(writer, "kind"), kind_names[entry->kind]);
        json_writer_add_string(json_writer_add_key(writer, "text"), entry->text);
        json_writer_end_object(writer);
    }
    json_writer_end_array(writer);
}

void gui_log_write_json(const GuiLog *log, uint64_t first_number, JsonWriter *writer) {
    json_writer_begin_object(writer);
    write_entries(json_writer_add_key(writer, "shell"), &log->shell_history, first_number);
    write_entries(json_writer_add_key(writer, "target"), &log->target_history, first_number);
    json_writer_add_unsigned(json_writer_add_key(writer, "next"), log->entry_count);
    json_writer_end_object(writer);
}
