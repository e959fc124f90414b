/* Time units and conversions. Durations and timestamps are in nanoseconds. */
#pragma once

#include <stdint.h>
#include <time.h>

constexpr uint64_t MICROSECOND = 1000;
constexpr uint64_t MILLISECOND = 1'000'000;
constexpr uint64_t SECOND = 1'000'000'000;

static inline uint64_t time_convert_from_timespec(struct timespec time) {
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

static inline struct timespec time_convert_to_timespec(uint64_t time_ns) {
    return (struct timespec){(time_t)(time_ns / SECOND), (long)(time_ns % SECOND)};
}

/* Returns the current value of CLOCK_MONOTONIC. */
static inline uint64_t time_get_monotonic_ns(void) {
    struct timespec current_time;
    clock_gettime(CLOCK_MONOTONIC, &current_time);
    return time_convert_from_timespec(current_time);
}
