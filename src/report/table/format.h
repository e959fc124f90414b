/* Formats numbers for use in sentences. A result's `text` is valid until the end of the full
 * expression that contains the call. */
#pragma once

#include "analysis/model/profile.h"

typedef struct {
    char text[64];
} FormattedText;

/* Formats `count` with `singular_name` or its plural: "1 block", "3 blocks", "2 processes". */
FormattedText format_quantity(Amount count, const char *singular_name);

/* Formats `bytes`, in a binary unit if it is large: "700 bytes", "1.5 MiB". */
FormattedText format_size(Amount bytes);

/* Like format_size(), but always includes the exact value: "1572864 bytes (1.5 MiB)". */
FormattedText format_exact_size(Amount bytes);

/* Formats `nanoseconds` in the unit that suits its magnitude: "12 us", "340 ms", "1.25 s". */
FormattedText format_duration(Amount nanoseconds);

/* Formats `amount` as a percentage of `total`: "12%", "0.3%". It is 0 if `total` is 0. */
FormattedText format_percentage(Amount amount, Amount total);

/* Returns `symbol` repeated `width` * `amount` / `total` times. */
FormattedText format_bar(Amount amount, Amount total, unsigned width, char symbol);
