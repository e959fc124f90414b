/* Architecture constants and page alignment. PAGE_BYTES is the base page size; readers of an
 * experiment use the value in its manifest instead. */
#pragma once

#include "base/address.h"

#define ARCHITECTURE_NAME "x86_64"

/* The file name suffix of valgrind's tools, as in memcheck-amd64-linux. */
#define VALGRIND_TOOL_SUFFIX "-amd64-linux"

constexpr int PAGE_BYTES = 4096;

/* Bytes below the stack pointer that a function may use without adjusting the stack pointer. */
constexpr int RED_ZONE_BYTES = 128;

static inline Address page_align_down(Address address) {
    return address & -(Address)PAGE_BYTES;
}

static inline Address page_align_up(Address address) {
    return page_align_down(address + PAGE_BYTES - 1);
}
