#include "symbols/elf/module_internal.h"

#include <string.h>
#include <xxhash.h>

#include "arch/x86_64/symbols/machine.h"
#include "base/error.h"
#include "base/for_each.h"

typedef struct {
    const ModulePart *part;
    void *value;
} LoadedPart;

struct Module {
    ElfFile *file;
    char *path;
    char *root_directory;
    char *archive_directory;
    char *identity;
    GArray *parts; /* LoadedPart */
    GStringChunk *strings;
};

static Module *module_new(ElfFile *file, const char *path, const char *root_directory,
                          GError **error) {
    if (!file) {
        FAIL(error, "%s is not a " MACHINE_NAME " ELF file", path);
        return nullptr;
    }
    Module *module = g_rc_box_new0(Module);
    module->file = file;
    module->path = g_strdup(path);
    module->root_directory = g_strdup(root_directory);
    module->parts = g_array_new(false, false, sizeof(LoadedPart));
    module->strings = g_string_chunk_new(4096);
    return module;
}

Module *module_open(int fd, const char *path, const char *root_directory, GError **error) {
    return module_new(elf_file_new_from_fd(fd), path, root_directory, error);
}

Module *module_new_from_memory(const void *bytes, size_t size, const char *path, GError **error) {
    return module_new(elf_file_new_from_memory(bytes, size), path, "", error);
}

/* Returns the build id, or else a hash of the contents. A thread of the target can be blocked until
 * the recorder has the result, so the default hash is XXH3, which is about 10 times faster than
 * SHA-1. `is_sha1` is for experiments that stored a SHA-1 identity. */
static char *compute_identity(const ElfFile *file, bool is_sha1) {
    char *build_id = elf_file_get_build_id(file);
    if (build_id)
        return build_id;
    size_t size = 0;
    const uint8_t *bytes = (const uint8_t *)elf_rawfile(file->elf, &size);
    if (is_sha1)
        return g_compute_checksum_for_data(G_CHECKSUM_SHA1, bytes, size);
    XXH128_canonical_t hash;
    XXH128_canonicalFromHash(&hash, XXH3_128bits(bytes, size));
    return elf_file_format_hex(hash.digest, sizeof hash.digest);
}

static Module *open_module_if_identity_matches(const char *file_path, const char *path,
                                               const char *identity) {
    constexpr size_t SHA1_HEX_LENGTH = 40;
    g_autoptr(Module) module = module_new(elf_file_open(file_path), path, "", nullptr);
    if (!module)
        return nullptr;
    module->identity = compute_identity(module->file, strlen(identity) == SHA1_HEX_LENGTH);
    return strcmp(module->identity, identity) == 0 ? g_steal_pointer(&module) : nullptr;
}

Module *module_find_recorded(const char *path, const char *identity, const char *archive_directory,
                             GError **error) {
    /* `identity` comes from an untrusted file, and must not form a path outside the archive. */
    bool is_hexadecimal = identity[0] && !identity[strspn(identity, "0123456789abcdef")];
    Module *module = nullptr;
    if (is_hexadecimal && archive_directory) {
        g_autofree char *archived_path = g_build_filename(archive_directory, identity, nullptr);
        module = open_module_if_identity_matches(archived_path, path, identity);
    }
    if (is_hexadecimal && !module)
        module = open_module_if_identity_matches(path, path, identity);
    if (!module) {
        FAIL(error,
             "%s %s and is not in the archive; restore the recorded file, or record with -A on",
             path, g_file_test(path, G_FILE_TEST_EXISTS) ? "has changed" : "is missing");
        return nullptr;
    }
    module->archive_directory = g_strdup(archive_directory);
    return module;
}

Module *module_ref(Module *module) {
    return g_rc_box_acquire(module);
}

static void module_clear(void *data) {
    Module *module = data;
    /* In reverse order of loading: a part may point into the parts that its `load` function
     * used. */
    for (unsigned i = module->parts->len; i-- > 0;) {
        const LoadedPart *loaded_part = &g_array_index(module->parts, LoadedPart, i);
        if (loaded_part->value)
            loaded_part->part->free(loaded_part->value);
    }
    g_array_unref(module->parts);
    g_string_chunk_free(module->strings);
    elf_file_free(module->file);
    g_free(module->path);
    g_free(module->root_directory);
    g_free(module->archive_directory);
    g_free(module->identity);
}

void module_unref(Module *module) {
    if (module)
        g_rc_box_release_full(module, module_clear);
}

const char *module_get_path(const Module *module) {
    return module->path;
}

const char *module_get_identity(Module *module) {
    if (!module->identity)
        module->identity = compute_identity(module->file, false);
    return module->identity;
}

Elf *module_get_elf(const Module *module) {
    return module->file->elf;
}

void *module_get_part(Module *module, const ModulePart *part) {
    FOR_EACH (const LoadedPart, loaded_part, module->parts)
        if (loaded_part->part == part)
            return loaded_part->value;
    LoadedPart loaded_part = {part, part->load(module)};
    g_array_append_val(module->parts, loaded_part);
    return loaded_part.value;
}

const ElfFile *module_get_file(const Module *module) {
    return module->file;
}

const char *module_get_root(const Module *module) {
    return module->root_directory;
}

const char *module_get_archive(const Module *module) {
    return module->archive_directory;
}

const char *module_intern_string(Module *module, char *text) {
    const char *interned_text = text ? g_string_chunk_insert_const(module->strings, text) : nullptr;
    g_free(text);
    return interned_text;
}
