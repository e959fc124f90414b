/* Escapes untrusted text for display. Names and paths from the target can contain any byte. */
#pragma once

/* Returns a copy of `text` that is valid UTF-8 and has no terminal control sequence: control
 * characters, bidirectional overrides and invalid bytes are escaped, as in "\x1b". The caller frees
 * the result with g_free(). */
char *safe_text_escape(const char *text);
