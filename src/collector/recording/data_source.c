#include "collector/recording/data_source.h"

void data_sources_init_recording(Recording *recording, const DataSource *const *sources) {
    recording->sources = sources;
    for (size_t i = 0; sources[i]; i++) {
        recording->source_states[i] = g_malloc0(sources[i]->recording_state_size);
        for (unsigned kind = 0; kind < STUB_EVENT_KIND_COUNT; kind++)
            if (sources[i]->event_kinds >> kind & 1) {
                g_assert(!recording->event_sources[kind]);
                recording->event_sources[kind] = sources[i];
            }
    }
}

void data_sources_init_process(RecordedProcess *image) {
    const DataSource *const *sources = image->recording->sources;
    for (size_t i = 0; sources[i]; i++)
        image->source_states[i] = g_malloc0(sources[i]->process_state_size);
}

void data_sources_init_thread(RecordedThread *recorded_thread) {
    const DataSource *const *sources = recorded_thread->image->recording->sources;
    for (size_t i = 0; sources[i]; i++)
        recorded_thread->source_states[i] = g_malloc0(sources[i]->thread_state_size);
}

void data_sources_free_states(void *states[MAX_DATA_SOURCES]) {
    for (size_t i = 0; i < MAX_DATA_SOURCES; i++)
        g_clear_pointer(&states[i], g_free);
}
