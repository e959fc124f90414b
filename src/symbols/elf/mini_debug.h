/* MiniDebugInfo: an xz-compressed ELF file in the .gnu_debugdata section of a stripped file, which
 * contains the symbols of local functions. */
#pragma once

#include "symbols/elf/module_internal.h"

/* Returns the embedded file, which `module` owns, or null. */
Elf *mini_debug_get_elf(Module *module);
