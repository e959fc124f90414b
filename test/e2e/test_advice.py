"""Each kind of advice is reported at the line with the defect, and not for a clean program."""

import pytest
from harness import TARGETS_DIRECTORY
from test_mapfile import generate_scattered_program

DEFECTS_SOURCE = "reports/defects.c"


def get_findings(workspace, build_program, defect_name):
    workspace.run_collect("-H", "on", "-s", "on", "-p", "hi",
                          build_program(DEFECTS_SOURCE, "-fopenmp"), defect_name)
    return workspace.get_report("-advice")["rows"]


@pytest.mark.parametrize(
    "defect_name", ["leak", "growth", "short-lived", "realloc", "lock", "imbalance", "paging"])
def test_defect_is_found_at_its_line(workspace, build_program, defect_name):
    [finding] = get_findings(workspace, build_program, defect_name)
    assert finding["kind"] == defect_name
    assert finding["cost"] > 0 and finding["evidence"] and finding["remedy"]
    source_lines = (TARGETS_DIRECTORY / DEFECTS_SOURCE).read_text().splitlines()
    assert f"/* {defect_name} */" in source_lines[finding["line"] - 1]


@pytest.mark.parametrize("defect_name, line_marker",
                         [("syscalls", "/* paging */"), ("read", "/* paging in a system call */")])
def test_paging_is_attributed_to_the_faulting_line(workspace, build_program, defect_name,
                                                   line_marker):
    [finding] = get_findings(workspace, build_program, defect_name)
    source_lines = (TARGETS_DIRECTORY / DEFECTS_SOURCE).read_text().splitlines()
    assert finding["kind"] == "paging" and line_marker in source_lines[finding["line"] - 1]


def test_thread_oversubscription_is_reported(workspace, build_program):
    [finding] = get_findings(workspace, build_program, "threads")
    assert (finding["kind"], finding["function"]) == ("threads", "spin_for_ms")


def test_scattered_hot_code_is_reported(workspace):
    (workspace.directory / "many.c").write_text(generate_scattered_program())
    workspace.run_program("cc", "-O1", "many.c", "-o", "many")
    workspace.run_collect("-p", "hi", "./many")
    [finding] = workspace.get_report("-advice")["rows"]
    assert finding["kind"] == "layout" and "mapfile many" in finding["remedy"]


def test_clean_program_has_no_findings(workspace, build_program):
    assert get_findings(workspace, build_program, "clean") == []
