"""Signals to perfdbg's processes, job control, and abnormal termination of a recording."""

import os
import signal
from contextlib import suppress

import pytest
from harness import (PROMPT, get_tracer_pid, has_exited, read_proc_status, read_tick_count,
                     wait_for_progress, wait_until)


def start_signal_logger(workspace, build_program, *flags):
    collect_process = workspace.start_perfdbg("collect", "-H", "on", *flags,
                                              build_program("signal_log.c"))
    return collect_process, int(collect_process.stdout.readline().split()[1])


def is_stopped(pid):
    return read_proc_status(pid, "State")[0] in "Tt"


@pytest.mark.parametrize("send_signal", [os.kill, os.killpg], ids=["to collect", "to the group"])
def test_launched_target_receives_each_signal_once(any_user_workspace, build_program, send_signal):
    collect_process, _ = start_signal_logger(any_user_workspace, build_program)
    for signal_name in ["INT", "HUP", "QUIT", "USR1", "USR2", "TERM"]:
        send_signal(collect_process.pid, signal.Signals["SIG" + signal_name])
        assert collect_process.stdout.readline() == signal_name + "\n"
    assert collect_process.communicate()[0] == ""
    assert collect_process.returncode == 7


def test_collect_stops_and_continues_with_its_target(workspace, build_program):
    collect_process, pid = start_signal_logger(workspace, build_program)
    for continued_pid in (collect_process.pid, pid):
        os.kill(pid, signal.SIGSTOP)
        assert os.WIFSTOPPED(os.waitpid(collect_process.pid, os.WUNTRACED)[1])
        os.kill(continued_pid, signal.SIGCONT)
        os.kill(collect_process.pid, signal.SIGUSR1)
        assert collect_process.stdout.readline() == "USR1\n"
    collect_process.terminate()
    assert collect_process.wait() == 7


def start_bash(workspace):
    terminal = workspace.spawn_on_terminal("bash", "--norc", env={"PS1": "bash> ", "TERM": "dumb"})
    terminal.expect_text("bash> ")
    return terminal


def test_job_control_works_under_bash(workspace, build_program):
    terminal = start_bash(workspace)
    terminal.send_keys(f"{workspace.executable} collect {build_program('signal_log.c')}\r")
    pid = int(terminal.expect_pattern(r"ready (\d+)\s")[1])
    terminal.send_keys("\x1a")
    terminal.expect_text("Stopped")
    assert is_stopped(pid)
    terminal.send_keys("fg; echo status=$?\r")
    wait_until(lambda: not is_stopped(pid), "the target continues")
    terminal.send_keys("\x03")
    terminal.expect_text("INT\r\n")
    os.kill(pid, signal.SIGTERM)
    assert "INT" not in terminal.expect_text("status=7")


@pytest.mark.parametrize("recipient", ["collect", "recorder"])
def test_launched_target_keeps_running_after_sigkill_of_perfdbg(workspace, build_program,
                                                                recipient):
    collect_process, pid = start_signal_logger(workspace, build_program)
    os.kill(collect_process.pid if recipient == "collect" else get_tracer_pid(pid), signal.SIGKILL)
    wait_until(lambda: not get_tracer_pid(pid), "the target is detached")
    os.kill(pid, signal.SIGTERM)
    assert collect_process.communicate()[0] == "TERM\n"
    assert collect_process.returncode == (-signal.SIGKILL if recipient == "collect" else 7)


@pytest.mark.parametrize("recipients", ["collect", "recorder", "collect recorder"])
@pytest.mark.parametrize("signal_name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"])
def test_attached_target_can_be_reattached_after_signals_to_perfdbg(
        any_user_workspace, build_program, signal_name, recipients):
    target = any_user_workspace.start_program(build_program("ticker.c"))
    collect_process = any_user_workspace.start_recording("-H", "on", "-P", target.pid,
                                                         experiment="first.er")
    wait_for_progress(any_user_workspace)
    pids = {"collect": collect_process.pid, "recorder": get_tracer_pid(target.pid)}
    for recipient in recipients.split():
        with suppress(ProcessLookupError):  # the first signal may have terminated both
            os.kill(pids[recipient], signal.Signals[signal_name])
    if recipients == "recorder":
        # The recorder may handle `signal_name` and keep running.
        collect_process.terminate()
    exit_status = collect_process.wait()
    if signal_name != "SIGKILL":
        assert exit_status == 0
        rows = any_user_workspace.get_functions("i.alloc", experiment="first.er")
        assert rows["allocate_batch"]["i.alloc"] >= 900_000
    wait_until(lambda: has_exited(pids["recorder"]), "the recorder exits")
    wait_for_progress(any_user_workspace)

    second_collect_process = any_user_workspace.start_recording("-H", "on", "-P", target.pid)
    wait_for_progress(any_user_workspace)
    second_collect_process.terminate()
    assert second_collect_process.wait() == 0
    assert any_user_workspace.get_functions("i.alloc")["allocate_batch"]["i.alloc"] >= 900_000
    assert target.poll() is None


