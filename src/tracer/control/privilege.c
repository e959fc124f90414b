#include "tracer/control/privilege.h"

#include <elf.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>

#include "arch/x86_64/syscall_numbers.h"
#include "base/procfs.h"
#include "tracer/control/suspend.h"
#include "tracer/patch/injected_code.h"

bool privilege_was_dropped(const Thread *thread) {
    g_autofree char *program_path = g_strdup_printf("/proc/%d/exe", thread->tid);
    struct stat file_status;
    struct statvfs mount_status;
    if (stat(program_path, &file_status) != 0)
        return false;
    bool sets_user = file_status.st_mode & S_ISUID;
    bool sets_group = (file_status.st_mode & (S_ISGID | S_IXGRP)) == (S_ISGID | S_IXGRP);
    bool has_capabilities = getxattr(program_path, "security.capability", nullptr, 0) > 0;
    if (!(sets_user || sets_group || has_capabilities) ||
        statvfs(program_path, &mount_status) != 0 || (mount_status.f_flag & ST_NOSUID) ||
        procfs_read_status_field(thread->tid, "NoNewPrivs"))
        return false;
    g_autofree char *status = procfs_read_file(thread->tid, "status");
    uint64_t permitted_mask = 0;
    procfs_parse_field(status, "CapPrm", 16, &permitted_mask);
    return (sets_user && procfs_read_auxv_entry(thread->tid, AT_EUID) != file_status.st_uid) ||
           (sets_group && procfs_read_auxv_entry(thread->tid, AT_EGID) != file_status.st_gid) ||
           (has_capabilities && !permitted_mask);
}

/* Returns the target's address of the path to execute: the path of the original exec, unless that
 * names a script or a closed file descriptor, in which case "/proc/self/exe" is written to
 * `scratch_address`. Returns 0 on failure. */
static Address get_exec_path_address(const Thread *thread, Address scratch_address) {
    static const char self_path[] = "/proc/self/exe";
    char exec_path[PATH_MAX + 1];
    Address execfn_address = procfs_read_auxv_entry(thread->tid, AT_EXECFN);
    memory_read_string(&thread->process->space->memory, execfn_address, exec_path,
                       sizeof exec_path);
    g_autofree char *resolved_path = g_strdup_printf(
        "/proc/%d/%s/%s", thread->tid, exec_path[0] == '/' ? "root" : "cwd", exec_path);
    g_autofree char *running_path = g_strdup_printf("/proc/%d/exe", thread->tid);
    struct stat resolved_status, running_status;
    if (stat(resolved_path, &resolved_status) == 0 && stat(running_path, &running_status) == 0 &&
        resolved_status.st_ino == running_status.st_ino &&
        resolved_status.st_dev == running_status.st_dev && !g_str_has_prefix(exec_path, "/dev/fd/"))
        return execfn_address;
    return memory_write_checked(thread->tid, scratch_address, self_path, sizeof self_path)
               ? scratch_address
               : 0;
}

bool privilege_repeat_exec_untraced(Thread *thread) {
    Process *process = thread->process;
    Registers *registers = &thread->registers;
    Address sp = registers_get_sp(registers);
    uint64_t argument_count = 0;
    /* If the exec fails, the injected code pops zeroed registers and starts the current image. */
    Registers initial_registers = {};
    registers_set_pc(&initial_registers, registers_get_pc(registers));
    RestoreFrame frame = injected_abi_make_restore_frame(&initial_registers);
    Address frame_address = sp - RED_ZONE_BYTES - sizeof frame;
    if (!injected_code_install(process) ||
        !memory_read(&process->space->memory, sp, &argument_count, sizeof argument_count) ||
        !memory_write_checked(thread->tid, frame_address, &frame, sizeof frame))
        return false;
    Address path_address =
        get_exec_path_address(thread, frame_address + offsetof(RestoreFrame, scratch));
    if (!path_address)
        return false;
    /* The initial stack holds argc, then the null-terminated argv, then envp. */
    Address argv_address = sp + sizeof argument_count;
    registers_set_syscall_argument(registers, 0, path_address);
    registers_set_syscall_argument(registers, 1, argv_address);
    registers_set_syscall_argument(registers, 2,
                                   argv_address + sizeof(Address) * (argument_count + 1));
    injected_abi_prepare_syscall(registers,
                                 injected_code_get_address(process->space, injected_code_syscall),
                                 frame_address, SYSCALL_EXECVE, -1);
    thread->has_dirty_registers = true;
    suspend_detach_process(process);
    return true;
}
