#include "collector/hooks/install.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "arch/x86_64/cpu.h"
#include "arch/x86_64/syscall_numbers.h"
#include "base/procfs.h"
#include "collector/hooks/hooks.h"
#include "stub/embed.h"
#include "tracer/control/suspend.h"
#include "tracer/patch/inject.h"

#define STUB_MAPPING_NAME INJECTED_MAPPING_PREFIX "stub"
#define RINGS_MAPPING_NAME INJECTED_MAPPING_PREFIX "rings"

/* Only the pages that are touched use memory. Consecutive recordings alternate between the two
 * halves of the mapping, so that the recorder never reads the late writes of a thread that is still
 * in the previous recording. */
constexpr int DEFAULT_MAPPING_BYTES = 256 << 20;
constexpr int SMALL_MAPPING_BYTES = 32 << 20;

GBytes *install_get_stub_file(void) {
    return g_bytes_new_static(stub_file, stub_file_size);
}

Address install_get_entry_point(const InstalledStub *installed_stub, Hook hook) {
    const StubEntryPoints *entry_points = &installed_stub->entry_points;
    if (hook.may_unwind)
        return hook.has_fast_path ? entry_points->synthetic_frame_fast_path_entry
                                  : entry_points->synthetic_frame_entry;
    if (hook.saves_minimal_registers)
        return hook.has_fast_path ? entry_points->minimal_save_fast_path_entry
                                  : entry_points->minimal_save_entry;
    return entry_points->full_save_entry;
}

static Address find_function_address(const LoadObject *stub, const char *name) {
    return stub->bias + hooks_find_symbol(stub->module, name);
}

/* The stub_* symbol names are part of the ABI and must not change: `stub` may have been mapped by
 * an earlier version of the recorder. */
static StubEntryPoints find_entry_points(const LoadObject *stub) {
    return (StubEntryPoints){
        .synthetic_frame_entry = find_function_address(stub, "stub_borrowing"),
        .synthetic_frame_fast_path_entry = find_function_address(stub, "stub_borrowing_screened"),
        .minimal_save_entry = find_function_address(stub, "stub_light"),
        .minimal_save_fast_path_entry = find_function_address(stub, "stub_light_screened"),
        .full_save_entry = find_function_address(stub, "stub_plain"),
    };
}

static const LoadObject *find_stub(const Process *process) {
    FOR_EACH_LOAD_OBJECT(object, process->space->modules) {
        if (object->is_overhead)
            return object;
    }
    return nullptr;
}

static bool map_code(Process *process, Injection *injection, GError **error) {
    int memfd = inject_create_memfd(injection, STUB_MAPPING_NAME, STUB_BYTES, error);
    if (memfd < 0)
        return false;
    (void)!pwrite(memfd, stub_file, MIN(stub_file_size, STUB_STATE_OFFSET), 0);
    close(memfd);
    if (!inject_mmap(injection, 0, STUB_BYTES, PROT_READ | PROT_EXEC, MAP_PRIVATE, error))
        return false;
    process_refresh_modules(process);
    return find_stub(process) ||
           FAIL(error, "mapping " STUB_MAPPING_NAME " not found in /proc/%d/maps after mmap",
                process->pid);
}

static bool call_target_madvise(Injection *injection, Address address, size_t size, int advice) {
    return inject_syscall(injection, SYSCALL_MADVISE,
                          (uint64_t[6]){address, size, (uint64_t)advice}) == 0;
}

/* Checks each step even if the stub was already mapped, because the previous recorder may have been
 * killed between two steps. */
static bool map_state(Injection *injection, const Maps *maps, Address state_address,
                      GError **error) {
    const Mapping *page = maps_find_mapping(maps, state_address);
    if (!(page && page->is_writable) &&
        !inject_mmap(injection, state_address, PAGE_BYTES, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, error))
        return false;
    return call_target_madvise(injection, state_address, PAGE_BYTES, MADV_WIPEONFORK) ||
           FAIL(error,
                "the kernel does not support MADV_WIPEONFORK, which requires Linux 4.14 or later");
}

bool install_is_limit_too_low(uint64_t limit_bytes) {
    return limit_bytes / 16 < DEFAULT_MAPPING_BYTES;
}

/* Locked mappings are fully resident, and under RLIMIT_AS the mapping reduces the address space
 * that is available to the program. */
static bool needs_small_mapping(pid_t tid) {
    struct rlimit limit;
    return procfs_read_status_field(tid, "VmLck") ||
           (prlimit(tid, RLIMIT_AS, nullptr, &limit) == 0 &&
            install_is_limit_too_low(limit.rlim_cur));
}

/* A mapping that install_shrink_mapping() has reduced has no second half, so it is usable for only
 * one recording of each process. */
static bool has_two_halves(size_t size) {
    return size == DEFAULT_MAPPING_BYTES || size == SMALL_MAPPING_BYTES;
}

