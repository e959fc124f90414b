#include "collector/recording/recorded_process.h"

#include <string.h>

void recorded_process_add_note(RecordedProcess *image, NoteKind kind, const char *text) {
    RECORD(image->recording, RECORD_NOTE, .note = {image->id, kind, 0, text});
    g_autofree char *message = g_strconcat(
        kind == NOTE_HEAP_UNTRACED ? "the heap of a process is not traced: " : "", text, nullptr);
    if (kind == NOTE_WARNING || (kind == NOTE_HEAP_UNTRACED && !image->process->is_32_bit))
        recording_send_message(image->recording, message);
}

void recorded_process_update_load_objects(RecordedProcess *image) {
    const RecordingHost *host = &image->recording->host;
    host->update_load_objects(host->data, image->process);
}

void recorded_thread_update_name(RecordedThread *recorded_thread, const char *name) {
    if (strcmp(recorded_thread->name, name) == 0)
        return;
    g_strlcpy(recorded_thread->name, name, sizeof recorded_thread->name);
    RECORD(recorded_thread->image->recording, RECORD_THREAD_NAME,
           .thread_name = {recorded_thread->id, recorded_thread->name});
}
