/* Addresses and address ranges in a target process. Has no library dependency, so the stub can
 * include it. */
#pragma once

#include <stdint.h>

typedef uint64_t Address;

/* The half-open interval [start, end). */
typedef struct {
    Address start;
    Address end;
} Range;

static inline bool range_contains_address(Range range, Address address) {
    return address >= range.start && address < range.end;
}