static bool map_rings(Injection *injection, const Maps *maps, Address previous_shared_address,
                      InstalledStub *installed_stub, GError **error) {
    Range previous_range = {};
    for (const Mapping *mapping = maps->mappings; mapping < maps->mappings + maps->mapping_count;
         mapping++) {
        size_t size = mapping->range.end - mapping->range.start;
        if (mapping_is_injected(mapping, RINGS_MAPPING_NAME) &&
            (has_two_halves(size) || !previous_shared_address))
            previous_range = mapping->range;
    }
    size_t size = previous_range.start ? previous_range.end - previous_range.start
                  : needs_small_mapping(injection->thread->tid) ? SMALL_MAPPING_BYTES
                                                                : DEFAULT_MAPPING_BYTES;
    int memfd = inject_create_memfd(injection, RINGS_MAPPING_NAME, size, error);
    if (memfd < 0)
        return false;
    size_t offset =
        previous_range.start && previous_shared_address == previous_range.start ? size / 2 : 0;
    size_t usable_bytes = has_two_halves(size) ? size / 2 : size;
    void *recorder_mapping =
        mmap(nullptr, usable_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, memfd, (off_t)offset);
    close(memfd);
    if (recorder_mapping == MAP_FAILED)
        return FAIL(error, "cannot map %zu bytes of shared memory in the recorder: %s",
                    usable_bytes, g_strerror(errno));
    installed_stub->shared = recorder_mapping;
    installed_stub->shared_bytes = usable_bytes;
    installed_stub->releasable_bytes = previous_shared_address ? 0 : size;
    Address target_address =
        inject_mmap(injection, previous_range.start, size, PROT_READ | PROT_WRITE,
                    MAP_SHARED | (previous_range.start ? MAP_FIXED : 0), error);
    installed_stub->shared_address = target_address + offset;
    if (target_address)
        call_target_madvise(injection, target_address, size, MADV_DONTDUMP);
    else
        install_release_mapping(installed_stub);
    return target_address != 0;
}

bool install_stub(Process *process, InstalledStub *installed_stub, GError **error) {
    Thread *thread = suspend_find_stopped_thread_in_space(process);
    if (!thread)
        return FAIL(error, "no thread can be stopped to map the stub into process %d",
                    process->pid);
    g_auto(Injection) injection = INJECTION(thread);
    if (!find_stub(process) && !map_code(process, &injection, error))
        return false;
    LoadObject stub = *find_stub(process);
    *installed_stub = (InstalledStub){.state_address = stub.start + STUB_STATE_OFFSET,
                                      .entry_points = find_entry_points(&stub)};
    g_autoptr(Maps) maps = maps_read(thread->tid);
    StubState previous_state = {};
    if (!map_state(&injection, maps, installed_stub->state_address, error))
        return false;
    if (!memory_read(&process->space->memory, installed_stub->state_address, &previous_state,
                     sizeof previous_state))
        return FAIL(error, "cannot read the stub's state at %#" PRIx64,
                    installed_stub->state_address);
    install_disable_stub(process, installed_stub);
    return map_rings(&injection, maps, (Address)previous_state.shared_memory, installed_stub,
                     error);
}

void install_shrink_mapping(Process *process, InstalledStub *installed_stub, size_t size) {
    /* The page count is odd, so that has_two_halves() is false for the new size. */
    size = page_align_down(MIN(size, installed_stub->shared_bytes - 1)) | PAGE_BYTES;
    Thread *thread = suspend_find_stopped_thread_in_space(process);
    if (!thread || size >= installed_stub->releasable_bytes)
        return;
    g_auto(Injection) injection = INJECTION(thread);
    if (inject_syscall(&injection, SYSCALL_MUNMAP,
                       (uint64_t[6]){installed_stub->shared_address + size,
                                     installed_stub->releasable_bytes - size}))
        return;
    munmap((char *)installed_stub->shared + size, installed_stub->shared_bytes - size);
    installed_stub->shared_bytes = installed_stub->releasable_bytes = size;
}

#define WRITE_STATE_MEMBER(process, installed_stub, member_name, value)                            \
    memory_write_forced(&(process)->space->memory,                                                 \
                        (installed_stub)->state_address + offsetof(StubState, member_name), value, \
                        sizeof *(value))

static Address find_vdso_clock_gettime(const Process *process) {
    FOR_EACH_LOAD_OBJECT(object, process->space->modules) {
        uint64_t address = strcmp(module_get_path(object->module), "[vdso]") == 0
                               ? hooks_find_symbol(object->module, "__vdso_clock_gettime")
                               : 0;
        if (address)
            return object->bias + address;
    }
    return 0;
}

bool install_enable_stub(const Process *process, const InstalledStub *installed_stub) {
    return WRITE_STATE_MEMBER(process, installed_stub, can_read_thread_pointer,
                              &(bool){cpu_can_read_thread_pointer()}) &&
           WRITE_STATE_MEMBER(process, installed_stub, shared_memory,
                              &installed_stub->shared_address) &&
           WRITE_STATE_MEMBER(process, installed_stub, clock_gettime,
                              &(Address){find_vdso_clock_gettime(process)}) &&
           WRITE_STATE_MEMBER(process, installed_stub, generation, &(uint32_t){g_random_int() | 1});
}

/* A write to the state page fails only after an exit or exec, when the stub no longer runs. */
void install_disable_stub(const Process *process, const InstalledStub *installed_stub) {
    (void)WRITE_STATE_MEMBER(process, installed_stub, generation, &(uint32_t){0});
}

void install_set_return_gadget(const Process *process, const InstalledStub *installed_stub,
                               const SyntheticFrameLayout *layout) {
    (void)WRITE_STATE_MEMBER(process, installed_stub, synthetic_frame_layout, layout);
}

void install_release_mapping(InstalledStub *installed_stub) {
    if (!installed_stub->shared)
        return;
    madvise(installed_stub->shared, installed_stub->shared_bytes, MADV_REMOVE);
    munmap(installed_stub->shared, installed_stub->shared_bytes);
    installed_stub->shared = nullptr;
}
