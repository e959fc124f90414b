#include "tracer/proc/object_file.h"

#include <fcntl.h>
#include <gelf.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "tracer/proc/elf_rebuild.h"

/* Linkers put the program headers and the build id within HEADER_BYTES of the file's start. */
constexpr int HEADER_BYTES = 2048;

static void free_object_file(void *data) {
    ObjectFile *file = data;
    cfi_free(file->cfi);
    module_unref(file->module);
    g_free(file);
}

GHashTable *object_file_cache_new(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_object_file);
}

static const ObjectFile *insert_file(GHashTable *cache, const char *key, Module *module) {
    if (!module)
        return nullptr;
    ObjectFile *file = g_new(ObjectFile, 1);
    *file = (ObjectFile){module, cfi_new(module)};
    g_hash_table_insert(cache, g_strdup(key), file);
    return file;
}

/* Compares the program headers and the notes after them. It skips the file header, which differs in
 * a reconstructed file, and the code, which can contain breakpoints. */
bool object_file_matches_memory(Module *module, const Memory *memory, Address start) {
    Elf *elf = module_get_elf(module);
    size_t size = 0, end = sizeof(Elf64_Ehdr);
    const char *file = elf_rawfile(elf, &size);
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        end = MAX(end, sizeof(Elf64_Ehdr) + (i + 1) * sizeof segment);
        if (segment.p_type == PT_NOTE && segment.p_offset + segment.p_filesz <= HEADER_BYTES)
            end = MAX(end, segment.p_offset + segment.p_filesz);
    }
    char mapped_bytes[HEADER_BYTES];
    end = MIN(end, sizeof mapped_bytes);
    return file && end <= size && memory_read(memory, start, mapped_bytes, end) &&
           memcmp(file + sizeof(Elf64_Ehdr), mapped_bytes + sizeof(Elf64_Ehdr),
                  end - sizeof(Elf64_Ehdr)) == 0;
}

const ObjectFile *object_file_open_injected(GHashTable *cache, GBytes *bytes) {
    static const char cache_key[] = "overhead";
    const ObjectFile *file = g_hash_table_lookup(cache, cache_key);
    if (file || !bytes)
        return file;
    return insert_file(cache, cache_key,
                       module_new_from_memory(g_bytes_get_data(bytes, nullptr),
                                              g_bytes_get_size(bytes), "[perfdbg]", nullptr));
}

static const ObjectFile *open_file_from_bytes(GHashTable *cache, GBytes *owned_bytes,
                                              const char *path) {
    g_autoptr(GBytes) bytes = owned_bytes;
    if (!bytes)
        return nullptr;
    g_autofree char *key = g_strdup_printf("%u %s", g_bytes_hash(bytes), path);
    const ObjectFile *file = g_hash_table_lookup(cache, key);
    return file ? file
                : insert_file(cache, key,
                              module_new_from_memory(g_bytes_get_data(bytes, nullptr),
                                                     g_bytes_get_size(bytes), path, nullptr));
}

static GBytes *read_range(const Memory *memory, Range range) {
    size_t size = range.end - range.start;
    void *bytes = g_malloc(size);
    return g_bytes_new_take(bytes, memory_read_partial(memory, range.start, bytes, size));
}

/* Returns the address at which offset 0 of the file of `code_mapping` is mapped, or 0. */
static Address find_header_address(const Maps *maps, const Mapping *code_mapping) {
    for (size_t i = (size_t)(code_mapping - maps->mappings) + 1; i-- > 0;)
        if (maps->mappings[i].inode == code_mapping->inode && maps->mappings[i].offset == 0)
            return maps->mappings[i].range.start;
    return 0;
}

static const ObjectFile *open_candidate(GHashTable *cache, pid_t tid, const Memory *memory,
                                        Address header_address, const char *candidate_path,
                                        const char *path) {
    struct stat file_status;
    if (stat(candidate_path, &file_status) != 0 || !S_ISREG(file_status.st_mode))
        return nullptr;
    g_autofree char *key = g_strdup_printf(
        "%lu %lu %" PRIu64 " %s", file_status.st_dev, file_status.st_ino,
        time_convert_from_timespec(file_status.st_mtim) + (uint64_t)file_status.st_size, path);
    const ObjectFile *file = g_hash_table_lookup(cache, key);
    if (!file) {
        int fd = open(candidate_path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
        g_autofree char *root = g_strdup_printf("/proc/%d/root", tid);
        if (fd >= 0)
            file = insert_file(cache, key, module_open(fd, path, root, nullptr));
    }
    return file && (!header_address ||
                    object_file_matches_memory(file->module, memory, header_address))
               ? file
               : nullptr;
}

const ObjectFile *object_file_open(GHashTable *cache, pid_t tid, const Memory *memory,
                                   const Maps *maps, const Mapping *code_mapping) {
    static const char deleted_suffix[] = " (deleted)";
    if (strcmp(code_mapping->name, "[vdso]") == 0)
        return open_file_from_bytes(cache, read_range(memory, code_mapping->range),
                                    code_mapping->name);
    if (code_mapping->name[0] != '/')
        return nullptr;
    bool is_deleted = g_str_has_suffix(code_mapping->name, deleted_suffix);
    g_autofree char *path = g_strndup(
        code_mapping->name, strlen(code_mapping->name) - (is_deleted ? strlen(deleted_suffix) : 0));
    Address header_address = find_header_address(maps, code_mapping);
    char magic[SELFMAG];
    if (header_address && (!memory_read(memory, header_address, magic, SELFMAG) ||
                           memcmp(magic, ELFMAG, SELFMAG) != 0))
        return nullptr;

    g_autoptr(GPtrArray) candidate_paths = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(candidate_paths,
                    g_strdup_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, tid,
                                    code_mapping->range.start, code_mapping->range.end));
    if (!is_deleted)
        g_ptr_array_add(candidate_paths, g_strdup_printf("/proc/%d/root%s", tid, path));
    if (header_address) {
        g_ptr_array_add(candidate_paths, g_strdup_printf("/proc/%d/exe", tid));
        g_ptr_array_add(candidate_paths,
                        g_strdup(path)); /* valid after a chroot or a reinstallation */
    }
    for (unsigned i = 0; i < candidate_paths->len; i++) {
        const ObjectFile *file =
            open_candidate(cache, tid, memory, header_address, candidate_paths->pdata[i], path);
        if (file)
            return file;
    }
    return header_address
               ? open_file_from_bytes(cache, elf_rebuild_from_memory(memory, header_address), path)
               : nullptr;
}
