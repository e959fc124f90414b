#include "analysis/model/shards.h"

#include <glib.h>

/* If `step_count` is below MIN_PARALLEL_STEPS, creating the threads takes longer than the
 * computation. */
constexpr int MIN_PARALLEL_STEPS = 50000;

typedef struct {
    unsigned shard_index;
    ShardFunction *compute_shard;
    const void *data;
    uint64_t *sums;
    GThread *thread;
} Worker;

static void *run_worker(void *data) {
    const Worker *worker = data;
    worker->compute_shard(worker->shard_index, worker->data, worker->sums);
    return nullptr;
}

uint64_t *shards_compute_sums(size_t step_count, size_t sum_count, ShardFunction *compute_shard,
                              const void *data) {
    uint64_t *sums = g_new0(uint64_t, sum_count + 1);
    Worker workers[SHARD_COUNT] = {};
    for (unsigned i = 1; i < SHARD_COUNT && step_count >= MIN_PARALLEL_STEPS; i++) {
        workers[i] = (Worker){i, compute_shard, data, g_new0(uint64_t, sum_count + 1)};
        workers[i].thread = g_thread_try_new("shard", run_worker, &workers[i], nullptr);
    }
    for (unsigned i = 0; i < SHARD_COUNT; i++) {
        if (workers[i].thread)
            g_thread_join(workers[i].thread);
        else
            compute_shard(i, data, sums);
        for (size_t j = 0; workers[i].sums && j < sum_count; j++)
            sums[j] += workers[i].sums[j];
        g_free(workers[i].sums);
    }
    return sums;
}
