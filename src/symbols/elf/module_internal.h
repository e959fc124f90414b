/* The interface of Module that is private to the symbols layer. */
#pragma once

#include "symbols/elf/elf_file.h"
#include "symbols/elf/module.h"

/* Describes data that is derived from a module on first use, and freed with the module. */
typedef struct {
    void *(*load)(Module *module); /* may return null, and may use other parts */
    GDestroyNotify free;
} ModulePart;

/* Returns the cached result of `part->load`. The address of `part` is the cache key. */
void *module_get_part(Module *module, const ModulePart *part);

const ElfFile *module_get_file(const Module *module);

/* Returns the path of the target's root directory, or "" if that is perfdbg's own. */
const char *module_get_root(const Module *module);

/* Returns the experiment's archive directory, or null. */
const char *module_get_archive(const Module *module);

/* Frees `text`, and returns an equal string that `module` owns. Returns null if `text` is null. */
const char *module_intern_string(Module *module, char *text);
