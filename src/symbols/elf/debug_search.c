#include "symbols/elf/debug_search.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <inttypes.h>
#include <string.h>
#include <zlib.h>

#include "symbols/dwarf/die.h"
#include "symbols/elf/debuginfod.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"

void debug_file_free(DebugFile *file) {
    if (!file)
        return;
    dwarf_end(file->dwarf);
    elf_file_free(file->file);
    g_free(file->name);
    g_free(file);
}

Dwarf *debug_file_get_dwarf(DebugFile *file) {
    if (!file->dwarf)
        file->dwarf = dwarf_begin_elf(file->file->elf, DWARF_C_READ, nullptr);
    return file->dwarf;
}

typedef struct DebugFileSearch DebugFileSearch;
struct DebugFileSearch {
    Module *module;
    const char *name; /* the file name in an archive */
    bool (*is_match)(const DebugFileSearch *search, DebugFile *file);
    const char *build_id;
    uint64_t expected_id; /* the debug link's CRC, or the split unit's id */
    Dwarf_Die *split_root;
    DebugFile *result;
};

static void try_path(DebugFileSearch *search, const char *directory, const char *name) {
    if (search->result || !directory)
        return;
    g_autofree char *path = g_build_filename(directory, name, nullptr);
    g_autoptr(DebugFile) file = g_new0(DebugFile, 1);
    file->name = g_strdup(search->name);
    file->file = elf_file_open(path);
    if (file->file && search->is_match(search, file))
        search->result = g_steal_pointer(&file);
}

static void try_path_under_roots(DebugFileSearch *search, const char *directory, const char *name) {
    g_autofree char *path =
        g_build_filename(g_path_is_absolute(name) ? "" : directory, name, nullptr);
    if (module_get_root(search->module)[0])
        try_path(search, module_get_root(search->module), path);
    try_path(search, "", path);
}

static void try_archive_and_build_id(DebugFileSearch *search) {
    try_path(search, module_get_archive(search->module), search->name);
    if (!search->build_id)
        return;
    g_autofree char *name =
        g_strdup_printf("%.2s/%s.debug", search->build_id, search->build_id + 2);
    try_path_under_roots(search, DEBUG_DIRECTORY "/.build-id", name);
}

static void try_debuginfod(DebugFileSearch *search, SearchScope scope) {
    if (search->result || scope == SEARCH_LOCAL || !search->build_id)
        return;
    g_autofree char *path = debuginfod_fetch_file(search->build_id);
    if (path)
        try_path(search, "", path);
}

static bool is_same_build(const DebugFileSearch *search, DebugFile *candidate) {
    const ElfFile *file = candidate->file;
    if (search->build_id) {
        g_autofree char *build_id = elf_file_get_build_id(file);
        /* A debug link can have the name of the stripped file itself, which has the same build
         * id. */
        return g_strcmp0(build_id, search->build_id) == 0 &&
               (elf_file_has_dwarf(file) || elf_file_find_section(file->elf, ".debug_str") ||
                !elf_file_find_section(file->elf, ".text"));
    }
    size_t size = 0;
    const char *bytes = elf_rawfile(file->elf, &size);
    return crc32_z(0, (const Bytef *)bytes, size) == search->expected_id;
}

DebugFile *debug_search_find_separate_file(Module *module, SearchScope scope) {
    g_autofree char *build_id = elf_file_get_build_id(module_get_file(module));
    GElf_Word checksum = 0;
    const char *link_path = dwelf_elf_gnu_debuglink(module_get_elf(module), &checksum);
    if (!build_id && !link_path)
        return nullptr;
    g_autofree char *name = g_strconcat(module_get_identity(module), ".debug", nullptr);
    DebugFileSearch search = {module, name, is_same_build, build_id, checksum};
    try_archive_and_build_id(&search);
    if (link_path) {
        g_autofree char *module_directory = g_path_get_dirname(module_get_path(module));
        g_autofree char *debug_subdirectory = g_build_filename(module_directory, ".debug", nullptr);
        g_autofree char *global_directory =
            g_build_filename(DEBUG_DIRECTORY, module_directory, nullptr);
        try_path_under_roots(&search, module_directory, link_path);
        try_path_under_roots(&search, debug_subdirectory, link_path);
        try_path_under_roots(&search, global_directory, link_path);
    }
    try_debuginfod(&search, scope);
    return search.result;
}

DebugFile *debug_search_find_supplementary_file(Module *module, const ElfFile *dwarf_file,
                                                SearchScope scope) {
    ElfBytes section = elf_file_get_section_bytes(dwarf_file->elf, ".gnu_debugaltlink");
    const char *link_path = (const char *)section.bytes;
    size_t link_size = link_path ? strnlen(link_path, section.size) + 1 : 0;
    if (link_size >= section.size)
        return nullptr;
    g_autofree char *build_id =
        elf_file_format_hex(section.bytes + link_size, section.size - link_size);
    g_autofree char *name = g_strconcat(build_id, ".debug", nullptr);
    DebugFileSearch search = {module, name, is_same_build, build_id};
    try_archive_and_build_id(&search);

    /* A relative link is resolved against the real path of `dwarf_file`, not against a symbolic
     * link to it. */
    g_autofree char *fd_path = g_strdup_printf("/proc/self/fd/%d", dwarf_file->fd);
    g_autofree char *dwarf_file_path = g_file_read_link(fd_path, nullptr);
    g_autofree char *file_directory =
        g_path_get_dirname(dwarf_file_path ? dwarf_file_path : module_get_path(module));
    try_path_under_roots(&search, file_directory, link_path);
    try_debuginfod(&search, scope);
    return search.result;
}

static uint64_t get_unit_id(Dwarf_CU *unit) {
    uint64_t unit_id = 0;
    dwarf_cu_info(unit, nullptr, nullptr, nullptr, nullptr, &unit_id, nullptr, nullptr);
    return unit_id;
}

static bool contains_split_unit(const DebugFileSearch *search, DebugFile *file) {
    Dwarf *dwarf = debug_file_get_dwarf(file);
    uint8_t unit_type;
    for (Dwarf_CU *unit = nullptr; dwarf_get_units(dwarf, unit, &unit, nullptr, &unit_type,
                                                   search->split_root, nullptr) == 0;)
        if (unit_type == DW_UT_split_compile && get_unit_id(unit) == search->expected_id)
            return true;
    return false;
}

/* libdw's own search supports neither an archive nor another root directory. */
DebugFile *debug_search_find_split_file(Module *module, Dwarf_Die *skeleton,
                                        Dwarf_Die *split_root) {
    const char *link_path = die_get_own_string(skeleton, DW_AT_dwo_name);
    if (!link_path && !(link_path = die_get_own_string(skeleton, DW_AT_GNU_dwo_name)))
        return nullptr;
    uint64_t unit_id = get_unit_id(skeleton->cu);
    g_autofree char *name =
        g_strdup_printf("%s.%016" PRIx64 ".dwo", module_get_identity(module), unit_id);
    DebugFileSearch search = {module, name, contains_split_unit, .expected_id = unit_id,
                              .split_root = split_root};
    try_archive_and_build_id(&search);

    const char *compilation_directory = die_get_own_string(skeleton, DW_AT_comp_dir);
    g_autofree char *module_directory = g_path_get_dirname(module_get_path(module));
    g_autofree char *link_basename = g_path_get_basename(link_path);
    try_path_under_roots(&search, compilation_directory ? compilation_directory : module_directory,
                         link_path);
    try_path_under_roots(&search, module_directory, link_path);
    try_path_under_roots(&search, module_directory, link_basename);
    return search.result;
}
