"""`locks` shows a cycle of threads that wait for each other's mutexes."""

from pathlib import Path

import pytest
from harness import read_proc_status, wait_until

EXPECTED_CYCLE = {
    "lock_a_then_b": ("mutex_b", "lock_b_then_c"),
    "lock_b_then_c": ("mutex_c", "lock_c_then_a"),
    "lock_c_then_a": ("mutex_a", "lock_a_then_b"),
}


def start_blocked_process(workspace, build_program, *arguments):
    target = workspace.start_program(build_program("deadlock.c"), *arguments)
    assert target.stdout.readline() == "ready\n"
    tids = [task.name for task in Path(f"/proc/{target.pid}/task").iterdir()]
    wait_until(lambda: all(read_proc_status(tid, "State")[0] == "S" for tid in tids),
               "all threads are blocked")
    return target


def get_deadlock_cycle(workspace):
    """Map each function in the cycle to the mutex that it waits for and its owner's function."""
    edges = workspace.get_report("-locks").get("deadlocks", [])
    function_by_thread = {edge["thread"]: frame["function"] for edge in edges
                          for frame in edge["stack"] if frame["function"] in EXPECTED_CYCLE}
    assert len(function_by_thread) == len(edges)
    return {function_by_thread[edge["thread"]]: (edge["lock"], function_by_thread[edge["owner"]])
            for edge in edges}


@pytest.mark.parametrize("flags", [[], ["-s", "on"], ["-p", "off"]])
def test_deadlock_that_precedes_the_attach_is_reported(any_user_workspace, build_program, flags):
    target = start_blocked_process(any_user_workspace, build_program)
    any_user_workspace.run_collect(*flags, "-t", "0.3", "-P", target.pid)
    assert get_deadlock_cycle(any_user_workspace) == EXPECTED_CYCLE
    assert any_user_workspace.get_report("-advice")["rows"][0]["kind"] == "deadlock"
    target.communicate("")
    assert target.returncode == 0


@pytest.mark.parametrize("sync_setting", ["on", "off"])
def test_deadlock_is_reported_while_the_program_runs(workspace, build_program, sync_setting):
    collect_process = workspace.start_perfdbg("collect", "-s", sync_setting, "-o", "run.er",
                                              build_program("deadlock.c"))
    assert any("deadlocked" in line for line in collect_process.stderr)
    collect_process.communicate("")
    assert collect_process.returncode == 0
    assert get_deadlock_cycle(workspace) == EXPECTED_CYCLE


def test_wait_with_a_timeout_is_not_a_deadlock(workspace, build_program):
    target = start_blocked_process(workspace, build_program, "timed")
    workspace.run_collect("-t", "0.3", "-P", target.pid)
    assert get_deadlock_cycle(workspace) == {}
    assert len(workspace.get_report("-locks")["rows"]) == 3
