"""Targets that could fail when traced: under seccomp or resource limits, setuid, on a full disk."""

import os
import shutil

import pytest

SANDBOX_SOURCE = "recorder/sandbox.c"


def count_allocations(workspace):
    return workspace.get_functions("i.alloc")["allocate_blocks"]["i.alloc"]


def test_program_that_installs_a_seccomp_filter_is_traced(any_user_workspace, build_program):
    assert any_user_workspace.run_collect("-H", "on", "-s", "on", build_program(SANDBOX_SOURCE),
                                          "self").stdout == "ok\n"
    assert count_allocations(any_user_workspace) == 200_000


def test_launched_program_under_a_filter_that_kills_on_memfd_uses_traps(any_user_workspace,
                                                                        build_program):
    program = build_program(SANDBOX_SOURCE)
    assert any_user_workspace.run_collect("-H", "on", program, "exec", program,
                                          "plain").stdout == "ok\n"
    assert count_allocations(any_user_workspace) == 100
    assert "trap" in any_user_workspace.get_report("-header")["rows"][0]["breakpoints"]


def test_filter_inherited_by_perfdbg_is_probed_before_injection(any_user_workspace, build_program):
    program = build_program(SANDBOX_SOURCE)
    result = any_user_workspace.run_program(program, "exec", any_user_workspace.executable,
                                            "collect", "-H", "on", "-O", "run.er", program, "plain")
    assert result.stdout == "ok\n" and count_allocations(any_user_workspace) == 100


def test_attach_under_seccomp_rejects_jumps_and_accepts_traps(any_user_workspace, build_program):
    target = any_user_workspace.start_program(build_program(SANDBOX_SOURCE), "wait")
    assert target.stdout.readline() == "ready\n"
    error_text = any_user_workspace.run_collect("-H", "on", "-P", target.pid,
                                                expected_status=125).stderr
    assert "seccomp" in error_text and "--breakpoints trap" in error_text
    assert not (any_user_workspace.directory / "run.er").exists()
    any_user_workspace.run_collect("-p", "hi", "-t", "0.2", "-P", target.pid)
    any_user_workspace.run_collect("-H", "on", "--breakpoints", "trap", "-t", "0.5", "-P",
                                   target.pid)
    assert count_allocations(any_user_workspace) > 0
    assert target.communicate("\n")[0] == "ok\n"


@pytest.mark.parametrize("limit_method, max_overhead_mib",
                         [("setrlimit", 16), ("prlimit", 16), ("neither", 258)])
@pytest.mark.parametrize("flags", [["-D_FILE_OFFSET_BITS=64"], ["-static"]])
def test_stub_mapping_shrinks_when_the_program_limits_its_address_space(
        workspace, build_program, limit_method, max_overhead_mib, flags):
    program = build_program("recorder/memory_limits.c", *flags)
    baseline_mib = int(workspace.run_program(program, limit_method).stdout)
    traced_mib = int(workspace.run_collect("-H", "on", program, limit_method).stdout)
    assert max_overhead_mib - 4 <= traced_mib - baseline_mib <= max_overhead_mib
    assert workspace.get_functions("i.alloc")["allocate_blocks"]["i.alloc"] == 800_000


def test_mlockall_succeeds_while_traced(any_user_workspace, build_program):
    program = build_program("recorder/memory_limits.c")
    if any_user_workspace.run_program(program, "mlockall", expected_status=None).returncode:
        pytest.skip("RLIMIT_MEMLOCK is too low")
    assert int(any_user_workspace.run_collect("-H", "on", program, "mlockall").stdout) < 24
    assert any_user_workspace.get_functions("i.alloc")["allocate_blocks"]["i.alloc"] == 800_000


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can create a setuid program")
@pytest.mark.parametrize("flags", [[], ["-H", "on"], ["-F", "off"]])
def test_setuid_descendant_retains_its_privilege(unprivileged_workspace, flags):
    program = shutil.copy("/usr/bin/id", unprivileged_workspace.directory)
    os.chmod(program, 0o4755)
    if unprivileged_workspace.run_program(program, "-u").stdout != "0\n":
        pytest.skip("the temporary directory is on a nosuid mount")
    assert unprivileged_workspace.run_collect(*flags, "sh", "-c",
                                              f"{program} -u; true").stdout == "0\n"


def test_full_disk_ends_the_recording_and_not_the_program(workspace):
    if workspace.run_program("unshare", "-rm", "true", expected_status=None).returncode:
        pytest.skip("cannot create a mount namespace")
    # The program fills the disk after the recorder's first flush, and exits after the second.
    script = ("import os, time; time.sleep(1.5); os.system('cat /dev/zero > small/fill 2>&-');"
              "[bytes(size) for size in range(20000)]; time.sleep(1.2); print('ok')")
    (workspace.directory / "small").mkdir()
    result = workspace.run_program(
        "unshare", "-rm", "sh", "-c",
        f'mount -t tmpfs -o size=1m none small && {workspace.executable} collect -H on -A off '
        f'-o small/run.er python3 -c "{script}" && cp -r small/run.er .')
    assert result.stdout == "ok\n" and "No space left" in result.stderr
    report = workspace.get_report("-metrics", "i.alloc", "-functions")
    assert report["rows"][0]["i.alloc"] > 100 and "truncated" in report["warnings"][0]
