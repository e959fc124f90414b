"""Thread time by state, lock tracing, and the kernel's resource statistics."""

import json
import os

import pytest
from harness import index_by_name

STATES_SOURCE = "recorder/thread_states.c"


def skip_unless_on_disk(workspace):
    if workspace.run_program("stat", "-f", "-c", "%T", ".").stdout.strip() == "tmpfs":
        pytest.skip("the temporary directory is on tmpfs")


def test_thread_time_is_attributed_to_the_correct_state(any_user_workspace, build_program):
    measured_seconds = json.loads(
        any_user_workspace.run_collect("-p", "hi", build_program(STATES_SOURCE), "mixed").stdout)
    rows = any_user_workspace.get_functions("i.user:i.system:i.sleep:i.ulock")
    for function_name, state in [("spin_in_user_mode", "user"), ("sleep_repeatedly", "sleep"),
                                 ("wait_for_lock", "ulock"), ("spin_in_kernel", "system")]:
        assert rows[function_name][f"i.{state}"] == pytest.approx(measured_seconds[function_name],
                                                                  rel=0.1), function_name
    for thread in any_user_workspace.get_report("-threads")["rows"]:
        total_row = any_user_workspace.get_functions("i.total", "-thread_select",
                                                     thread["number"])["<Total>"]
        assert total_row["i.total"] == pytest.approx(thread["lifetime"], rel=0.02)


def test_four_threads_on_one_core_are_runnable_three_quarters_of_the_time(workspace, build_program):
    workspace.run_collect(build_program(STATES_SOURCE), "one-cpu")
    row = workspace.get_functions("i.total:i.wait:i.totalcpu:i.stop")["spin_in_user_mode"]
    assert row["i.totalcpu"] == pytest.approx(2, rel=0.05)
    # Other load on the machine can only increase the run queue time.
    assert row["i.wait"] >= 0.9 * 3 * row["i.totalcpu"]
    assert row["i.wait"] + row["i.totalcpu"] + row["i.stop"] == pytest.approx(
        row["i.total"], rel=0.05)


def test_cpu_time_is_not_attributed_to_a_preceding_sleep(workspace, build_program):
    workspace.run_collect("-p", "hi", build_program("recorder/bursts.c"))
    rows = workspace.get_functions("i.totalcpu")
    assert rows["run_burst"]["i.totalcpu"] > 0.6 * rows["main"]["i.totalcpu"]


def test_threads_shorter_than_a_tick_are_sampled(workspace, build_program):
    workspace.run_collect(build_program("recorder/short_threads.c"))
    # Clock ticks alone would sample 20% of the threads. The bound is only 30% of the CPU time,
    # since under load a thread can exit before the recorder samples it.
    assert workspace.get_functions("i.totalcpu")["run_short_task"]["i.totalcpu"] > 0.3 * 0.4


def test_minor_page_fault_time_is_system_time(workspace, build_program):
    def get_system_fraction(user_seconds, system_seconds):
        return system_seconds / (user_seconds + system_seconds)

    # System time is most often misattributed as user time, or the reverse, if the recorder and the
    # target run on the same CPU.
    workspace.run_program("taskset", "--cpu-list", min(os.sched_getaffinity(0)),
                          workspace.executable, "collect", "-O", "run.er", "-H", "on", "-p", "hi",
                          build_program("reports/defects.c", "-fopenmp"), "paging")
    statistics = workspace.get_report("-statistics")
    total_row = workspace.get_functions("e.user:e.system")["<Total>"]
    assert get_system_fraction(total_row["e.user"], total_row["e.system"]) == pytest.approx(
        get_system_fraction(statistics["user"], statistics["system"]), abs=0.1)


def test_disk_access_is_reported_as_io_wait_and_page_faults(workspace, build_program):
    skip_unless_on_disk(workspace)
    workspace.run_collect("-p", "hi", build_program(STATES_SOURCE), "disk")
    rows = workspace.get_functions("i.iowait:i.data:i.sleep:i.ulock:i.text")
    for function_name, state in [("write_synchronously", "i.iowait"), ("touch_pages", "i.data")]:
        blocked_seconds = sum(value
                              for key, value in rows[function_name].items() if key.startswith("i."))
        assert rows[function_name][state] > 0.8 * blocked_seconds > 0, rows[function_name]


@pytest.mark.parametrize("breakpoint_kind", ["jump", "trap"])
def test_longest_lock_holder_is_listed_first(any_user_workspace, build_program, breakpoint_kind):
    result = any_user_workspace.run_collect("-s", "on", "--breakpoints", breakpoint_kind,
                                            build_program("recorder/lock_contention.cpp"))
    locks = index_by_name(any_user_workspace.get_report("-locks"))
    contended_lock = locks["contended_lock"]
    assert contended_lock["sync"] == pytest.approx(float(result.stdout), rel=0.1)
    holders = [{frame["function"] for frame in holder["stack"]}
               for holder in contended_lock["holders"]]
    assert "hold_lock_30_ms" in holders[0] and "hold_lock_3_ms" in holders[1]
    holder_seconds = sum(holder["sync"] for holder in contended_lock["holders"])
    assert holder_seconds == pytest.approx(contended_lock["sync"], rel=0.1)
    for name in ("index_lock", "semaphore", "condition", "barrier"):
        assert locks[name]["syncn"] >= 1 and locks[name]["sync"] > 0.01, name
    assert any(lock["kind"] == "join" for lock in locks.values())


def test_untraced_lock_is_identified_by_its_futex(workspace, build_program):
    measured_seconds = json.loads(workspace.run_collect(build_program(STATES_SOURCE),
                                                        "mixed").stdout)
    lock = index_by_name(workspace.get_report("-locks"))["contended_lock"]
    assert lock["ulock"] == pytest.approx(measured_seconds["wait_for_lock"], rel=0.1)


def test_statistics_agree_with_getrusage(any_user_workspace, build_program):
    expected_statistics = json.loads(
        any_user_workspace.run_collect("-S", "off", build_program("recorder/rusage.c")).stdout)
    actual_statistics = any_user_workspace.get_report("-sample_select", "work", "-statistics")
    assert actual_statistics["user"] + actual_statistics["system"] == pytest.approx(
        expected_statistics.pop("cpu"), abs=0.015)
    for name in ("chars_out", "write_calls", "signals", "blocks_out"):
        assert actual_statistics[name] == expected_statistics.pop(name), name
    for name, value in expected_statistics.items():
        assert actual_statistics[name] == pytest.approx(value, rel=0.02, abs=5), name
    assert actual_statistics["resident"] > 3000 * 4096
    assert actual_statistics["working_set"] > 3000 * 4096
    assert actual_statistics["swaps"] is None and actual_statistics["trap"] is None
