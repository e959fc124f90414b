/* Reads the address ranges of DIEs in a .dwo file. They refer to the skeleton unit, and libdw links
 * a split unit to its skeleton only if it located the file itself. */
#pragma once

#include <glib.h>

#include "base/address.h"
#include "symbols/dwarf/die.h"

/* Appends to `ranges` the Ranges of `die`, which belongs to the split unit of `skeleton`. */
void split_ranges_read(Dwarf_Die *skeleton, Dwarf_Die *die, GArray *ranges);
