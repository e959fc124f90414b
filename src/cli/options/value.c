#include "cli/options/value.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>

#include "base/time.h"

/* Larger than any practical time or size, and small enough that the sum of two quantities does not
 * overflow uint64_t. */
constexpr double MAX_QUANTITY = 1e18;

typedef struct {
    const char *suffixes; /* '|'-separated; the first is used for output */
    uint64_t factor;
} QuantityUnit;

static const QuantityUnit time_units[] = {
    {"s|sec", SECOND}, {"ms|m", MILLISECOND}, {"us|u|µs", MICROSECOND}, {nullptr}};
/* For values whose default unit is seconds: m means minutes, as in sleep(1) and Sun's collect -t.
 */
static const QuantityUnit duration_units[] = {{"h", 3600 * SECOND},     {"min|m", 60 * SECOND},
                                              {"s|sec", SECOND},        {"ms", MILLISECOND},
                                              {"us|u|µs", MICROSECOND}, {nullptr}};
static const QuantityUnit size_units[] = {
    {"B", 1}, {"k|kB|KiB", 1U << 10}, {"M|MB|MiB", 1U << 20}, {"G|GB|GiB", 1U << 30}, {nullptr}};

bool value_is_keyword(const char *text, const char *keyword) {
    return g_ascii_strcasecmp(text, keyword) == 0;
}

int value_find_choice(const char *text, const char *choices) {
    g_auto(GStrv) entries = g_strsplit(choices, "|", -1);
    for (int i = 0; entries[i]; i++)
        if (value_is_keyword(text, entries[i]))
            return i;
    return -1;
}

char **value_list_keywords(const char *choices) {
    g_auto(GStrv) entries = g_strsplit(choices, "|", -1);
    g_autoptr(GStrvBuilder) keywords = g_strv_builder_new();
    for (char **entry = entries; *entry; entry++)
        if (g_ascii_islower(**entry))
            g_strv_builder_add(keywords, *entry);
    return g_strv_builder_end(keywords);
}

bool value_parse_boolean(const char *text, bool *is_enabled, GError **error) {
    int choice_index = value_find_choice(text, "off|on");
    if (choice_index < 0)
        return FAIL(error, "'%s' is neither on nor off", text);
    *is_enabled = choice_index == 1;
    return true;
}

bool value_parse_number(const char *text, const char *description, uint64_t min_value,
                        uint64_t max_value, uint64_t *number, GError **error) {
    if (!g_ascii_string_to_unsigned(text, 10, min_value, max_value, number, nullptr))
        return FAIL(error, "'%s' is not %s: expected an integer from %" PRIu64 " to %" PRIu64, text,
                    description, min_value, max_value);
    return true;
}

bool value_parse_pid(const char *text, pid_t *pid, GError **error) {
    uint64_t number;
    if (!value_parse_number(text, "a process id", 1, INT32_MAX, &number, error))
        return false;
    *pid = (pid_t)number;
    return true;
}

static bool parse_quantity(const char *text, const QuantityUnit *units, uint64_t factor,
                           uint64_t *quantity) {
    g_autofree char *digits = g_strndup(text, strspn(text, "0123456789."));
    char *end;
    double number = g_ascii_strtod(digits, &end);
    if (end == digits || *end)
        return false;
    const char *suffix = text + strlen(digits);
    suffix += strspn(suffix, " ");
    if (*suffix) {
        while (units->suffixes && value_find_choice(suffix, units->suffixes) < 0)
            units++;
        if (!units->suffixes)
            return false;
        factor = units->factor;
    }
    number = number * (double)factor + 0.5;
    if (number > MAX_QUANTITY)
        return false;
    *quantity = (uint64_t)number;
    return true;
}

bool value_parse_time(const char *text, uint64_t default_unit_ns, uint64_t *time_ns,
                      GError **error) {
    if (!parse_quantity(text, default_unit_ns == SECOND ? duration_units : time_units,
                        default_unit_ns, time_ns))
        return FAIL(error, "'%s' is not a time such as 2, 0.5 or 250ms", text);
    return true;
}

bool value_parse_size(const char *text, uint64_t default_unit_bytes, uint64_t *size_bytes,
                      GError **error) {
    if (!parse_quantity(text, size_units, default_unit_bytes, size_bytes) || *size_bytes == 0)
        return FAIL(error, "'%s' is not a size such as 100, 512k or 1.5G", text);
    return true;
}

static int find_signal_by_name(const char *name) {
    if (g_ascii_strncasecmp(name, "SIG", 3) == 0)
        name += 3;
    for (int signal = 1; signal < NSIG; signal++)
        if (sigabbrev_np(signal) && value_is_keyword(name, sigabbrev_np(signal)))
            return signal;
    return 0;
}

bool value_parse_signal(const char *text, int *signal, GError **error) {
    uint64_t number;
    bool is_numeric = g_ascii_string_to_unsigned(text, 10, 1, NSIG - 1, &number, nullptr);
    int parsed_signal = is_numeric ? (int)number : find_signal_by_name(text);
    if (!parsed_signal)
        return FAIL(error, "'%s' is not a signal such as USR1, SIGUSR2 or 34", text);
    if (parsed_signal == SIGKILL || parsed_signal == SIGSTOP || parsed_signal == SIGTRAP)
        return FAIL(error, "SIG%s cannot be used as a control signal; try USR1",
                    sigabbrev_np(parsed_signal));
    *signal = parsed_signal;
    return true;
}

char *value_format_time(uint64_t time_ns) {
    const QuantityUnit *unit = time_units;
    while (time_ns && time_ns < unit->factor && unit[1].suffixes)
        unit++;
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(number, sizeof number, "%g", (double)time_ns / (double)unit->factor);
    return g_strdup_printf("%s %.*s", number, (int)strcspn(unit->suffixes, "|"), unit->suffixes);
}

char *value_format_signal(int signal) {
    const char *name = sigabbrev_np(signal);
    return name ? g_strconcat("SIG", name, nullptr) : g_strdup_printf("signal %d", signal);
}

int value_resolve_abbreviation(const char *abbreviation, const GPtrArray *full_names,
                               const char *entity_name, const char *hint, GError **error) {
    g_autoptr(GPtrArray) matches = g_ptr_array_new_null_terminated(0, nullptr, true);
    int match_index = -1;
    for (unsigned i = 0; *abbreviation && i < full_names->len; i++) {
        char *name = full_names->pdata[i];
        if (value_is_keyword(abbreviation, name))
            return (int)i;
        if (g_ascii_strncasecmp(abbreviation, name, strlen(abbreviation)) == 0 &&
            !g_ptr_array_find_with_equal_func(matches, name, g_str_equal, nullptr)) {
            g_ptr_array_add(matches, name);
            match_index = (int)i;
        }
    }
    if (matches->len == 1)
        return match_index;
    if (matches->len == 0) {
        (void)FAIL(error, "unknown %s '%s'; %s", entity_name, abbreviation, hint);
    } else {
        g_autofree char *match_list = g_strjoinv(", ", (char **)matches->pdata);
        (void)FAIL(error, "'%s' is ambiguous: it could be %s", abbreviation, match_list);
    }
    return -1;
}
