/* The agent's ELF file, embedded as data. The recorder writes it to a file for a JVM to load. */
#pragma once

#include <stddef.h>

extern const unsigned char agent_file[];
extern const size_t agent_file_size; /* 0 in a build without a JDK */
