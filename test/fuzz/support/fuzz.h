/* The entry point of a fuzz target, and a temporary directory for its input files. */
#pragma once

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Returns the path of an experiment directory, which each call empties. It is removed at exit. */
const char *fuzz_create_empty_experiment(void);
