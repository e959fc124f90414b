"""`perfdbg collect` as a wrapper: the target's inherited state, exit status and experiment path."""

import os
import shlex
import signal

import pytest
from harness import ROOT, get_tracer_pid, read_proc_status, wait_until

MEM_SOURCE = ROOT / "examples" / "mem.c"


def list_experiments(workspace):
    return sorted(str(path.relative_to(workspace.directory))
                  for path in workspace.directory.rglob("*.er"))


@pytest.mark.parametrize("script, expected_status",
                         [("exit 0", 0), ("exit 42", 42), ("kill -SEGV $$", 139)])
def test_exits_with_the_targets_status(any_user_workspace, script, expected_status):
    any_user_workspace.run_collect("-H", "on", "sh", "-c", script, expected_status=expected_status)
    assert any_user_workspace.get_functions("i.alloc")["<Total>"]["i.alloc"] > 0


def test_target_inherits_standard_streams(workspace):
    assert workspace.run_collect("tr", "a-z", "A-Z", input="quiet\n").stdout == "QUIET\n"


@pytest.mark.parametrize("probe_command", [
    "env",
    "ls /proc/self/fd",
    "grep -E ^Sig(Blk|Ign) /proc/self/status",
    "cat /proc/self/limits",
])
def test_target_inherits_the_same_state_as_without_perfdbg(workspace, probe_command):
    wrapper_command = ["prlimit", "--nofile=200:", "env", "--ignore-signal=HUP,CHLD",
                       "--block-signal=USR1", "DEBUGINFOD_URLS=file:///nowhere"]
    baseline_result = workspace.run_program(*wrapper_command, *probe_command.split())
    traced_result = workspace.run_program(*wrapper_command, workspace.executable, "collect", "-H",
                                          "on", *probe_command.split())
    assert traced_result.stdout == baseline_result.stdout


def test_closed_stdin_stays_closed(workspace):
    workspace.run_program("sh", "-c", '"$0" collect test ! -e /proc/self/fd/0 <&-',
                          workspace.executable)


def test_default_name_increments_the_highest_number(workspace):
    workspace.run_perfdbg("collect", "true")
    (workspace.directory / "test.7.er").mkdir()
    workspace.run_perfdbg("collect", "true")
    assert list_experiments(workspace) == ["test.1.er", "test.7.er", "test.8.er"]


def test_name_directory_and_comment_flags_are_applied(workspace):
    (workspace.directory / "out").mkdir()
    pid = workspace.run_perfdbg("collect", "-d", "out", "-o", "%q{JOB}.%p.er", "-C", "café run",
                                "sh", "-c", "echo $$", env={"JOB": "nightly"}).stdout.strip()
    assert list_experiments(workspace) == [f"out/nightly.{pid}.er"]
    assert "café run" in workspace.get_report_text("-header", experiment=f"out/nightly.{pid}.er")
    assert (workspace.directory / f"out/nightly.{pid}.er").stat().st_mode & 0o077 == 0


def test_replacing_leaves_only_the_new_experiment(workspace, build_program):
    workspace.run_collect("-Hon", build_program(MEM_SOURCE, "-O0"))
    workspace.run_collect("-Hon", "--breakpoints=jump", "--", build_program("stages.c"))
    assert [path.name for path in workspace.directory.iterdir()] == ["run.er"]
    function_rows = workspace.get_functions("i.alloc")
    assert "compute_result" in function_rows and "allocate" not in function_rows


def test_launched_target_continues_after_the_duration(workspace):
    collect_process = workspace.start_perfdbg("collect", "-t", "0.05", "sh", "-c",
                                              "echo $$; read line; exit 9")
    pid = int(collect_process.stdout.readline())
    wait_until(lambda: not get_tracer_pid(pid), "the target is detached")
    assert collect_process.poll() is None
    collect_process.communicate("go\n")
    assert collect_process.returncode == 9


def test_attached_process_is_detached_after_the_duration(any_user_workspace):
    target = any_user_workspace.start_program("cat")
    any_user_workspace.run_collect("-t", "0.1", "-P", target.pid)
    assert get_tracer_pid(target.pid) == 0
    assert target.communicate("alive\n")[0] == "alive\n"
    assert any_user_workspace.get_report("-samples")["rows"]


def test_exits_with_the_status_of_an_attached_process(workspace):
    target = workspace.start_program("sh", "-c", "read line; exit 5")
    collect_process = workspace.start_recording("-P", target.pid)
    target.communicate("go\n")
    assert collect_process.wait() == 5


def test_sighup_to_the_recorder_closes_the_experiment_cleanly(workspace):
    target = workspace.start_program("cat")
    collect_process = workspace.start_recording("-P", target.pid)
    os.kill(get_tracer_pid(target.pid), signal.SIGHUP)
    assert "terminated unexpectedly" not in collect_process.communicate()[1]
    assert collect_process.returncode == 0
    assert workspace.run_perfdbg("print", "-header", "run.er").stderr == ""
    assert target.communicate("alive\n")[0] == "alive\n"


