"""Pausing, resuming and limiting a recording. Sizes are powers of 2, so a sum identifies blocks."""

import os
import signal

import pytest
from harness import ROOT, parse_json_reports, sum_bytes_by_function, wait_for_progress, wait_until

BREAKPOINT_KINDS = ["jump", "trap"]


@pytest.fixture
def actions_program(build_program):
    return build_program("actions.c")


def get_recorded_bytes(workspace, *settings):
    report = workspace.get_report(*settings, "-allocs")
    return sum_bytes_by_function(report).get("allocate_block", 0)


@pytest.mark.parametrize("breakpoint_kind", BREAKPOINT_KINDS)
def test_api_pauses_resumes_and_labels_samples(any_user_workspace, actions_program,
                                               breakpoint_kind):
    any_user_workspace.run_collect(
        "-H", "on", "--breakpoints", breakpoint_kind, actions_program,
        *"1 pause 2 thread 4 resume 8 @warm 16 thread 32 @hot 64 pause 128".split())
    assert get_recorded_bytes(any_user_workspace) == 1 + 8 + 16 + 32 + 64
    assert get_recorded_bytes(any_user_workspace, "-sample_select", "warm") == 16 + 32
    assert get_recorded_bytes(any_user_workspace, "-sample_select", "hot") == 64


@pytest.mark.parametrize("command", [
    "cc -std=gnu99 -O2 -s -Wl,--gc-sections", "cc -O2 -flto -static", "clang -O2 -fuse-ld=lld",
    "c++ -x c++ -O2", "gcc-12 -O2", "g++-12 -x c++ -O2", "clang-22 -O2"])
def test_api_works_with_each_compiler_and_link_mode(workspace, build_program, command):
    program = build_program("actions.c",
                            command=command + " -Wall -Wextra -Werror -I{root}/include "
                            "{src} -o {out}")
    action_list = "1 pause 2 resume 4 @label".split()
    assert workspace.run_program(program, *action_list).stdout == ""

    def record_total_bytes(*arguments):
        workspace.run_collect("-H", "on", program, *arguments)
        return workspace.get_functions("i.balloc")["<Total>"]["i.balloc"]

    library_bytes = record_total_bytes()
    assert record_total_bytes(*action_list) == library_bytes + 1 + 4
    assert "label" in [row["label"] for row in workspace.get_report("-samples")["rows"]]


def test_api_works_in_an_attached_process(any_user_workspace, actions_program):
    target = any_user_workspace.start_program(actions_program, *"1 read 2 pause 4 resume 8".split())
    target.stdout.readline()
    collect_process = any_user_workspace.start_recording("-H", "on", "-P", target.pid)
    target.communicate("\n")
    assert collect_process.wait() == 0
    assert get_recorded_bytes(any_user_workspace) == 2 + 8


def test_api_resumes_a_recording_that_started_paused(workspace, actions_program):
    workspace.run_collect("-H", "on", "-y", "USR1", actions_program, *"1 resume 2 pause 4".split())
    assert get_recorded_bytes(workspace) == 2


@pytest.mark.parametrize("breakpoint_kind", BREAKPOINT_KINDS)
@pytest.mark.parametrize("action_list, expected_bytes", [
    ("1 [ 2 ] 4 [ 8 ] 16", 2 + 8),
    ("1 [ 2 [ 4 ] 8 ] 16", 2 + 4 + 8),
    ("thread 1 [ thread 2 ] thread [ 4 ] 8", 2 + 4),
    ("1 fork 2 [ 4 ] 8", 4),
    ("[ 1 pause 2 ] resume 4 [ 8 ]", 1 + 8),
], ids=["twice", "recursive", "threads", "child", "paused"])
def test_during_records_while_a_thread_is_in_the_function(workspace, actions_program, action_list,
                                                          expected_bytes, breakpoint_kind):
    workspace.run_collect("-H", "on", "--breakpoints", breakpoint_kind, "--during", "run_section",
                          actions_program, *action_list.split())
    assert get_recorded_bytes(workspace) == expected_bytes


def test_during_reports_an_unknown_function(workspace, actions_program):
    assert "no_such" in workspace.run_collect("-H", "on", "--during", "no_such", actions_program,
                                              "1").stderr
    assert get_recorded_bytes(workspace) == 0


def test_when_handlers_run_for_other_threads(workspace, build_program):
    result = workspace.run_perfdbg(
        "-c", "collector heaptrace on; collector pause; collector enable; printmode json; "
        "when in run_section { collector resume }; when in wait_for_line { collector pause }; "
        "run; allocs", build_program("actions.c", "-O0"), *"1 thread [ 2 ] 4 thread read 8".split())
    assert sum_bytes_by_function(parse_json_reports(result.stdout)[0])["allocate_block"] == 2 + 4


