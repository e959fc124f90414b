/* Nested inlining, a cold fragment, a clone and two OpenMP regions, for the symbols tests. */
#include <stdio.h>

volatile int sink;

static inline __attribute__((always_inline)) int triple_value(int value) {
    sink = value; /* in the innermost function */
    return sink * 3;
}

static inline __attribute__((always_inline)) int sum_triples(int value) {
    int sum = 0;
    for (int i = 0; i < value; i++)
        sum += triple_value(i);
    return sum;
}

static __attribute__((noinline, cold)) void report_unlikely_value(int value) {
    printf("%d is unlikely\n", value);
}

static __attribute__((noinline)) int sum_with_offset(int value, int offset) {
    if (value == 12345) {
        report_unlikely_value(value);
        report_unlikely_value(sink);
    }
    /* before a line with code */
    return sum_triples(value + offset);
}

__attribute__((noinline)) int compute_total(int value) {
    return sum_with_offset(value, 7) + triple_value(value);
}

extern int __internal_compute_total(int value) __attribute__((alias("compute_total")));

__attribute__((noinline)) void store_in_parallel(int stored_value) {
#pragma omp parallel
    sink = stored_value;
#pragma omp parallel
    sink = stored_value + 1;
}

int main(int argc, char **argv) {
    store_in_parallel(argc);
    return compute_total(argc) + puts(argv[0]);
}
