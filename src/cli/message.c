#include "cli/message.h"

#include "base/safe_text.h"

G_DEFINE_QUARK(perfdbg_cli_error, cli_error)

G_GNUC_PRINTF(3, 0)
static void write_line(FILE *stream, const char *prefix, const char *format, va_list arguments) {
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    g_autofree char *escaped_text = safe_text_escape(text);
    fprintf(stream, "%s%s\n", prefix, escaped_text);
}

void message_print(FILE *stream, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_line(stream, "perfdbg: ", format, arguments);
    va_end(arguments);
    fflush(stream);
}

void message_print_unprefixed(FILE *stream, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_line(stream, "", format, arguments);
    va_end(arguments);
}
