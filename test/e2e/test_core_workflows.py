"""Finding leaks and hot functions in launched and attached processes."""

import re

import pytest
from harness import ROOT, get_tracer_pid, sum_bytes_by_function

MEM_SOURCE = ROOT / "examples" / "mem.c"


def find_line_number(source, text):
    return next(line_number for line_number, line in enumerate(source.read_text().splitlines(), 1)
                if text in line)


@pytest.fixture
def mem_workspace(any_user_workspace, build_program):
    result = any_user_workspace.run_perfdbg("collect", "-H", "on", "-o", "run.er",
                                            build_program(MEM_SOURCE, "-O0"))
    assert result.stdout == "allocated 4 blocks\n"
    return any_user_workspace


def test_example_leaks_700_bytes_in_3_blocks(mem_workspace):
    actual_leaks = [(row["bytes"], row["blocks"], row["stack"][0]["line"])
                    for row in mem_workspace.get_report("-leaks")["rows"]]
    assert actual_leaks == [(size, 1, find_line_number(MEM_SOURCE, f"malloc({size})"))
                            for size in (400, 200, 100)]


def test_source_shows_each_leak_on_its_line(workspace, build_program):
    workspace.run_collect("-H", "on", build_program(MEM_SOURCE, "-O0"))
    listing = workspace.get_report_text("-metrics", "i.bleak:i.leak", "-source", "mem.c")
    for size in (400, 200, 100):
        assert re.search(rf"^\s+{size}\s+1\s.*malloc\({size}\)", listing, re.M), listing
    assert re.search(r"^##\s+700\s+3\s.*allocate\(\);", listing, re.M), listing
    assert not re.search(r"\b25\s+1\s.*malloc\(25\)", listing)


def test_attach_pause_resume_and_detach_at_a_terminal(any_user_workspace, build_program):
    target = any_user_workspace.start_program(build_program("phases.c"))
    assert target.stdout.readline() == "ready\n"

    def run_step(step_name):
        print(step_name, file=target.stdin, flush=True)
        assert target.stdout.readline() == step_name + "\n"

    shell = any_user_workspace.start_shell()
    assert "keeps running" in shell.run_command(f"attach {target.pid}")
    shell.run_command("collector heaptrace on")
    assert "test.1.er" in shell.run_command("collector enable")
    run_step("before")
    shell.run_command("collector pause")
    run_step("during")
    shell.run_command("collector resume")
    shell.run_command("collector sample record late")
    run_step("after")
    shell.run_command("collector disable")
    assert "allocate_and_verify" in shell.run_command("functions")
    assert "detached" in shell.run_command("detach")
    assert get_tracer_pid(target.pid) == 0
    shell.send_keys("quit\r")
    assert shell.wait_for_exit() == 0
    assert target.communicate() == ("ok\n", "") and target.returncode == 0

    def get_bytes_by_step(*arguments):
        bytes_by_function = sum_bytes_by_function(
            any_user_workspace.get_report(*arguments, experiment="test.1.er"))
        bytes_by_function.pop("allocate_and_verify", None)
        return bytes_by_function

    assert get_bytes_by_step("-allocs") == {"allocate_before_pause": 4 * 10 * 100,
                                            "allocate_after_resume": 4 * 10 * 300}
    assert get_bytes_by_step("-inuse") == {"allocate_before_pause": 4 * 4 * 100,
                                           "allocate_after_resume": 4 * 10 * 300}
    assert get_bytes_by_step("-sample_select", "late", "-allocs") == {
        "allocate_after_resume": 4 * 10 * 300}


def test_cpu_time_matches_the_kernel_total_and_the_expected_fractions(workspace, build_program):
    # `period_us` is not synchronized with the scheduler tick, at which threads are preempted.
    period_us = 1013
    kernel_seconds = float(workspace.run_collect("-p", f"{period_us}u",
                                                 build_program("cpu_split.c"), period_us).stdout)
    rows = workspace.get_functions("i.totalcpu")
    total_seconds = rows["<Total>"]["i.totalcpu"]
    assert total_seconds == pytest.approx(kernel_seconds, rel=0.05)
    cpu_fractions = [rows[name]["i.totalcpu"] / total_seconds
                     for name in ("spin_60_percent", "spin_30_percent", "spin_10_percent")]
    assert cpu_fractions == pytest.approx([0.6, 0.3, 0.1], abs=0.03)


@pytest.mark.parametrize("source, flags", [
    ("selfcheck/alloc_api.c", ["-O2"]),
    ("selfcheck/cxx_new.cpp", ["-O2"]),
    ("stages.c", ["-static"]),
    ("recorder/random_stacks.c", ["-O2"]),
    ("recorder/random_stacks.c", ["-O0"]),
])
def test_jump_and_trap_breakpoints_record_the_same_stacks(workspace, build_program, source, flags):
    def record_allocations(breakpoint_kind):
        workspace.run_collect("-H", "on", "-p", "off", "--breakpoints", breakpoint_kind,
                              build_program(source, *flags))
        return sorted((repr(row["stack"]), row["blocks"], row["bytes"])
                      for row in workspace.get_report("-allocs")["rows"])

    jump_allocations = record_allocations("jump")
    assert len(jump_allocations) >= 3
    assert jump_allocations == record_allocations("trap")
