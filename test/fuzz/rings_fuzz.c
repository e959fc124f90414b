/* Fuzzes the recorder's parsing of rings, which the target can overwrite with arbitrary data. The
 * input is a sequence of actions, each of which is a byte that selects the ring and the action, a
 * byte with the length in 64-bit words, and those words. */
#include <string.h>
#include <sys/mman.h>

#include "collector/heap/heap_source.h"
#include "collector/hooks/probe_events.h"
#include "collector/locks/locks_source.h"
#include "collector/shared/lock_table.h"
#include "experiment/reader.h"
#include "support/fuzz.h"

constexpr int SHARED_BYTES = 16 << 20;
constexpr int RING_COUNT = 2;
enum {
    ACTION_APPEND,
    ACTION_APPEND_AND_DRAIN,
    ACTION_ADVANCE_HEAD,
    ACTION_OVERWRITE_THREAD,
    ACTION_COUNT
};

static void apply_action(Probe *probe, Ring *ring, unsigned action, const uint8_t *bytes,
                         size_t size) {
    StubThread *thread = ring->thread;
    char *events = rings_resolve_offset(probe->rings, ring->events.offset);
    if (action == ACTION_OVERWRITE_THREAD) {
        memcpy(thread, bytes, MIN(size, sizeof *thread));
    } else if (action == ACTION_ADVANCE_HEAD) {
        thread->head += size ? (uint64_t)bytes[0] * bytes[1] : 0;
    } else {
        for (size_t i = 0; i < size; i++)
            events[thread->head++ % ring->events.bytes] = (char)bytes[i];
    }
    if (action == ACTION_APPEND_AND_DRAIN) {
        probe_drain_rings(probe);
        CALL_DATA_SOURCES(probe->image->recording, end_slice, probe->image);
    }
}

static void apply_input(RecordedProcess *image, const uint8_t *data, size_t size) {
    void *shared_memory =
        mmap(nullptr, SHARED_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    Probe probe = {image, .rings = rings_new(shared_memory, SHARED_BYTES)};
    rule_table_init(&probe.rule_table, probe.rings);
    RecordedThread threads[RING_COUNT];
    for (unsigned i = 0; i < RING_COUNT; i++) {
        threads[i] = (RecordedThread){
            image, .id = RECORD(image->recording, RECORD_THREAD, .thread = {0, image->id, i, ""})};
        data_sources_init_thread(&threads[i]);
        threads[i].ring = rings_add_ring(probe.rings, i + 1, &threads[i]);
    }
    /* Only a ring with a stack cache uses the parser's fast path. The other ring covers the general
     * path. */
    rings_allocate_stack_cache(probe.rings, threads[0].ring);
    if (!threads[0].ring->cached_stack_ids)
        g_error("rings_allocate_stack_cache() left cached_stack_ids null for ring 0");
    for (size_t offset = 0, length; offset + 2 <= size; offset += 2 + length) {
        length = MIN((size_t)data[offset + 1], (size - offset - 2) / 8) * 8;
        apply_action(&probe, threads[data[offset] % RING_COUNT].ring,
                     data[offset] / RING_COUNT % ACTION_COUNT, data + offset + 2, length);
    }
    probe_drain_rings(&probe);
    for (unsigned i = 0; i < RING_COUNT; i++) {
        CALL_DATA_SOURCES(image->recording, end_thread, &threads[i]);
        data_sources_free_states(threads[i].source_states);
    }
    CALL_DATA_SOURCES(image->recording, end_slice, image);
    rings_free(probe.rings);
    munmap(shared_memory, SHARED_BYTES);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *experiment_path = fuzz_create_empty_experiment();
    char empty_string[] = "";
    Writer *writer = writer_open(experiment_path,
                                 &(Manifest){empty_string, empty_string, empty_string, empty_string,
                                             empty_string, .heap = true},
                                 nullptr);
    Recording recording = {.settings.is_heap_enabled = true,
                           .writer = writer,
                           .interner = stack_interner_new(writer, nullptr)};
    static const DataSource *const sources[] = {&heap_data_source, &locks_data_source, nullptr};
    data_sources_init_recording(&recording, sources);
    AddressSpace address_space = {.memory.fd = -1,
                                  .trampolines = g_array_new(FALSE, FALSE, 1),
                                  .modules = module_map_new(nullptr)};
    RecordedProcess image = {&recording, &(Process){.space = &address_space},
                             .locks = lock_table_new()};
    RECORD(&recording, RECORD_POINT, .point = {0, POINT_OPEN, ""});
    image.id = RECORD(&recording, RECORD_IMAGE, .image = {.command_line = ""});
    data_sources_init_process(&image);
    CALL_DATA_SOURCES(&recording, start_probe, &image);
    apply_input(&image, data, size);
    CALL_DATA_SOURCES(&recording, clear_process, &image);
    data_sources_free_states(image.source_states);
    data_sources_free_states(recording.source_states);
    g_hash_table_unref(image.locks);
    module_map_free(address_space.modules);
    g_array_unref(address_space.trampolines);
    stack_interner_free(recording.interner);
    writer_close(writer, nullptr);

    /* The experiment must be readable for any ring contents. */
    g_autoptr(GError) error = nullptr;
    Reader *reader = reader_open(experiment_path, &error);
    while (reader && reader_read_record(reader, &error))
        continue;
    if (error)
        g_error("cannot read the recorded experiment: %s", error->message);
    reader_free(reader);
    return 0;
}
