"""The interactive shell on a pseudo-terminal."""

import os
import re
import signal
import termios

import pytest
from harness import PROMPT, get_round_count, has_exited, wait_until


def start_target(shell, line):
    """Send the `run` command in `line`, and return the target's pid."""
    shell.send_keys(line + "\r")
    return int(shell.expect_pattern(r"as process (\d+)\s")[1])


def wait_for_foreground(shell, pid):
    wait_until(lambda: os.tcgetpgrp(shell.child.child_fd) == pid,
               "the target is the foreground process group")


def test_shell_continues_after_errors_and_exits_on_ctrl_d(workspace):
    shell = workspace.start_shell()
    assert "unknown command" in shell.run_command("frobnicate")
    assert "neither on nor off" in shell.run_command("collector heaptrace perhaps")
    assert "alive" in shell.run_command("echo alive")
    shell.send_keys("\x04")
    assert shell.wait_for_exit() == 0


def test_ctrl_c_discards_the_line(workspace):
    shell = workspace.start_shell()
    shell.send_keys("half a line")
    shell.expect_text("half a line")
    shell.send_keys("\x03")
    shell.expect_text(PROMPT)
    assert shell.run_command("echo clean").strip() == "clean"


def test_history_persists_across_shells(workspace):
    shell = workspace.start_shell()
    shell.run_command("echo re''membered")
    shell.send_keys("\x04")
    shell.wait_for_exit()
    shell = workspace.start_shell()
    shell.send_keys("\x1b[A\r")
    shell.expect_text("remembered")


@pytest.mark.parametrize("prefix, expected_line", [
    ("colle", "collector "),
    ("echo a; deta", "echo a; detach "),
    ("collector hea", "collector heaptrace "),
    ("collector heaptrace of", "collector heaptrace off "),
    ("collector store dir", "collector store directory "),
    ("help callers", "help callers-callees "),
    ("printmode j", "printmode json "),
    ("stop in prep", "stop in prepare_input "),
    ("when in finish_round { collector pau", "when in finish_round { collector pause "),
    ("csingle compu", "csingle compute_result "),
    ("script my-c", "script my-commands "),
])
def test_tab_completes_commands_and_arguments(workspace, build_program, prefix, expected_line):
    (workspace.directory / "my-commands").touch()
    workspace.run_collect("-H", "on", build_program("stages.c"))
    shell = workspace.start_shell("run.er", build_program("stages.c"))
    shell.send_keys(prefix + "\t@")
    assert shell.expect_text("@") == expected_line


def test_when_block_spans_several_lines(workspace, build_program):
    shell = workspace.start_shell(build_program("stages.c"))
    for line in "when in compute_result {", "echo h''it":
        shell.send_keys(line + "\r")
        shell.expect_text("\n> ")
    shell.run_command("}")
    assert shell.run_command("run").count("hit") == 3


def test_target_runs_in_the_foreground_until_ctrl_c(any_user_workspace):
    shell = any_user_workspace.start_shell("sed", "-u", "s/ping/pong/")
    pid = start_target(shell, "run")
    wait_for_foreground(shell, pid)
    shell.send_keys("ping\r")
    shell.expect_text("pong")
    # A read that continues in the background consumes input, and its SIGTTIN can race with `cont`.
    for round_index in range(get_round_count(15, 100)):
        shell.send_keys("\x03")
        shell.expect_text("keeps running")
        shell.expect_text(PROMPT)
        shell.send_keys("cont\r")
        wait_for_foreground(shell, pid)
        shell.send_keys(f"ping {round_index}\r")
        shell.expect_text(f"pong {round_index}")
    shell.send_keys("\x04")
    shell.expect_text("exited with status 0")


def test_ctrl_z_stops_the_target_and_not_the_shell(workspace):
    shell = workspace.start_shell("sleep", "1000")
    pid = start_target(shell, "run")
    wait_for_foreground(shell, pid)
    shell.send_keys("\x1a")
    assert "stopped by SIGTSTP" in shell.expect_text(PROMPT)
    assert "stopped" in shell.run_command("threads")
    shell.run_command("cont &")
    wait_until(lambda: "stopped" not in shell.run_command("threads"),
               "the target resumes")
    shell.send_keys("quit\r")
    assert shell.wait_for_exit() == 0 and has_exited(pid)


def test_ctrl_c_interrupts_wait_and_leaves_an_attached_process_running(workspace):
    target = workspace.start_program("cat")
    shell = workspace.start_shell("-p", target.pid)
    shell.send_keys("echo wai''ting; wait\r")
    shell.expect_text("waiting")
    shell.send_keys("\x03")
    assert "keeps running" in shell.expect_text(PROMPT)
    print("alive", file=target.stdin, flush=True)
    assert target.stdout.readline() == "alive\n"


def test_event_is_printed_above_the_partial_input_line(workspace):
    shell = workspace.start_shell("sleep", "1000")
    pid = start_target(shell, "run &")
    shell.expect_text(PROMPT)
    shell.send_keys("echo hal")
    shell.expect_text("echo hal")
    os.kill(pid, signal.SIGTERM)
    shell.expect_text("terminated by SIGTERM")
    shell.expect_text(PROMPT + "echo hal")
    shell.send_keys("f\r")
    shell.expect_text("\nhalf\r\n")


def test_terminal_modes_are_restored(workspace):
    shell = workspace.start_shell("stty", "-echo", "-opost")
    shell.run_command("run")
    assert termios.tcgetattr(shell.child.child_fd)[1] & termios.OPOST
    assert "seen" in shell.run_command("echo seen")


def test_target_does_not_inherit_readline_variables(workspace):
    env_output = workspace.start_shell("env").run_command("run")
    assert "TERM=xterm" in env_output and not re.search("^(LINES|COLUMNS)=", env_output, re.M)


def test_only_long_output_is_paged(workspace):
    shell = workspace.start_shell(row_count=24, env={"PAGER": "sed s/^/paged:/"})
    assert "paged:" not in shell.run_command("help quit")
    assert "paged:  quit" in shell.run_command("help")


def test_output_is_printed_directly_if_the_pager_is_missing(workspace):
    assert "  quit" in workspace.start_shell(row_count=24,
                                             env={"PAGER": "no-such-pager"}).run_command("help")