@pytest.mark.parametrize("signal_spec, expected_bytes", [("USR1", 2 + 8), ("USR1,r", 1 + 4)])
def test_signal_pauses_and_resumes(any_user_workspace, actions_program, signal_spec,
                                   expected_bytes):
    any_user_workspace.run_collect("-H", "on", "-y", signal_spec, actions_program,
                                   *"1 USR1 2 USR1 4 USR1 8".split())
    assert get_recorded_bytes(any_user_workspace) == expected_bytes


def test_signal_records_a_sample_point(workspace, actions_program):
    workspace.run_collect("-H", "on", "-S", "off", "-l", "USR2", actions_program,
                          *"1 USR2 2 USR2 4".split())
    assert len(workspace.get_report("-samples")["rows"]) == 3
    assert [get_recorded_bytes(workspace, "-sample_select", sample_number)
            for sample_number in "123"] == [1, 2, 4]


def test_external_signal_pauses_and_resumes_an_attached_process(workspace, actions_program):
    target = workspace.start_program(actions_program, *"read 1 read 2 read 4".split())
    target.stdout.readline()
    collect_process = workspace.start_recording("-H", "on", "-y", "USR1", "-P", target.pid)
    for _ in range(3):
        os.kill(target.pid, signal.SIGUSR1)
        print(file=target.stdin, flush=True)
        target.stdout.readline()
    assert collect_process.wait() == 0
    assert get_recorded_bytes(workspace) == 1 + 4


def test_other_signals_are_delivered_to_the_target(workspace, actions_program):
    workspace.run_collect("-y", "USR1", actions_program, "USR2",
                          expected_status=128 + signal.SIGUSR2)


@pytest.mark.parametrize("follow_setting, expected_bytes", [("on", 1 + 2), ("off", 1)])
def test_descendants_are_followed_if_enabled(workspace, actions_program, follow_setting,
                                             expected_bytes):
    workspace.run_collect("-H", "on", "-F", follow_setting, actions_program, *"1 fork 2".split())
    assert get_recorded_bytes(workspace) == expected_bytes


def test_nothing_is_recorded_before_the_duration_starts(workspace, build_program):
    collect_process = workspace.start_recording("-H", "on", "-t", "0.3-100000",
                                                build_program("ticker.c"))
    print_arguments = "print", "-printmode", "json", "-allocs", "run.er"
    wait_until(lambda: '"allocate_batch"' in workspace.run_perfdbg(
        *print_arguments, expected_status=None).stdout, "the recording starts")
    wait_for_progress(workspace)
    collect_process.terminate()
    collect_process.wait()
    assert not workspace.get_report("-time_select", "0-0.28", "-allocs")["rows"]
    assert workspace.get_report("-time_select", "0.28-", "-allocs")["rows"]


def test_exit_before_the_duration_starts_is_reported(workspace):
    assert "ended before the start" in workspace.run_collect("-t", "1000-2000", "true").stderr
    assert "ended before the start" in workspace.run_perfdbg("print", "-summary", "run.er").stderr


def test_nothing_is_recorded_after_the_duration_ends(workspace, actions_program):
    collect_process = workspace.start_recording("-H", "on", "-t", "0.05", actions_program, "read",
                                                "1")
    assert "time" in collect_process.stderr.readline()
    collect_process.communicate("\n")
    assert collect_process.returncode == 0
    assert get_recorded_bytes(workspace) == 0


def test_limit_bounds_the_experiment_size(workspace, build_program):
    target = workspace.start_program(build_program("ticker.c"))
    result = workspace.run_collect("-H", "on", "-A", "off", "-S", "0.01", "-L", "20k", "-P",
                                   target.pid)
    assert "limit" in result.stderr
    experiment_bytes = sum(path.stat().st_size
                           for path in (workspace.directory / "run.er").rglob("*"))
    # The size is checked once a second, and can grow by up to 25 kB between checks.
    assert 20_000 <= experiment_bytes < 60_000
    wait_for_progress(workspace)
    assert workspace.get_functions("i.alloc")["allocate_batch"]["i.alloc"] > 0


@pytest.mark.parametrize("compiler", [
    "gcc-12 -x c -std=c89", "clang -x c -std=c89", "cc -x c -std=c23",
    "g++-12 -x c++ -std=c++98", "clang++ -x c++ -std=c++98", "c++ -x c++ -std=c++26"])
def test_header_is_valid_in_old_and_new_standards(workspace, compiler):
    result = workspace.run_program(
        *compiler.split(), "-pedantic", "-Wall", "-Wextra", "-fsyntax-only", "-I", ROOT / "include",
        "-", input="#include <perfdbg.h>\nvoid run(void) { perfdbg_pause(); }\n")
    assert result.stderr == ""
