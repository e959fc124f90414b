/* Builds and inspects the programs in test/targets/symbols. */
#pragma once

#include "symbols/elf/module.h"

#define PROGRAMS_DIRECTORY TEST_DIRECTORY "/targets/symbols"

/* Opens the ELF file at `path`, which is absolute or relative to the current directory. */
Module *programs_open(const char *path);

/* Compiles `source_name` into ./program with `compiler`, a command such as "gcc -O2 -g", and opens
 * it.
 */
Module *programs_build(const char *compiler, const char *source_name);

/* Returns the address of the function `name`. Fails the test unless exactly one function matches.
 */
uint64_t programs_find_function(Module *module, const char *name);

/* Returns the number of the first line of `source_name` that contains `text`. */
unsigned programs_find_line(const char *source_name, const char *text);

/* Returns the frames at each byte of .text, one address per line:
 * "0xADDRESS|function|file:line|function|...". */
char *programs_list_frames(Module *module);
