#include "experiment/manifest.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <string.h>
#include <unistd.h>

#include "base/time.h"
#include "experiment/files.h"

#define FORMAT_NAME "perfdbg experiment"
constexpr int FORMAT_VERSION = 1;
constexpr int MAX_MANIFEST_BYTES = 1 << 20;
constexpr uint64_t MAX_PAGE_BYTES = 1 << 20;
constexpr uint64_t MAX_SLICE_NS = 3600 * SECOND;

/* JSON strings must be UTF-8, so other bytes are percent-encoded. The characters in
 * UNESCAPED_PUNCTUATION are not. */
#define UNESCAPED_PUNCTUATION " !\"#$&'()*+,/:;<=>?@[\\]^`{|}"

typedef enum { KEY_TEXT, KEY_NUMBER, KEY_FLAG } KeyType;

typedef struct {
    const char *name;
    size_t offset;
    KeyType type;
} ManifestKey;

#define KEY(member, type) {#member, offsetof(Manifest, member), KEY_##type}

/* A missing key is read as "", 0 or false, so adding a key needs no new format version. */
static const ManifestKey manifest_keys[] = {
    KEY(recorded_by, TEXT),  KEY(host, TEXT),
    KEY(kernel, TEXT),       KEY(directory, TEXT),
    KEY(comment, TEXT),      KEY(started, NUMBER),
    KEY(cpus, NUMBER),       KEY(architecture, TEXT),
    KEY(page_bytes, NUMBER), KEY(slice_ns, NUMBER),
    KEY(attached, FLAG),     KEY(clock_interval_ns, NUMBER),
    KEY(heap, FLAG),         KEY(heap_sample_bytes, NUMBER),
    KEY(sync, FLAG),         KEY(address_space, FLAG),
    KEY(archive, FLAG),      KEY(java, FLAG),
};

static json_t *serialize_key_value(const ManifestKey *key, const Manifest *manifest) {
    const void *member = (const char *)manifest + key->offset;
    switch (key->type) {
    case KEY_NUMBER:
        return json_integer(*(const int64_t *)member);
    case KEY_FLAG:
        return json_boolean(*(const bool *)member);
    case KEY_TEXT:
        break;
    }
    const char *text = *(char *const *)member;
    g_autofree char *escaped_text =
        g_uri_escape_string(text ? text : "", UNESCAPED_PUNCTUATION, true);
    return json_string(escaped_text);
}

static bool parse_key_value(const ManifestKey *key, const json_t *value, Manifest *manifest) {
    void *member = (char *)manifest + key->offset;
    switch (key->type) {
    case KEY_NUMBER:
        *(int64_t *)member = json_integer_value(value);
        return !value || json_is_integer(value);
    case KEY_FLAG:
        *(bool *)member = json_is_true(value);
        return !value || json_is_boolean(value);
    case KEY_TEXT:
        break;
    }
    *(char **)member = g_uri_unescape_string(value ? json_string_value(value) : "", nullptr);
    return *(char **)member != nullptr;
}

bool manifest_write(const char *experiment_path, const Manifest *manifest, GError **error) {
    json_auto_t *root = json_pack("{sssi}", "format", FORMAT_NAME, "version", FORMAT_VERSION);
    for (size_t i = 0; i < G_N_ELEMENTS(manifest_keys); i++)
        json_object_set_new(root, manifest_keys[i].name,
                            serialize_key_value(&manifest_keys[i], manifest));
    g_autofree char *json = json_dumps(root, JSON_INDENT(2));
    g_autofree char *text = g_strconcat(json, "\n", nullptr);
    g_autofree char *path = g_build_filename(experiment_path, FILES_MANIFEST, nullptr);
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, error);
}

static bool set_wrong_format_error(const char *experiment_path, const char *reason,
                                   GError **error) {
    g_set_error(error, EXPERIMENT_ERROR, EXPERIMENT_ERROR_WRONG_FORMAT,
                "%s is not a perfdbg experiment: %s", experiment_path, reason);
    return false;
}

