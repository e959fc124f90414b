#include "collector/recording/recording.h"

void recording_send_message(Recording *recording, const char *text) {
    if (g_hash_table_add(recording->sent_messages, g_strdup(text)))
        recording->host.send_message(recording->host.data, text);
}
