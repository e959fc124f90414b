/* Moves threads from the instructions that a jump is about to overwrite to the corresponding
 * instructions of its trampoline. The relocation covers each thread's current pc, and each pc that
 * a signal handler will return to. */
#pragma once

#include "tracer/patch/trampoline.h"

typedef struct PcRelocator PcRelocator;

/* Precondition: the address space of `process` is suspended until the result is freed. */
PcRelocator *pc_relocator_new(Process *process);
void pc_relocator_free(PcRelocator *relocator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PcRelocator, pc_relocator_free)

/* Moves every pc inside the instructions that `trampoline` replaces. Fails if a thread that is not
 * stopped is blocked there. */
[[nodiscard]] bool pc_relocator_relocate_threads(PcRelocator *relocator,
                                                 const Trampoline *trampoline, GError **error);
