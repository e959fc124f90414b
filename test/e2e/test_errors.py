"""Each error prints one line, exits with the documented status, and overwrites nothing."""

import os
import re
from pathlib import Path

import pytest
from harness import get_tracer_pid, wait_until


def run_expecting_error(workspace, *arguments, expected_status):
    result = workspace.run_perfdbg(*arguments, expected_status=expected_status)
    assert result.stdout == ""
    assert re.fullmatch(r"perfdbg: [^\n]+\n", result.stderr), result.stderr
    return result.stderr


def read_directory_tree(directory):
    return {path: path.is_file() and path.read_bytes() for path in directory.rglob("*")}


def test_missing_program_is_rejected(workspace):
    assert "no-such-program" in run_expecting_error(
        workspace, "collect", "no-such-program", expected_status=127)
    assert "no-such-program" in run_expecting_error(workspace, "no-such-program", expected_status=1)
    assert not read_directory_tree(workspace.directory)


def test_non_executable_program_is_rejected(workspace):
    (workspace.directory / "notes").write_text("text")
    assert "notes" in run_expecting_error(workspace, "collect", "./notes", expected_status=126)
    assert "./" in run_expecting_error(workspace, "collect", "notes", expected_status=127)
    assert "not an executable" in run_expecting_error(workspace, "./notes", expected_status=1)
    assert not list(workspace.directory.glob("*.er"))


def test_nonexistent_pid_is_rejected(workspace):
    unused_pid = Path("/proc/sys/kernel/pid_max").read_text().strip()
    assert unused_pid in run_expecting_error(workspace, "collect", "-P", unused_pid,
                                             expected_status=125)
    assert unused_pid in run_expecting_error(workspace, "-p", unused_pid, expected_status=1)
    assert not read_directory_tree(workspace.directory)


def test_already_traced_process_is_rejected(workspace):
    target = workspace.start_program("cat")
    workspace.start_perfdbg("collect", "-P", target.pid)
    recorder_pid = wait_until(lambda: get_tracer_pid(target.pid), "the target is traced")
    error_line = run_expecting_error(workspace, "collect", "-o", "second.er", "-P", target.pid,
                                     expected_status=125)
    assert "traced" in error_line and str(recorder_pid) in error_line
    assert not (workspace.directory / "second.er").exists()


@pytest.mark.skipif(os.geteuid() != 0, reason="needs two users")
def test_process_of_another_user_is_rejected(workspace, unprivileged_workspace):
    target = workspace.start_program("cat")
    assert "user" in run_expecting_error(unprivileged_workspace, "collect", "-P", target.pid,
                                         expected_status=125)
    assert not read_directory_tree(unprivileged_workspace.directory)


@pytest.mark.parametrize("arguments, expected_status, expected_text", [
    ("-o run.er touch ran", 125, "already exists"),
    ("-O run.er no-such-program", 127, "no-such-program"),
    ("-O run.er -g missing/all.erg touch ran", 125, "all.erg"),
    ("-O run.er -p 0 touch ran", 125, "-p"),
])
def test_failed_collect_preserves_an_existing_experiment(workspace, arguments, expected_status,
                                                         expected_text):
    workspace.run_collect("true")
    original_tree = read_directory_tree(workspace.directory)
    assert expected_text in run_expecting_error(workspace, "collect", *arguments.split(),
                                                expected_status=expected_status)
    assert read_directory_tree(workspace.directory) == original_tree


@pytest.mark.parametrize("has_experiment", [False, True])
def test_directory_with_other_files_is_not_replaced(workspace, has_experiment):
    if has_experiment:
        workspace.run_collect("true")
    (workspace.directory / "run.er").mkdir(exist_ok=True)
    (workspace.directory / "run.er" / "user_file.txt").write_text("user data")
    original_tree = read_directory_tree(workspace.directory)
    assert "run.er:" in run_expecting_error(workspace, "collect", "-O", "run.er", "touch", "ran",
                                            expected_status=125)
    assert read_directory_tree(workspace.directory) == original_tree


