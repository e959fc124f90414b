"""The leak scan, with valgrind as the oracle; pool allocators; and sampled heaps."""

import re

import pytest
from harness import get_round_count, parse_json_reports, sum_bytes_by_function


def get_valgrind_lost_bytes(workspace, *command, env=None):
    """Return the bytes that valgrind reports as definitely lost and as indirectly lost."""
    valgrind_output = workspace.run_program("valgrind", "--undef-value-errors=no",
                                            "--leak-check=summary", "--run-libc-freeres=no",
                                            "--run-cxx-freeres=no", *command, env=env).stderr
    return [int(match[1].replace(",", "")) if match else 0
            for match in (re.search(rf"{leak_kind} lost: ([\d,]+) bytes", valgrind_output)
                          for leak_kind in ("definitely", "indirectly"))]


def get_lost_bytes(workspace):
    rows = workspace.get_report("-leaks")["rows"]
    indirect_bytes = sum(row["indirect_bytes"] for row in rows)
    return [sum(row["bytes"] for row in rows) - indirect_bytes, indirect_bytes]


@pytest.mark.parametrize("flags", [[], ["--breakpoints", "trap"]])
def test_lost_bytes_match_valgrind(any_user_workspace, build_program, flags):
    program = build_program("recorder/reachability.c")
    any_user_workspace.run_collect("-H", "on", *flags, program)
    expected_bytes = [32 + 48 + (1 << 20) + 70 + 90, 9 * 32 + 2 * 48 + 24]
    assert get_lost_bytes(any_user_workspace) == get_valgrind_lost_bytes(any_user_workspace,
                                                                         program) == expected_bytes


@pytest.mark.parametrize("arguments", [[], ["main"]])
def test_exit_during_a_clock_sample_reports_no_false_leak(workspace, build_program, arguments):
    for _ in range(get_round_count(5, 100)):
        workspace.run_collect("-H", "on", "-p", "hi", "--fail-on-leak",
                              build_program("recorder/exit_during_sample.c"), *arguments)


def test_sparse_32_tib_mapping_is_scanned_without_a_stall(workspace, build_program):
    result = workspace.run_collect("-H", "on", build_program("recorder/sparse_mapping.c"))
    assert "requires Linux 6.7" in result.stderr or get_lost_bytes(workspace) == [200, 0]


def test_static_program_has_the_same_lost_bytes(workspace, build_program):
    workspace.run_collect("-H", "on", build_program("recorder/reachability.c", "-static"),
                          "read-only")
    assert get_lost_bytes(workspace) == [32 + 48 + (1 << 20) + 70 + 90, 9 * 32 + 2 * 48 + 24]


@pytest.mark.parametrize("command", [
    ["python3", "-c", "import json, re, decimal; print(json.dumps(re.findall('a+', 'aab')))"],
    ["sqlite3", ":memory:", "create table t(a); insert into t values (1), (2); select * from t"],
    ["perl", "-e", "my %h = map { $_ => [$_] } 1 .. 1000; print scalar keys %h"],
    ["git", "init", "-q", "--template=", "repository"],
    ["git", "diff", "--no-index", "/etc/passwd", "/etc/passwd"],
], ids=lambda command: command[0])
def test_real_program_has_no_leak_that_valgrind_does_not_find(workspace, command):
    env = {"PERL_HASH_SEED": "0", "PYTHONHASHSEED": "0"}
    workspace.run_collect("-H", "on", *command, env=env)
    workspace.run_program("rm", "-rf", "repository")
    assert sum(get_lost_bytes(workspace)) <= sum(
        get_valgrind_lost_bytes(workspace, *command, env=env))


def test_running_server_reports_leaks_and_growth(any_user_workspace, build_program):
    server = any_user_workspace.start_program(build_program("recorder/leaking_server.c"))
    shell = any_user_workspace.start_perfdbg()

    def serve_batch():
        print(file=server.stdin, flush=True)
        assert server.stdout.readline() == "served\n"

    def request_report(commands):
        print(commands, file=shell.stdin, flush=True)
        return parse_json_reports(shell.stdout.readline())[0]

    serve_batch()
    request_report(f"printmode json; attach {server.pid}; collector heaptrace on; collector enable;"
                   "collector sample record warm; samples")
    serve_batch()
    serve_batch()
    leaked_bytes = sum_bytes_by_function(request_report("showleaks"))
    # A thread may still have its last pointer in a register, or in its stack's red zone.
    assert list(leaked_bytes) == ["leak_name"] and 396 * 56 <= leaked_bytes["leak_name"] <= 400 * 56
    growth_bytes = sum_bytes_by_function(request_report("growth warm"))
    assert growth_bytes == {"leak_name": 400 * 56, "add_to_cache": 400 * 96}
    serve_batch()
    assert shell.communicate("detach\n") and shell.returncode == 0
    assert server.communicate()[0] == "ok\n"


@pytest.mark.parametrize("flags", [[], ["-rdynamic", "-s"]])
@pytest.mark.parametrize("breakpoint_kind", ["jump", "trap"])
def test_pool_is_traced_and_scanned(workspace, build_program, flags, breakpoint_kind):
    workspace.run_collect("-H", "on", "--breakpoints", breakpoint_kind, "--allocator",
                          "pool_get@2:pool_put@2", build_program("recorder/pool.c", *flags))
    row = workspace.get_functions("i.alloc:i.balloc:i.binuse")["use_pool"]
    assert (row["i.alloc"], row["i.balloc"], row["i.binuse"]) == (11, 477, 285)
    assert get_lost_bytes(workspace) == [3 * 48, 77]


def test_missing_allocator_function_is_reported(workspace):
    result = workspace.run_collect("-H", "on", "--allocator", "no_get:no_put", "true")
    assert "no_get" in result.stderr


def test_sampled_heap_is_estimated_without_bias(workspace, build_program):
    workspace.run_collect("-H", "on", "--heap-sample", 524288,
                          build_program("recorder/allocation_split.c"))
    report = workspace.get_report("-allocs")
    assert report["estimated"]
    expected_bytes = {"allocate_small": 41 * 50 << 20, "allocate_medium": 41 * 40 << 20,
                      "allocate_large": 41 * 10 << 20}
    assert sum_bytes_by_function(report) == pytest.approx(expected_bytes, rel=0.15)
    assert workspace.get_report("-inuse")["rows"] == []
