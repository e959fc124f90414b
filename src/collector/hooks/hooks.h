/* Finds the functions of a load object that a recording hooks. */
#pragma once

#include "collector/client/settings.h"
#include "collector/hooks/hook_table.h"
#include "symbols/elf/module.h"

typedef struct Hooks Hooks;

typedef struct {
    uint64_t address; /* without the load bias */
    uint64_t size;
    const char *name;
    HookGroup group;
    Hook hook;
} FoundHook;

Hooks *hooks_new(const CollectorSettings *settings);
void hooks_free(Hooks *hooks);

/* Adds the `rows` of a data source. Precondition: hooks_find_module_hooks() has not been called. */
void hooks_add_rows(Hooks *hooks, HookRows rows);
bool hooks_has_source_rows(const Hooks *hooks);

/* Returns the FoundHooks of `module`, one for each address. `hooks` owns the result. */
const GArray *hooks_find_module_hooks(Hooks *hooks, Module *module);

/* Returns the name of a custom allocator function that no module has matched, or null. */
const char *hooks_find_unmatched_allocator(const Hooks *hooks);

/* Returns the unbiased address of the function `name` in `module`, or 0. */
uint64_t hooks_find_symbol(Module *module, const char *name);
