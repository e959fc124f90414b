/* Finds a return gadget: a `call *%rbx` or `jmp *%rbx` in the program whose CFI can describe a
 * synthetic frame. */
#pragma once

#include "arch/x86_64/stub/synthetic_frame.h"
#include "tracer/proc/module_map.h"

/* Searches only the load objects that are never unloaded, including the one that contains
 * `program_entry`. Returns false, leaving `layout` unchanged, if there is no gadget. */
bool return_gadget_find_layout(const ModuleMap *modules, Address program_entry,
                               SyntheticFrameLayout *layout);
