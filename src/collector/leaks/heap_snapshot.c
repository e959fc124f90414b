#include "collector/leaks/heap_snapshot.h"

#include <string.h>

void heap_snapshot_init(HeapSnapshot *snapshot) {
    *snapshot = (HeapSnapshot){
        .excluded_ranges = g_array_new(FALSE, FALSE, sizeof(Range)),
        .read_only_ranges = g_array_new(FALSE, FALSE, sizeof(Range)),
        .arena_candidates = g_array_new(FALSE, FALSE, sizeof(Range)),
    };
}

void heap_snapshot_clear(HeapSnapshot *snapshot) {
    g_free(snapshot->blocks);
    g_free(snapshot->sites);
    g_free(snapshot->slice_ids);
    g_free(snapshot->words);
    g_array_unref(snapshot->excluded_ranges);
    g_array_unref(snapshot->read_only_ranges);
    g_array_unref(snapshot->arena_candidates);
}

void heap_snapshot_append_words(HeapSnapshot *snapshot, const CapturedWord *words,
                                size_t word_count) {
    if (!word_count)
        return;
    if (snapshot->word_count + word_count > snapshot->word_capacity) {
        snapshot->word_capacity = 2 * (snapshot->word_count + word_count);
        snapshot->words = g_renew(CapturedWord, snapshot->words, snapshot->word_capacity);
    }
    memcpy(snapshot->words + snapshot->word_count, words, word_count * sizeof *words);
    snapshot->word_count += word_count;
}
