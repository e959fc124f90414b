"""CPython's thread, signal and process tests, which detect most side effects of tracing."""

from xml.etree import ElementTree

import pytest

FAST_SUITES = ["test_epoll", "test_queue", "test_os"]
SLOW_SUITES = ["test_threading", "test_signal", "test_subprocess"]


def run_suite(workspace, wrapper_command, suite_name):
    workspace.run_program(*wrapper_command, "python3", "-m", "test", "--junit-xml",
                          workspace.directory / "results.xml", suite_name, expected_status=None,
                          timeout=1200)
    results_path = workspace.directory / "results.xml"
    test_cases = ElementTree.parse(results_path).iter("testcase")
    results_path.unlink()
    return {test_case.get("name"): {child.tag for child in test_case} & {
        "failure", "error", "skipped"} for test_case in test_cases}


@pytest.mark.parametrize("suite_name", FAST_SUITES + [
    pytest.param(suite_name, marks=pytest.mark.long) for suite_name in SLOW_SUITES])
def test_results_are_the_same_as_without_perfdbg(unprivileged_workspace, suite_name):
    baseline_outcomes = run_suite(unprivileged_workspace, [], suite_name)
    assert sum(not outcomes for outcomes in baseline_outcomes.values()) >= 5
    wrapper_command = [unprivileged_workspace.executable, "collect", "-H", "on", "-p", "hi", "-o",
                       "run.er"]
    assert run_suite(unprivileged_workspace, wrapper_command, suite_name) == baseline_outcomes
    assert unprivileged_workspace.get_functions("i.alloc")["<Total>"]["i.alloc"] > 0
