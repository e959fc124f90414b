/* Loads a module's debug information from its debug files. Also implements module_get_dwarf() and
 * module_for_each_file(). */
#pragma once

#include "symbols/elf/module_internal.h"

/* Returns the separate debug file of `module`, or null. */
Elf *debug_info_get_separate_elf(Module *module);
