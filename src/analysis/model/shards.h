/* Splits a long computation into shards that run in parallel threads. */
#pragma once

#include <stddef.h>
#include <stdint.h>

constexpr int SHARD_COUNT = 4;

/* Adds the results of the shard `shard_index` to `sums`. It must not modify data that another shard
 * accesses. */
typedef void ShardFunction(unsigned shard_index, const void *data, uint64_t *sums);

/* Calls `compute_shard` with `data` for each shard, and returns a new array of `sum_count` sums
 * over all shards. `step_count` estimates the number of loop iterations; no threads are created if
 * it is below MIN_PARALLEL_STEPS. */
uint64_t *shards_compute_sums(size_t step_count, size_t sum_count, ShardFunction *compute_shard,
                              const void *data);