def test_shell_hangup_detaches_an_attached_process(workspace, build_program):
    target = workspace.start_program(build_program("ticker.c"))
    shell = workspace.start_shell("-p", target.pid)
    shell.run_command("collector heaptrace on; collector enable")
    wait_for_progress(workspace)
    shell.child.close(force=False)
    wait_until(lambda: not get_tracer_pid(target.pid), "the target is detached")
    wait_for_progress(workspace)
    assert "allocate_batch" in workspace.get_functions("i.alloc", experiment="test.1.er")


def test_ctrl_z_at_the_prompt_does_not_stall_the_target(workspace, build_program):
    target = workspace.start_program(build_program("ticker.c"))
    terminal = start_bash(workspace)
    terminal.send_keys(f"{workspace.executable} -p {target.pid}\r")
    terminal.expect_text(PROMPT)
    terminal.run_command("collector heaptrace on; collector enable")
    terminal.send_keys("\x1a")
    terminal.expect_text("Stopped")
    wait_for_progress(workspace)
    terminal.send_keys("fg\r")
    terminal.expect_text(PROMPT)
    assert "recording" in terminal.run_command("collector status")
    terminal.send_keys("quit\r")
    terminal.expect_text("bash> ")


def test_pager_does_not_stall_the_target(workspace, build_program):
    target = workspace.start_program(build_program("ticker.c"))
    shell = workspace.start_shell("-p", target.pid, row_count=10)
    shell.run_command("collector heaptrace on; collector enable")
    shell.send_keys("help\r")
    shell.expect_pattern(r"\r\n:")
    wait_for_progress(workspace)
    shell.send_keys("q")
    assert "quit" not in shell.expect_text(PROMPT)


def test_events_before_sigkill_of_the_target_are_recorded(workspace, build_program):
    collect_process = workspace.start_perfdbg("collect", "-H", "on", "-o", "run.er",
                                              build_program("ticker.c"))
    pid = int(collect_process.stderr.readline().split()[3])
    wait_for_progress(workspace)
    os.kill(pid, signal.SIGKILL)
    assert collect_process.wait() == 128 + signal.SIGKILL
    allocation_count = workspace.get_functions("i.alloc")["allocate_batch"]["i.alloc"]
    assert allocation_count // 100_000 - read_tick_count(workspace) in (0, 1)


def test_experiment_at_the_file_size_limit_is_closed_and_readable(any_user_workspace,
                                                                  build_program):
    target = any_user_workspace.start_program(build_program("ticker.c"))
    collect_process = any_user_workspace.start_recording("-H", "on", "-A", "off", "-S", "0.01",
                                                         "-P", target.pid)
    events_path = any_user_workspace.directory / "run.er" / "events"
    written_bytes = wait_until(lambda: events_path.stat().st_size, "the events file is not empty")
    # RLIMIT_FSIZE fails a write as a full disk does, and needs no privilege.
    any_user_workspace.run_program("prlimit", f"--fsize={written_bytes + 1000}", "--pid",
                                   get_tracer_pid(target.pid))
    assert "too large" in collect_process.communicate()[1]
    wait_for_progress(any_user_workspace)
    assert any_user_workspace.get_functions("i.alloc")["allocate_batch"]["i.alloc"] > 0


def test_experiment_on_a_full_disk_is_closed_and_readable(workspace, build_program):
    unshare_command = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    (workspace.directory / "disk").mkdir()
    if workspace.run_program(*unshare_command, "mount -t tmpfs none disk",
                             expected_status=None).returncode:
        pytest.skip("cannot mount a tmpfs")
    collect_process = workspace.start_program(
        *unshare_command, 'mount -t tmpfs -o size=64k none disk && "$@"; cp -r disk/run.er .', "-",
        workspace.executable, "collect", "-H", "on", "-A", "off", "-S", "0.01", "-o", "disk/run.er",
        build_program("ticker.c"))
    pid = int(collect_process.stderr.readline().split()[3])
    assert any("No space" in line for line in collect_process.stderr)
    wait_for_progress(workspace)
    os.kill(pid, signal.SIGTERM)
    assert collect_process.wait() == 0
    assert workspace.get_functions("i.alloc")["allocate_batch"]["i.alloc"] > 0
