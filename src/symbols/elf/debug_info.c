#include "symbols/elf/debug_info.h"

#include "symbols/elf/debug_search.h"
#include "symbols/elf/decompressed_elf.h"

static DebugFile *find_separate_file(Module *module, SearchScope scope) {
    return elf_file_has_dwarf(module_get_file(module))
               ? nullptr
               : debug_search_find_separate_file(module, scope);
}

static void *load_separate_file(Module *module) {
    return find_separate_file(module, SEARCH_NETWORK_IF_ENABLED);
}

static const ModulePart separate_part = {load_separate_file, (GDestroyNotify)debug_file_free};

Elf *debug_info_get_separate_elf(Module *module) {
    const DebugFile *separate_file = module_get_part(module, &separate_part);
    return separate_file ? separate_file->file->elf : nullptr;
}

typedef struct {
    Dwarf *dwarf;
    DebugFile *supplementary_file;
    DecompressedElf decompressed_file;
} DebugInfo;

static void *load_debug_info(Module *module) {
    const DebugFile *separate_file = module_get_part(module, &separate_part);
    const ElfFile *dwarf_file = separate_file ? separate_file->file : module_get_file(module);
    DebugInfo *debug_info = g_new0(DebugInfo, 1);
    if (elf_file_has_dwarf(dwarf_file) || elf_file_find_section(dwarf_file->elf, ".debug_frame")) {
        debug_info->decompressed_file = decompressed_elf_open(dwarf_file);
        Elf *elf =
            debug_info->decompressed_file.elf ? debug_info->decompressed_file.elf : dwarf_file->elf;
        debug_info->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, nullptr);
    }
    if (debug_info->dwarf)
        debug_info->supplementary_file =
            debug_search_find_supplementary_file(module, dwarf_file, SEARCH_NETWORK_IF_ENABLED);
    if (debug_info->supplementary_file)
        dwarf_setalt(debug_info->dwarf, debug_file_get_dwarf(debug_info->supplementary_file));
    return debug_info;
}

static void free_debug_info(void *data) {
    DebugInfo *debug_info = data;
    dwarf_end(debug_info->dwarf);
    decompressed_elf_close(&debug_info->decompressed_file);
    debug_file_free(debug_info->supplementary_file);
    g_free(debug_info);
}

Dwarf *module_get_dwarf(Module *module) {
    static const ModulePart debug_info_part = {load_debug_info, free_debug_info};
    return ((DebugInfo *)module_get_part(module, &debug_info_part))->dwarf;
}

static void visit_debug_file(const DebugFile *file, ModuleFileVisitor *visitor, void *data) {
    if (file)
        visitor(file->name, file->file->fd, data);
}

static void visit_split_files(Module *module, const ElfFile *dwarf_file, ModuleFileVisitor *visitor,
                              void *data) {
    /* Split units store their addresses in .debug_addr, so a file without it has none. */
    if (!elf_file_find_section(dwarf_file->elf, ".debug_addr"))
        return;
    Dwarf *dwarf = dwarf_begin_elf(dwarf_file->elf, DWARF_C_READ, nullptr);
    Dwarf_Die skeleton_root, split_root;
    for (Dwarf_CU *unit = nullptr;
         dwarf_get_units(dwarf, unit, &unit, nullptr, nullptr, &skeleton_root, nullptr) == 0;) {
        g_autoptr(DebugFile) file =
            debug_search_find_split_file(module, &skeleton_root, &split_root);
        visit_debug_file(file, visitor, data);
    }
    dwarf_end(dwarf);
}

void module_for_each_file(Module *module, ModuleFileVisitor *visitor, void *data) {
    visitor(module_get_identity(module), module_get_file(module)->fd, data);
    g_autoptr(DebugFile) separate_file = find_separate_file(module, SEARCH_LOCAL);
    visit_debug_file(separate_file, visitor, data);
    const ElfFile *dwarf_file = separate_file ? separate_file->file : module_get_file(module);
    g_autoptr(DebugFile) supplementary_file =
        debug_search_find_supplementary_file(module, dwarf_file, SEARCH_LOCAL);
    visit_debug_file(supplementary_file, visitor, data);
    visit_split_files(module, dwarf_file, visitor, data);
}
