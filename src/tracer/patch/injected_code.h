/* Manages the copy of injected_code.S in a target. That code completes each operation that the
 * tracer starts in the target, even if the tracer terminates. */
#pragma once

#include "arch/x86_64/tracer/injected_abi.h"
#include "tracer/control/process.h"

/* Returns the target's address of `label`. Precondition: the code is installed in `space`. */
static inline Address injected_code_get_address(const AddressSpace *space, const uint8_t *label) {
    return space->injected_code + injected_abi_get_label_offset(label);
}

/* Ensures that `process` has the code. Unless a trampoline area already provides it, writes it to
 * the padding after a load object's code. */
[[nodiscard]] bool injected_code_install(Process *process);

/* Removes the code from a load object's padding, unless it is pinned. */
void injected_code_remove(AddressSpace *space);

/* Returns whether a copy of the code, possibly from an earlier tracer, has `label` at `address`. */
bool injected_code_has_label_at(const AddressSpace *space, const uint8_t *label, Address address);

/* Returns the unused bytes at the end of the last code page of `object`, except those that the
 * injected code may occupy. The range can be empty. */
Range injected_code_get_free_padding(const AddressSpace *space, const LoadObject *object);
