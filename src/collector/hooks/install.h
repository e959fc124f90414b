/* Maps the stub, and the memory that it shares with the recorder, into a process. Both stay mapped
 * after the recording, because a thread may still use them. The next recording reuses the
 * addresses. */
#pragma once

#include "stub/abi.h"
#include "tracer/control/process.h"

/* The addresses of the stub's entry points; see arch/x86_64/stub/entry.S. */
typedef struct {
    Address synthetic_frame_entry, synthetic_frame_fast_path_entry;
    Address minimal_save_entry, minimal_save_fast_path_entry;
    Address full_save_entry;
} StubEntryPoints;

typedef struct {
    Address state_address; /* of the StubState in the target */
    StubEntryPoints entry_points;
    Address shared_address;   /* of the StubSharedMemory in the target */
    StubSharedMemory *shared; /* the same memory in the recorder */
    size_t shared_bytes;
    /* The number of bytes from `shared_address` that the target can unmap. It is 0 if a thread may
     * still use the memory of an earlier recording. */
    size_t releasable_bytes;
} InstalledStub;

/* Returns the stub's ELF file. */
GBytes *install_get_stub_file(void);

/* Leaves the stub disabled, with zeroed shared memory. Precondition: the address space of `process`
 * is suspended, and one of its threads is stopped. */
[[nodiscard]] bool install_stub(Process *process, InstalledStub *installed_stub, GError **error);

/* Returns whether the default shared memory would exceed 1/16 of the RLIMIT_AS `limit_bytes`. */
bool install_is_limit_too_low(uint64_t limit_bytes);

/* Shrinks the shared memory to about `size` bytes. The precondition is that of install_stub(). */
void install_shrink_mapping(Process *process, InstalledStub *installed_stub, size_t size);

/* Returns the address of the stub's entry point for `hook`. */
Address install_get_entry_point(const InstalledStub *installed_stub, Hook hook);

/* Initializes the StubState and sets a new generation. Returns false if a write fails. */
[[nodiscard]] bool install_enable_stub(const Process *process, const InstalledStub *installed_stub);
void install_disable_stub(const Process *process, const InstalledStub *installed_stub);
void install_set_return_gadget(const Process *process, const InstalledStub *installed_stub,
                               const SyntheticFrameLayout *layout);

/* Frees the pages of the shared memory, and unmaps it from the recorder. */
void install_release_mapping(InstalledStub *installed_stub);
