"""Repeated attach and detach while the target runs."""

from harness import get_round_count, wait_for_progress


def test_blocking_calls_are_unaffected_by_attach_and_detach(any_user_workspace, build_program):
    target = any_user_workspace.start_program(build_program("selfcheck/blocking_calls.c", "-O2"))
    experiments = []
    while target.poll() is None:
        experiment_name = f"run.{len(experiments)}.er"
        result = any_user_workspace.run_collect("-H", "on", "-p", "hi", "-A", "off", "-t", "0.02",
                                                "-P", target.pid, expected_status=None,
                                                experiment=experiment_name)
        if result.returncode == 0:
            experiments.append(experiment_name)
    output, stderr_text = target.communicate()
    assert output.splitlines()[-1:] == ["ok"], stderr_text
    profiled_experiments = [
        experiment_name for experiment_name in experiments
        if "main" in any_user_workspace.get_functions("i.total", experiment=experiment_name)]
    assert len(profiled_experiments) >= 2


def count_recordings_with_allocations(workspace, target, function_name, round_count,
                                      duration_seconds):
    """Attach `round_count` times, and count the recordings in which `function_name` allocated.

    A recording can end before the recorder has handled the stub's first request, so an empty one
    doubles `duration_seconds`, up to 1.
    """
    recording_count = 0
    for _ in range(round_count):
        workspace.run_collect("-H", "on", "-A", "off", "-t", duration_seconds, "-P", target.pid)
        if workspace.get_functions("e.alloc").get(function_name, {"e.alloc": 0})["e.alloc"] > 0:
            recording_count += 1
        else:
            duration_seconds = min(2 * duration_seconds, 1)
    return recording_count


def test_thread_in_the_stub_continues_after_a_detach(workspace, build_program):
    target = workspace.start_program(build_program("ticker.c"))
    round_count = get_round_count(40, 1000)
    recording_count = count_recordings_with_allocations(workspace, target, "allocate_batch",
                                                        round_count, 0.01)
    assert recording_count > round_count / 2
    assert target.poll() is None
    wait_for_progress(workspace)


def test_parent_of_a_vfork_child_can_be_attached(workspace, build_program):
    target = workspace.start_program(build_program("recorder/vfork_loop.c"))
    round_count = get_round_count(15, 200)
    recording_count = count_recordings_with_allocations(workspace, target, "main", round_count,
                                                        0.02)
    assert recording_count > round_count / 2
    assert target.communicate("\n")[0] == "ok\n"
