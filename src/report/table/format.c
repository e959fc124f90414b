#include "report/table/format.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* A size below MIN_SCALED_BYTES is as readable in bytes as in a larger unit. */
constexpr int MIN_SCALED_BYTES = 10000;

G_GNUC_PRINTF(1, 2) static FormattedText format_text(const char *format, ...) {
    FormattedText result;
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

FormattedText format_quantity(Amount count, const char *singular_name) {
    const char *plural_suffix = g_str_has_suffix(singular_name, "s") ? "es" : "s";
    return format_text("%" PRIu64 " %s%s", count, singular_name, count == 1 ? "" : plural_suffix);
}

FormattedText format_size(Amount bytes) {
    static const char unit_prefixes[] = "KMGTPE";
    if (bytes < MIN_SCALED_BYTES)
        return format_quantity(bytes, "byte");
    double size = (double)bytes / 1024;
    const char *prefix = unit_prefixes;
    for (; size >= 1024; prefix++)
        size /= 1024;
    return format_text("%.1f %ciB", size, *prefix);
}

FormattedText format_exact_size(Amount bytes) {
    if (bytes < MIN_SCALED_BYTES)
        return format_size(bytes);
    return format_text("%" PRIu64 " bytes (%s)", bytes, format_size(bytes).text);
}

FormattedText format_duration(Amount nanoseconds) {
    double time_ns = (double)nanoseconds;
    if (time_ns < 1e3)
        return format_text("%.0f ns", time_ns);
    if (time_ns < 999.5e3)
        return format_text("%.3g us", time_ns / 1e3);
    return time_ns < 999.5e6 ? format_text("%.3g ms", time_ns / 1e6)
                             : format_text("%.2f s", time_ns / 1e9);
}

FormattedText format_percentage(Amount amount, Amount total) {
    double percent = total ? 100.0 * (double)amount / (double)total : 0;
    return format_text("%.*f%%", amount && percent < 9.95 ? 1 : 0, percent);
}

FormattedText format_bar(Amount amount, Amount total, unsigned width, char symbol) {
    FormattedText bar = {""};
    double length = total ? round((double)MIN(amount, total) / (double)total * width) : 0;
    memset(bar.text, symbol, MIN((size_t)length, sizeof bar.text - 1));
    return bar;
}
