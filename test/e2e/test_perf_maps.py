"""Code that a runtime names in /tmp/perf-PID.map."""

from pathlib import Path

import pytest
from harness import TARGETS_DIRECTORY


def collect_and_remove_map(workspace, *command):
    """Record `command` and delete its perf map, so that reports depend only on the experiment."""
    workspace.run_collect("-p", "hi", *command)
    pid = workspace.get_report("-processes")["rows"][0]["pid"]
    Path(f"/tmp/perf-{pid}.map").unlink()


def get_callers(workspace, function_name):
    report = workspace.get_report("-metrics", "i.totalcpu", "-csingle", function_name)
    return [row["name"] for row in report["rows"] if row["role"] == "caller"]


def test_reused_address_has_the_name_that_was_current_at_each_sample(workspace, build_program):
    collect_and_remove_map(workspace, build_program("jit.c"))
    rows = workspace.get_functions("i.totalcpu")
    for name in "first", "second \033[31m":
        assert rows[name]["i.totalcpu"] / rows["main"]["i.totalcpu"] == pytest.approx(0.5, abs=0.1)
    assert get_callers(workspace, "first") == ["main"]
    assert "\033" not in workspace.get_report_text("-functions")


def test_map_written_at_exit_is_read(workspace, build_program):
    collect_and_remove_map(workspace, build_program("jit.c"), "late")
    assert get_callers(workspace, "consume_cpu_time") == ["late"]


@pytest.mark.parametrize("flags", [[], ["--interpreted-frames-native-stack"]])
def test_node_jit_frames_are_symbolized(workspace, flags):
    collect_and_remove_map(workspace, "node", "--perf-basic-prof", *flags,
                           TARGETS_DIRECTORY / "hot.js")
    assert list(workspace.get_functions("e.totalcpu"))[1] == "computeChecksum"
    rows = workspace.get_functions("i.totalcpu")
    for caller in "handleRequest", "serveRequests", "node::Start":
        assert rows[caller]["i.totalcpu"] > 0.9 * rows["computeChecksum"]["i.totalcpu"]
    assert "function computeChecksum" in workspace.get_report_text("-source", "computeChecksum")
