/* Finds the files that contain a module's debug information: in the archive, under the target's
 * root directory, under perfdbg's own root directory and, if enabled, on a debuginfod server. Each
 * candidate is validated by build id, CRC or unit id. The caller owns a returned DebugFile; null
 * means that none was found. */
#pragma once

#include "symbols/elf/module_internal.h"

typedef struct {
    ElfFile *file;
    Dwarf *dwarf; /* null until debug_file_get_dwarf() */
    char *name;   /* the file name in an archive */
} DebugFile;

void debug_file_free(DebugFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DebugFile, debug_file_free)

/* Returns null if `file` has no debug information that libdw can read. */
Dwarf *debug_file_get_dwarf(DebugFile *file);

typedef enum { SEARCH_LOCAL, SEARCH_NETWORK_IF_ENABLED } SearchScope;

/* Finds the debug information that was stripped from `module`, by build id or .gnu_debuglink. */
DebugFile *debug_search_find_separate_file(Module *module, SearchScope scope);

/* Finds the supplementary file (.gnu_debugaltlink) into which dwz moved the DIEs that `dwarf_file`
 * shares with other programs. */
DebugFile *debug_search_find_supplementary_file(Module *module, const ElfFile *dwarf_file,
                                                SearchScope scope);

/* Finds the .dwo file of `skeleton`, and sets `split_root` to the root of the split unit. Returns
 * null if `skeleton` is not a skeleton unit. */
DebugFile *debug_search_find_split_file(Module *module, Dwarf_Die *skeleton, Dwarf_Die *split_root);