def test_waits_for_descendants_until_interrupted(workspace):
    collect_process = workspace.start_perfdbg("collect", "sh", "-c",
                                              "exec 3<&0; cat <&3 & echo $$ $!; exit 3")
    program_pid, descendant_pid = map(int, collect_process.stdout.readline().split())
    assert any("descendant" in line for line in collect_process.stderr)
    wait_until(lambda: read_proc_status(program_pid, "State") is None,
               "collect has reaped the program")
    os.kill(collect_process.pid, signal.SIGINT)
    assert collect_process.wait() == 3
    assert get_tracer_pid(descendant_pid) == 0
    assert collect_process.communicate("alive\n")[0] == "alive\n"


def test_fail_on_leak_exits_with_23_on_a_leak(workspace, build_program):
    result = workspace.run_collect("--fail-on-leak", build_program(MEM_SOURCE, "-O0"),
                                   expected_status=23)
    assert result.stdout == "allocated 4 blocks\n"
    assert "400" in result.stderr and "mem.c" in result.stderr


def test_fail_on_leak_returns_the_status_of_a_leak_free_program(workspace, build_program):
    workspace.run_collect("--fail-on-leak", build_program("stages.c"))
    workspace.run_collect("--fail-on-leak", "false", expected_status=1)


@pytest.mark.parametrize("pattern, expected_status",
                         [("alloc*te", 0), ("mem.c", 0), ("unmatched", 23)])
@pytest.mark.parametrize("line_ending", ["\r\n", "\r"])
def test_fail_on_leak_applies_suppressions(workspace, build_program, pattern, expected_status,
                                           line_ending):
    (workspace.directory / "known.supp").write_text(
        f"# known{line_ending}leak:{pattern}{line_ending}")
    workspace.run_collect("--fail-on-leak", "--suppressions", "known.supp",
                          build_program(MEM_SOURCE, "-O0"), expected_status=expected_status)


@pytest.mark.parametrize("is_attached", [True, False])
def test_fail_on_leak_scans_when_the_duration_ends(workspace, is_attached):
    target_arguments = ["-P", workspace.start_program("cat").pid] if is_attached else ["sleep", "1"]
    workspace.run_collect("--fail-on-leak", "-t", "0.1", *target_arguments)
    assert workspace.get_functions("i.leak")["<Total>"]["i.leak"] == 0


def test_fail_on_leak_fails_if_the_scan_did_not_run(workspace):
    collect_process = workspace.start_perfdbg("collect", "--fail-on-leak", "sh", "-c",
                                              "echo $$; read line")
    os.kill(get_tracer_pid(int(collect_process.stdout.readline())), signal.SIGKILL)
    assert "--fail-on-leak" in collect_process.communicate("go\n")[1]
    assert collect_process.returncode == 125


def test_help_and_version_are_printed(workspace):
    assert workspace.run_perfdbg("--version").stdout.startswith("perfdbg 0.")
    assert "perfdbg collect" in workspace.run_perfdbg("--help").stdout
    assert "--heap-sample" in workspace.run_perfdbg("collect").stdout
    assert "--heap-sample" in workspace.run_perfdbg("collect", "-H", "on", "--help").stdout
    assert "Usage: ls" in workspace.run_perfdbg("collect", "ls", "--help").stdout
    assert "-functions" in workspace.run_perfdbg("print", "run.er", "--help").stdout


def test_print_runs_its_commands_from_left_to_right(workspace, build_program):
    workspace.run_collect("-H", "on", build_program("stages.c"))
    one_row_output, two_rows_output = (workspace.get_report_text("-limit", row_limit, "-func")
                                       for row_limit in "12")
    assert one_row_output != two_rows_output
    combined_output = workspace.get_report_text("-limit", "1", "-functions", "-limit", "2",
                                                "-functions")
    assert combined_output == one_row_output + "\n" + two_rows_output
    assert workspace.get_report_text() == workspace.get_report_text("-summary")


@pytest.mark.parametrize("command, expected_status, expected_hint", [
    ("collect -p 1234", 125, "-p sets the clock sampling interval"),
    ("collect -p 123456", 125, "a process needs -P"),
    ("collect script.py", 127, "a script with its interpreter"),
    ("collect ./script.py", 126, "prefix it with its interpreter"),
    ("collect 'ls -l'", 127, "outside the quotes"),
    ("collect LEVEL=1 ls", 127, "set environment variables"),
    ("print -leaks", 1, "-leaks needs an experiment"),
    ("print leaks run.er", 2, "write -leaks"),
    ("print -blame by class run.er", 2, "needs quotes"),
    ("print -html run.er", 2, "-html needs FILE before the experiment"),
    ("print -export folded run.er", 2, "FILE before the experiment"),
    ("print -functions -limit 3 run.er", 0, "-limit has no effect: it applies only to later"),
    ("-c next", 1, "does not support stepping"),
    ("-c -functions run.er", 1, "a command has no prefix"),
])
def test_usage_error_includes_a_hint(workspace, command, expected_status, expected_hint):
    workspace.run_collect("-A", "off", "true")
    (workspace.directory / "script.py").touch()
    assert expected_hint in workspace.run_perfdbg(*shlex.split(command),
                                                  expected_status=expected_status).stderr


def test_print_loads_an_experiment_with_open_exp(workspace):
    workspace.run_collect("true")
    result = workspace.run_perfdbg("print", "-limit", "1", "-open_exp", "run.er", "-functions")
    assert "<Total>" in result.stdout and result.stderr == ""
