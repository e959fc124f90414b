/* One ELF file, independent of its load address. Addresses are the file's virtual addresses,
 * without a load bias. Derived data is loaded on first use. All file descriptors are
 * close-on-exec. */
#pragma once

#include <elfutils/libdw.h>
#include <glib.h>
#include <stdint.h>

typedef struct Module Module;

/* Takes ownership of `fd`, also on failure. `path` is the file's path in the target.
 * `root_directory` is the path of the target's root directory, or "" if that is perfdbg's own; it
 * is searched first for separate debug files. Fails unless the file is a 64-bit ELF file for this
 * architecture. */
Module *module_open(int fd, const char *path, const char *root_directory, GError **error);

/* Creates a module that has no file, such as the vDSO. Copies `bytes`. */
Module *module_new_from_memory(const void *bytes, size_t size, const char *path, GError **error);

/* Opens the module that an experiment recorded with `identity`: from `archive_directory`, which
 * may be null, or else from `path`. Fails if neither file has that identity. */
Module *module_find_recorded(const char *path, const char *identity, const char *archive_directory,
                             GError **error);

Module *module_ref(Module *module);
void module_unref(Module *module);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Module, module_unref)

const char *module_get_path(const Module *module);

/* Returns the build id, or else a hash of the contents, in hexadecimal. */
const char *module_get_identity(Module *module);

Elf *module_get_elf(const Module *module);

/* Returns the debug information of the file or of its separate debug file; null if there is none.
 * The first call is slow. */
Dwarf *module_get_dwarf(Module *module);

/* module_for_each_file() calls `visitor` for the module's file and for each of its debug files.
 * `name` is the file name that module_find_recorded() expects in an archive. Loads debug
 * information only to find split units. */
typedef void ModuleFileVisitor(const char *name, int fd, void *data);
void module_for_each_file(Module *module, ModuleFileVisitor *visitor, void *data);
