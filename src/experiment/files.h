/* The file names in an experiment directory, and the I/O and error functions for these files. */
#pragma once

#include <glib.h>

#define FILES_MANIFEST "manifest.json"
#define FILES_EVENTS "events"
#define FILES_ARCHIVE "archive"

/* The domain of errors in a file's name or contents. System call errors are G_FILE_ERRORs. */
#define EXPERIMENT_ERROR (experiment_error_quark())
GQuark experiment_error_quark(void);
typedef enum {
    EXPERIMENT_ERROR_WRONG_FORMAT, /* not an experiment, or not a group file */
    EXPERIMENT_ERROR_CORRUPT,
    EXPERIMENT_ERROR_NEWER_VERSION,
    EXPERIMENT_ERROR_INVALID_NAME,
    EXPERIMENT_ERROR_BUSY,
} ExperimentError;

/* Sets `error` to "cannot `action` `path`: " and the text of errno. Returns false. */
bool files_set_errno_error(GError **error, const char *action, const char *path);

/* Sets `error` to "`experiment_path` is corrupt: `reason`" and a remedy. Returns false. */
bool files_set_corrupt_error(GError **error, const char *experiment_path, const char *reason);

/* Opens a regular file; never blocks if `path` is a FIFO. Returns -1 and sets errno on failure. */
int files_open_regular(const char *path, int flags);

/* Creates a file with mode 0600. Returns -1 and sets errno on failure, or if `path` exists. */
int files_create_private(const char *path);

/* Writes all `size` bytes. Returns false and sets errno on failure. */
bool files_write_all(int fd, const void *bytes, size_t size);

/* Reads `size` bytes, or fewer at the end of the file. Returns -1 and sets errno on failure. */
gssize files_read_all(int fd, void *bytes, size_t size);

/* Returns the rest of the file, NUL-terminated. Returns null and sets errno on failure, or if the
 * file is larger than `max_bytes`. Free the result with g_free(). */
char *files_read_text(int fd, size_t max_bytes);

/* Splits `text` at LF, CR or CRLF, and removes a UTF-8 byte order mark and the whitespace around
 * each line. Free the result with g_strfreev(). */
char **files_split_lines(const char *text);
