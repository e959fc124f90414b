#include "report/core/report_output.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/safe_text.h"

constexpr int DEFAULT_TERMINAL_WIDTH = 80;

void report_output_clear(ReportOutput *output) {
    g_clear_pointer(&output->file, fclose);
}

FILE *report_output_get_stream(const ReportOutput *output) {
    if (output->file)
        return output->file;
    return output->client_stream ? output->client_stream : stdout;
}

void report_output_log_message(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *escaped_text = safe_text_escape(text);
    fprintf(stderr, "perfdbg: %s\n", escaped_text);
}

unsigned report_output_get_terminal_width(const ReportOutput *output) {
    struct winsize window_size = {};
    if (output->file || !isatty(STDOUT_FILENO))
        return 0;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &window_size) == 0 && window_size.ws_col
               ? window_size.ws_col
               : DEFAULT_TERMINAL_WIDTH;
}

static void detect_terminal(ReportOutput *output) {
    Display *display = &output->display;
    display->terminal_width = report_output_get_terminal_width(output);
    bool is_terminal = display->terminal_width;
    const char *no_color_value = getenv("NO_COLOR");
    display->uses_color = is_terminal && !(no_color_value && *no_color_value) &&
                          g_strcmp0(getenv("TERM"), "dumb") != 0;
}

static void write_separator(ReportOutput *output, FILE *stream) {
    if (output->needs_separator)
        fputc('\n', stream);
    output->needs_separator = true;
}

void report_output_print_table(ReportOutput *output, const Table *table) {
    detect_terminal(output);
    FILE *stream = report_output_get_stream(output);
    const Display *display = &output->display;
    switch (display->mode) {
    case PRINT_JSON:
        display_print_json(display, table, stream);
        break;
    case PRINT_TEXT:
        write_separator(output, stream);
        display_print_text(display, table, stream);
        break;
    case PRINT_CSV:
        write_separator(output, stream);
        display_print_csv(display, table, stream);
        FOR_EACH (const TableNote, note, table->notes)
            report_output_log_message("%s", note->text);
        break;
    }
}