static char *read_manifest_text(const char *experiment_path, GError **error) {
    g_autofree char *path = g_build_filename(experiment_path, FILES_MANIFEST, nullptr);
    int fd = files_open_regular(path, O_RDONLY);
    if (fd < 0) {
        int open_errno = errno;
        if (access(experiment_path, F_OK) != 0) {
            files_set_errno_error(error, "open", experiment_path);
        } else if (open_errno == ENOENT || open_errno == ENOTDIR) {
            set_wrong_format_error(experiment_path,
                                   "it is not a directory that contains " FILES_MANIFEST, error);
        } else {
            errno = open_errno;
            files_set_errno_error(error, "read", path);
        }
        return nullptr;
    }
    char *text = files_read_text(fd, MAX_MANIFEST_BYTES);
    if (!text)
        files_set_errno_error(error, "read", path);
    close(fd);
    return text;
}

static bool check_format(const char *experiment_path, const json_t *root, GError **error) {
    if (!root)
        return files_set_corrupt_error(error, experiment_path,
                                       "its " FILES_MANIFEST " is not JSON");
    if (g_strcmp0(json_string_value(json_object_get(root, "format")), FORMAT_NAME) != 0)
        return set_wrong_format_error(
            experiment_path, "\"format\" in its " FILES_MANIFEST " is not \"" FORMAT_NAME "\"",
            error);
    json_int_t version = json_integer_value(json_object_get(root, "version"));
    if (version < 1)
        return files_set_corrupt_error(error, experiment_path,
                                       "\"version\" in its " FILES_MANIFEST
                                       " is missing or less than 1");
    if (version > FORMAT_VERSION) {
        g_set_error(error, EXPERIMENT_ERROR, EXPERIMENT_ERROR_NEWER_VERSION,
                    "%s has format version %lld, newer than this perfdbg's %d; upgrade perfdbg",
                    experiment_path, version, FORMAT_VERSION);
        return false;
    }
    return true;
}

/* Supplies `architecture`, `page_bytes` and `slice_ns` for manifests that lack them, which were all
 * recorded on x86-64. */
static void apply_platform_defaults(Manifest *manifest) {
    if (!*manifest->architecture) {
        g_free(manifest->architecture);
        manifest->architecture = g_strdup("x86_64");
    }
    manifest->page_bytes = manifest->page_bytes ?: MANIFEST_DEFAULT_PAGE_BYTES;
    manifest->slice_ns = manifest->slice_ns ?: MANIFEST_DEFAULT_SLICE_NS;
}

static Manifest *set_invalid_key_error(const char *experiment_path, const char *key,
                                       GError **error) {
    g_autofree char *reason =
        g_strdup_printf("\"%s\" in its " FILES_MANIFEST " has an invalid value", key);
    files_set_corrupt_error(error, experiment_path, reason);
    return nullptr;
}

Manifest *manifest_read(const char *experiment_path, GError **error) {
    g_autofree char *text = read_manifest_text(experiment_path, error);
    if (!text)
        return nullptr;
    json_auto_t *root = json_loads(text, 0, nullptr);
    if (!check_format(experiment_path, root, error))
        return nullptr;
    g_autoptr(Manifest) manifest = g_new0(Manifest, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(manifest_keys); i++)
        if (!parse_key_value(&manifest_keys[i], json_object_get(root, manifest_keys[i].name),
                             manifest))
            return set_invalid_key_error(experiment_path, manifest_keys[i].name, error);
    apply_platform_defaults(manifest);
    if (manifest->page_bytes > MAX_PAGE_BYTES)
        return set_invalid_key_error(experiment_path, "page_bytes", error);
    if (manifest->slice_ns > MAX_SLICE_NS)
        return set_invalid_key_error(experiment_path, "slice_ns", error);
    return g_steal_pointer(&manifest);
}

void manifest_free(Manifest *manifest) {
    if (!manifest)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(manifest_keys); i++)
        if (manifest_keys[i].type == KEY_TEXT)
            g_free(G_STRUCT_MEMBER(char *, manifest, manifest_keys[i].offset));
    g_free(manifest);
}
