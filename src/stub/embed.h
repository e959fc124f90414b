/* The stub's ELF file, embedded as data. The recorder maps it into the target. */
#pragma once

#include <stddef.h>

extern const unsigned char stub_file[];
extern const size_t stub_file_size;