@pytest.mark.parametrize("flags, expected_text", [
    ("-H maybe", "neither on nor off"),
    ("-p fast", "'fast' is not a time"),
    ("-p 1u", "between"),
    ("-p 1e999", "not a time"),
    ("-t 5-2", "does not end after"),
    ("-t -1", "not a time"),
    ("-t 1,5", "not a time"),
    ("-S 0", "shorter"),
    ("-L 0", "not a size"),
    ("-l KILL", "SIGKILL"),
    ("-y BOGUS,r", "not a signal"),
    ("-l USR1 -y USR1", "same signal"),
    ("-o results", "does not end in .er"),
    ("-o %z.er", "%p"),
    ("-o %q{UNSET}.er", "UNSET"),
    ("-d missing", "missing"),
    ("-g group.txt", ".erg"),
    ("--allocator get", "pair"),
    ("--allocator get@7:put", "from 1 to 6"),
    ("--breakpoints soft", "auto|jump|trap"),
    ("--tree", "needs -P"),
    ("-P 12x", "not a process id"),
    ("-P 12", "not both"),
    ("--suppressions x", "--fail-on-leak"),
    ("--fail-on-leak --suppressions missing.supp", "missing.supp"),
    ("--fail-on-leak -H off", "needs heap tracing"),
    ("--frobnicate", "unknown flag"),
    ("-C " + "x" * 5000, "longer than"),
], ids=lambda value: value[:30])
def test_invalid_collect_flag_is_rejected(workspace, flags, expected_text):
    assert expected_text in run_expecting_error(workspace, "collect", *flags.split(), "touch",
                                                "ran", expected_status=125)
    assert not read_directory_tree(workspace.directory)


@pytest.mark.parametrize("command, expected_text", [
    ("frobnicate", "unknown command 'frobnicate'"),
    ("st", "ambiguous"),
    ("bt", "try `where`"),
    ("run", "no program"),
    ("cont", "no process"),
    ("detach now", "takes no arguments"),
    ("attach", "usage: attach"),
    ("attach me", "not a process id"),
    ("wait soon", "not a time"),
    ("functions", "experiment"),
    ("collector", "help collector"),
    ("collector frobnicate", "unknown collector command"),
    ("collector heaptrace", "needs a value"),
    ("collector heaptrace perhaps", "neither on nor off"),
    ("collector store", "directory"),
    ("collector sample record", "no experiment"),
    ("stop near main", "usage: stop"),
    ("stop at mem.c", "FILE:LINE"),
    ("stop at mem.c:0", "not a line"),
    ("when in main echo", "usage: when"),
    ("when in main { echo", "not closed"),
    ("when in main { frobnicate }", "unknown command"),
    ("when in main { cont }", "is not allowed in"),
    ("delete 3", "no breakpoint"),
    ("echo 'open", "not closed"),
    ("script missing.txt", "missing.txt"),
    ("script .", "cannot read"),
    ("debug true; run <missing.txt", "missing.txt"),
    ("debug true; run >", "needs a file"),
    ("debug true; run | less", "quote"),
    ("help frobnicate", "unknown command"),
    ("\x1b[2Jclear", r"\x1b[2Jclear"),
])
def test_invalid_command_aborts_a_batch(workspace, command, expected_text):
    assert expected_text in run_expecting_error(workspace, "-c", command, "-c", "echo reached",
                                                expected_status=1)


@pytest.mark.parametrize("arguments, expected_status, expected_text", [
    ("print -frobnicate run.er", 2, "unknown report command '-frobnicate'"),
    ("print -limit", 2, "needs"),
    ("print -csingle run.er", 2, "needs"),
    ("print -functions missing.er", 1, "missing.er"),
    ("print -functions", 1, "experiment"),
    ("missing.er", 1, "missing.er"),
    ("-H on true", 2, "collect"),
    ("-c", 2, "needs a value"),
    ("1234", 1, "-p PID"),
    ("--port 80", 2, "unknown flag"),
    ("collect -H", 125, "needs a value"),
    ("collect -H on", 125, "nothing to record"),
])
def test_invalid_command_line_is_rejected(workspace, arguments, expected_status, expected_text):
    assert expected_text in run_expecting_error(workspace, *arguments.split(),
                                                expected_status=expected_status)
