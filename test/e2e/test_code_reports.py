"""The function, line, source and disassembly reports, on recorded experiments."""

import os
import shutil
import time

import pytest
from harness import ROOT, TARGETS_DIRECTORY, index_by_name

TIMED_SOURCE = "reports/timed.c"


def record_source_copy(workspace, *flags):
    """Build and record a copy of timed.c, so that a test can modify or move the source."""
    (workspace.directory / "src").mkdir()
    shutil.copy(TARGETS_DIRECTORY / TIMED_SOURCE, workspace.directory / "src")
    workspace.run_program("cc", "-O2", "-g", *flags, "src/timed.c", "-o", "timed")
    workspace.run_collect("-p", "hi", "./timed")


def test_compare_sorts_the_slower_function_first(workspace, build_program):
    workspace.run_collect("-p", "hi", build_program("reports/regression.c"), experiment="old.er")
    workspace.run_collect("-p", "hi", build_program("reports/regression.c", "-DSLOWDOWN=2"))
    for report_flag in "-functions", "-lines":
        rows = workspace.get_report("-compare", "delta", report_flag, "old.er")["rows"]
        _, slower_row, *other_rows = rows
        assert (slower_row["name"], slower_row["change"]) == ("solve_problem", "more")
        assert slower_row["e.totalcpu#2.delta"] == pytest.approx(0.2, abs=0.05)
        assert [row["change"] for row in other_rows
                if row["name"] in ("parse_input", "print_result")] == ["unchanged"] * 2


def test_source_compares_builds_in_two_directories(workspace):
    for build_name in "old", "new":
        (workspace.directory / build_name).mkdir()
        shutil.copy(ROOT / "examples" / "mem.c", workspace.directory / build_name)
        workspace.run_program("cc", "-g", f"{build_name}/mem.c", "-o", f"{build_name}/mem")
        workspace.run_collect("-H", "on", f"{build_name}/mem", experiment=f"{build_name}.er")
    rows = workspace.get_report("-compare", "delta", "-metrics", "e.balloc", "-source", "main",
                                "old.er", experiment="new.er")["rows"]
    assert {row["change"] for row in rows if "malloc(" in row["text"]} == {"unchanged"}


def test_listings_mark_the_hot_line(workspace):
    record_source_copy(workspace, "-fsave-optimization-record")
    source_report = workspace.get_report("-source", "solve_problem")
    hot_rows = [row for row in source_report["rows"] if row["hot"]]
    assert any("the hot line" in row["text"] for row in hot_rows) and len(hot_rows) <= 2
    assert any(row["commentary"] for row in source_report["rows"])
    assert source_report["warnings"] == []

    disassembly_rows = workspace.get_report("-metrics", "i.totalcpu", "-disasm", "main")["rows"]
    cpu_time_by_callee = {row["target"]: row["i.totalcpu"]
                          for row in disassembly_rows if row["target"]}
    function_rows = workspace.get_functions("i.totalcpu")
    for function_name in "parse_input", "solve_problem", "print_result":
        assert cpu_time_by_callee[function_name] == function_rows[function_name]["i.totalcpu"]
    assert any(row["kind"] == "source" and "solve_problem();" in row["text"]
               for row in disassembly_rows)


def test_every_grouping_has_the_same_total(workspace):
    record_source_copy(workspace)
    for report_flag in "-functions", "-lines", "-pcs", "-files", "-objects":
        total_row, *rows = workspace.get_report("-metrics", "e.totalcpu", report_flag)["rows"]
        assert sum(row["e.totalcpu"] for row in rows) == pytest.approx(total_row["e.totalcpu"])
    assert index_by_name(workspace.get_report("-objects"))["timed"]["size"] > 0
    visible_rows = workspace.get_functions("i.totalcpu", "-object_hide", "libc")
    assert "<libc.so.6>" in visible_rows and "__libc_start_main" not in visible_rows


def test_moved_source_is_remapped_and_modified_source_is_reported(workspace):
    record_source_copy(workspace)
    (workspace.directory / "src").rename(workspace.directory / "moved")
    assert "pathmap" in workspace.get_report("-source", "main")["warnings"][0]
    assert "the hot line" in workspace.get_report_text("-addpath", "moved", "-source", "main")
    pathmap_arguments = "-pathmap", workspace.directory / "src", "moved", "-source", "timed.c"
    assert workspace.get_report(*pathmap_arguments)["warnings"] == []
    os.utime(workspace.directory / "moved" / "timed.c", (time.time(), time.time()))
    assert "has changed" in workspace.run_perfdbg("print", *pathmap_arguments, "run.er").stderr


def test_openmp_region_is_a_callee_of_its_fortran_subroutine(workspace, build_program):
    workspace.run_collect("-p", "hi", build_program("reports/regions.f90", "-fopenmp"))
    [region] = workspace.get_report("-functions")["regions"]
    assert region["name"] == "physics::relax_grid -- OpenMP region at line 7"
    assert region["threads"] == 2 and region["imbalance"] > 40
    caller_names = [row["name"] for row in workspace.get_report("-csingle", region["name"])["rows"]
                    if row["role"] == "caller"]
    assert caller_names == ["physics::relax_grid"]


@pytest.mark.parametrize("environment, is_colored", [({}, True), ({"NO_COLOR": "1"}, False)])
def test_terminal_output_is_colored_unless_no_color_is_set(workspace, build_program, environment,
                                                           is_colored):
    workspace.run_collect("-H", "on", build_program("reports/allocations.c"))
    terminal = workspace.spawn_on_terminal(workspace.executable, "print", "-functions", "run.er",
                                           env=environment)
    assert ("\033[1m" in terminal.expect_text("<Total>")) == is_colored
    assert terminal.wait_for_exit() == 0


def test_columns_fit_a_narrow_terminal(workspace, build_program):
    workspace.run_collect("-H", "on", build_program("reports/blame.cpp", "-O0"))
    script = '"$0" print -name long -summary -functions -allocs -types run.er'
    terminal = workspace.spawn_on_terminal("sh", "-c", script + "; echo finished",
                                           workspace.executable,
                                           env={"NO_COLOR": "1", "PAGER": "cat"}, column_count=80)
    assert max(map(len, terminal.expect_text("finished").splitlines())) == 80
