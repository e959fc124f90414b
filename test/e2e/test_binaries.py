"""Stacks and allocations for each compiler, link mode, allocator and stack depth."""

import shutil
from pathlib import Path

import pytest
from harness import TARGETS_DIRECTORY, wait_until

CALL_CHAIN_SOURCE = "recorder/call_chain.c"
LIBRARY_DIRECTORY = Path("/usr/lib/x86_64-linux-gnu")
ALLOCATORS = ["libjemalloc.so.2", "libmimalloc.so.2", "libtcmalloc_minimal.so.4"]


def get_leak_stack(workspace):
    (row,) = workspace.get_report("-leaks")["rows"]
    assert (row["blocks"], row["bytes"]) == (3, 3000)
    return row["stack"]


def get_function_names(stack):
    return [frame["function"] for frame in stack]


@pytest.mark.parametrize("compiler", [
    "cc -O2 -g -static",
    "cc -O2 -g -static-pie",
    "cc -O0 -g -no-pie -gdwarf-4",
    "cc -O2 -g -gsplit-dwarf",
    "cc -O2 -g -fno-asynchronous-unwind-tables",
    "gcc-12 -O2 -g",
    "gcc-12 -O2 -g -static",
    "gcc-12 -O2 -g -gsplit-dwarf",
    "clang -O2 -g -fuse-ld=lld",
    "clang-22 -O2 -g",
    "musl-gcc -O2 -g",
    "musl-gcc -O2 -g -static",
])
def test_every_build_has_complete_stacks_with_line_numbers(workspace, build_program, compiler):
    program = build_program(CALL_CHAIN_SOURCE, command=compiler + " {src} -o {out}")
    assert workspace.run_collect("-H", "on", "-p", "hi", program, 3).stdout == "ok\n"
    stack = get_leak_stack(workspace)
    assert get_function_names(stack)[:5] == ["leak_blocks", *["leak_at_depth"] * 3, "main"]
    source_lines = (TARGETS_DIRECTORY / CALL_CHAIN_SOURCE).read_text().splitlines()
    assert "malloc(1000)" in source_lines[stack[0]["line"] - 1]
    rows = workspace.get_functions("i.totalcpu")
    assert rows["main"]["i.totalcpu"] >= rows["leak_blocks"]["i.totalcpu"] > 0.02


def test_stripped_program_is_symbolized_from_its_debug_file(workspace, build_program):
    program = shutil.copy(build_program(CALL_CHAIN_SOURCE), workspace.directory)
    workspace.run_program("objcopy", "--only-keep-debug", program, "chain.debug")
    workspace.run_program("objcopy", "--strip-all", program)
    workspace.run_collect("-H", "on", program, 2)
    assert "leak_blocks" not in get_function_names(get_leak_stack(workspace))
    workspace.run_program("objcopy", "--add-gnu-debuglink=chain.debug", program)
    workspace.run_collect("-H", "on", program, 2)
    function_names = get_function_names(get_leak_stack(workspace))
    assert function_names[:4] == ["leak_blocks", "leak_at_depth", "leak_at_depth", "main"]


@pytest.mark.parametrize("library", ALLOCATORS)
def test_preloaded_allocator_is_traced_and_scanned(workspace, build_program, library):
    workspace.run_collect("-H", "on", "env", f"LD_PRELOAD={LIBRARY_DIRECTORY / library}",
                          build_program(CALL_CHAIN_SOURCE), 1)
    row = workspace.get_functions("i.alloc:i.balloc:i.leak")["leak_blocks"]
    assert (row["i.alloc"], row["i.balloc"]) == (3, 3000)
    # The allocator's metadata can point to the first block of a slab, which keeps it reachable.
    assert row["i.leak"] >= 2


@pytest.mark.parametrize("library", ALLOCATORS)
def test_allocator_specific_entry_points_are_traced(workspace, build_program, library):
    program = build_program("recorder/entry_points.c", "-Wl,--no-as-needed",
                            str(LIBRARY_DIRECTORY / library))
    workspace.run_collect("-H", "on", program)
    row = workspace.get_functions("i.alloc:i.balloc:i.binuse")["call_entry_points"]
    assert (row["i.alloc"], row["i.balloc"], row["i.binuse"]) == (200, 80000, 500)


@pytest.mark.parametrize("compiler", ["c++", "g++-12"])
@pytest.mark.parametrize("optimization_flag", ["-O0", "-O1", "-O2"])
def test_custom_operator_new_is_counted_once_with_the_requested_size(workspace, build_program,
                                                                     compiler, optimization_flag):
    program = build_program("recorder/custom_new.cpp", optimization_flag,
                            command=compiler + " -g {src} -o {out}")
    workspace.run_collect("-H", "on", program)
    row = workspace.get_functions("e.alloc:e.balloc:e.binuse")["main"]
    assert (row["e.alloc"], row["e.balloc"], row["e.binuse"]) == (4, 2 * 61, 61)


@pytest.mark.parametrize("compiler, expected_reason", [
    ("gcc-12 -m32", "32-bit"),
    ("cc -static -s", "no allocator"),
])
def test_untraceable_heap_is_reported_with_the_reason(workspace, build_program, compiler,
                                                      expected_reason):
    program = build_program(CALL_CHAIN_SOURCE,
                            command=compiler + " -O1 -g -fno-builtin {src} -o {out}")
    result = workspace.run_collect("-H", "on", program, 1)
    assert result.stdout == "ok\n" and expected_reason in result.stderr
    report = workspace.run_perfdbg("print", "-allocs", "run.er", expected_status=None)
    assert expected_reason in report.stdout + report.stderr
    assert workspace.get_functions("i.totalcpu")["<Total>"]["i.totalcpu"] > 0.04


@pytest.mark.parametrize("flags", [[], ["--breakpoints", "trap"], ["--during", "main"]])
def test_program_under_valgrind_is_not_patched(workspace, build_program, flags):
    result = workspace.run_collect("-H", "on", *flags, "valgrind", "--tool=none",
                                   build_program(CALL_CHAIN_SOURCE), 1)
    assert result.stdout == "ok\n" and "under valgrind" in result.stderr


def test_program_started_through_its_loader_is_traced(workspace, build_program):
    result = workspace.run_collect("-H", "on", "/lib64/ld-linux-x86-64.so.2",
                                   build_program(CALL_CHAIN_SOURCE), 1)
    assert "not traced" not in result.stderr
    assert get_function_names(get_leak_stack(workspace))[:3] == [
        "leak_blocks", "leak_at_depth", "main"]


def test_go_program_has_a_clock_profile(workspace):
    workspace.run_program("go", "build", "-o", "spin", TARGETS_DIRECTORY / "recorder" / "spin.go",
                          env={"GOFLAGS": "-buildvcs=false", "GOPROXY": "off"})
    assert "no allocator" in workspace.run_collect("-H", "on", "-p", "hi", "./spin").stderr
    rows = workspace.get_functions("i.totalcpu")
    assert rows["main.main"]["i.totalcpu"] >= rows["main.advanceSeed"]["i.totalcpu"]
    assert rows["main.advanceSeed"]["i.totalcpu"] > 0.7 * rows["<Total>"]["i.totalcpu"]


@pytest.mark.parametrize("breakpoint_kind", ["jump", "trap"])
def test_stack_of_10000_frames_is_not_truncated(workspace, build_program, breakpoint_kind):
    workspace.run_collect("-H", "on", "--breakpoints", breakpoint_kind,
                          build_program(CALL_CHAIN_SOURCE), 10000)
    function_names = get_function_names(get_leak_stack(workspace))
    assert function_names[:10002] == ["leak_blocks", *["leak_at_depth"] * 10000, "main"]
    assert workspace.get_report("-header")["cut_stacks"] == 0


def test_stack_over_the_depth_limit_is_marked_as_truncated(workspace, build_program):
    workspace.run_collect("-H", "on", "-p", "off", build_program(CALL_CHAIN_SOURCE), 50000)
    function_names = get_function_names(get_leak_stack(workspace))
    assert len(function_names) > 8192 and "main" not in function_names
    assert function_names[-1].startswith("<")
    assert workspace.get_report("-header")["cut_stacks"] > 0


def record_attached_process(workspace, target):
    collect_process = workspace.start_perfdbg("collect", "-H", "on", "-O", "run.er", "-P",
                                              target.pid)
    assert "recording" in collect_process.stderr.readline()
    assert target.communicate("\n")[0] == "ok\n"
    wait_until(lambda: collect_process.poll() is not None, "collect exits")
    return get_function_names(workspace.get_report("-inuse")["rows"][0]["stack"])


def test_replaced_executable_is_symbolized_from_the_mapped_file(any_user_workspace, build_program):
    program = Path(shutil.copy(build_program(CALL_CHAIN_SOURCE), any_user_workspace.directory))
    target = any_user_workspace.start_program(program, 1, "wait")
    assert target.stdout.readline() == "ready\n"
    program.unlink()
    shutil.copy("/bin/true", program)
    assert record_attached_process(any_user_workspace,
                                   target)[:3] == ["leak_blocks", "leak_at_depth", "main"]


def test_executable_in_another_mount_namespace_is_symbolized(workspace, build_program):
    if workspace.run_program("unshare", "-rm", "true", expected_status=None).returncode:
        pytest.skip("cannot create a mount namespace")
    mount_point = shutil.copy("/bin/true", workspace.directory / "program")
    target = workspace.start_program(
        "unshare", "-rm", "sh", "-c",
        f"mount --bind {build_program(CALL_CHAIN_SOURCE)} {mount_point} && "
        f"exec {mount_point} 1 wait")
    assert target.stdout.readline() == "ready\n"
    assert record_attached_process(workspace, target)[:3] == [
        "leak_blocks", "leak_at_depth", "main"]


def test_archived_symbols_are_used_after_a_rebuild(workspace, build_program):
    program = shutil.copy(build_program(CALL_CHAIN_SOURCE), workspace.directory)
    workspace.run_collect("-H", "on", program, 2)
    original_stack = get_leak_stack(workspace)
    shutil.copy(build_program(CALL_CHAIN_SOURCE, "-O0"), program)
    assert get_leak_stack(workspace) == original_stack and original_stack[0]["line"]
