"""The heap reports, on recorded experiments."""

import re
import shutil

import pytest
from harness import ROOT, index_by_name, sum_bytes_by_function


def get_bytes_by_name(report):
    return {row["name"]: row["bytes"] for row in report["rows"]}


@pytest.mark.parametrize("optimization_flag", ["-O0", "-O2"])
def test_blame_attributes_exact_bytes_to_classes(workspace, build_program, optimization_flag):
    workspace.run_collect("-H", "on", build_program("reports/blame.cpp", optimization_flag))
    ignore_clause = "ignore std,__gnu_cxx,Logger"
    report = workspace.get_report("-blame", ignore_clause)
    inclusive_bytes = get_bytes_by_name(report)
    assert (inclusive_bytes["App"], inclusive_bytes["Storage"]) == (4000, 3000)
    assert not [name for name in inclusive_bytes if name.startswith(("std", "Logger"))]
    assert [row["name"] for row in index_by_name(report)["App"]["methods"]] == [
        "App::handle_request"]

    target_bytes = get_bytes_by_name(
        workspace.get_report("-blame", ignore_clause + " target App,Storage"))
    assert [target_bytes[name] for name in ("App", "Storage", "main")] == [1000, 3000, 1016]
    assert get_bytes_by_name(workspace.get_report("-blame", "type Row"))["model"] == 1000
    object_bytes = get_bytes_by_name(workspace.get_report("-blame", "by object"))
    assert object_bytes[str(build_program("reports/blame.cpp", optimization_flag))] >= 5016


def test_types_and_summary_name_user_types_and_functions(workspace, build_program):
    workspace.run_collect("-H", "on", build_program("reports/blame.cpp"))
    types_report = workspace.get_report("-types")
    assert (get_bytes_by_name(types_report)["Row"],
            get_bytes_by_name(types_report)["Shape"]) == (1000, 16)
    summary = workspace.get_report("-summary")
    assert sum(get_bytes_by_name(types_report).values()) == summary["balloc"]
    assert index_by_name({"rows": summary["alloc_lines"]})["Logger::log_message"]["balloc"] == 4000


def test_allocation_metrics_agree_with_gprofng(workspace, build_program):
    program = build_program("reports/allocations.c", "-O0", "-gdwarf-4")
    workspace.run_program("gprofng", "collect", "app", "-p", "off", "-H", "on", "-o", "gprofng.er",
                          program)
    listing = workspace.run_program("gprofng", "display", "text", "-metrics",
                                    "i.heapalloccnt:i.heapallocbytes", "-functions",
                                    "gprofng.er").stdout
    expected_metrics = {name: (int(count), int(size)) for count, size,
                        name in re.findall(r"^ *(\d+) +(\d+) +(\w+)$", listing, re.M)}
    workspace.run_collect("-H", "on", program)
    actual_rows = workspace.get_functions("i.heapalloccnt:i.heapallocbytes")
    for name in "main", "allocate_at_depth", "allocate_twice", "allocate_once":
        assert (actual_rows[name]["i.alloc"],
                actual_rows[name]["i.balloc"]) == expected_metrics[name], name


def test_summary_skips_allocator_wrappers(workspace, build_program):
    workspace.run_collect("-H", "on", build_program("reports/malloc_wrapper.c", "-O0"))
    leak_lines = workspace.get_report("-summary")["leak_lines"]
    assert [(row["name"], row["bleak"])
            for row in leak_lines] == [("leak_rows", 1000), ("leak_name", 7)]


def test_text_output_folds_standard_library_frames(workspace, build_program):
    workspace.run_collect("-H", "on", build_program("reports/vector_push.rs"))
    folded_output = workspace.get_report_text("-limit", "1", "-allocs")
    unfolded_output = workspace.get_report_text("-limit", "1", "-name", "long", "-allocs")
    assert re.search(
        r"runtime frames\n.*::push .*\n  vector_push::main at vector_push.rs:5\n", folded_output)
    assert "grow_amortized" in unfolded_output and "grow_amortized" not in folded_output
    omitted_count = sum(int(count) - 1
                        for count in re.findall(r"(\d+) runtime frames", folded_output))
    assert len(folded_output.splitlines()) + omitted_count == len(unfolded_output.splitlines())


def test_sums_are_exact_when_stacks_are_sharded_across_threads(workspace, build_program):
    workspace.run_collect("-H", "on",
                          build_program(ROOT / "bench" / "workloads" / "stacks.c", "-O2"), 8)
    total_count, branch_count = 100 * 4 ** 8, 100 * (4 ** 8 - 3 ** 8)
    rows = workspace.get_functions("ei.alloc")
    assert (rows["allocate_block"]["e.alloc"],
            rows["call_branch_0"]["i.alloc"]) == (total_count, branch_count)
    blamed_functions = index_by_name(workspace.get_report("-blame", "by function"))
    assert blamed_functions["call_branch_0"]["blocks"] == branch_count
    lifetimes = workspace.get_report("-limit", "1", "-heapstat")["lifetimes"]
    assert sum(row["blocks"] for row in lifetimes) == total_count


@pytest.fixture
def phases_workspace(workspace, build_program):
    workspace.run_collect("-H", "on", "-S", "off", build_program("reports/heap_phases.c"))
    return workspace


def test_growth_lists_blocks_allocated_after_a_sample_point_and_still_in_use(phases_workspace):
    assert sum_bytes_by_function(phases_workspace.get_report("-growth", "warm")) == {
        "fill_cache": 10000}
    assert sum_bytes_by_function(phases_workspace.get_report("-growth", "warm", "busy")) == {
        "fill_cache": 10000, "open_sessions": 6000}
    assert phases_workspace.get_report("-growth", "busy")["rows"] == []
    assert "cold" in phases_workspace.run_perfdbg("print", "-growth", "cold", "run.er",
                                                  expected_status=1).stderr


def test_heapstat_breaks_down_the_peak_and_resident_memory(phases_workspace):
    report = phases_workspace.get_report("-heapstat")
    peak_bytes_by_function = sum_bytes_by_function({"rows": report["peak"]})
    function_names = "allocate_peak", "load_table", "fill_cache", "open_sessions"
    assert [peak_bytes_by_function[name]
            for name in function_names] == [4 << 20, 100000, 10000, 6000]
    assert sum(peak_bytes_by_function.values()) == report["bpeak"] == max(row["peak"]
                                                                          for row in report["rows"])
    assert {row["stack"][0]["function"]: row["blocks"] for row in report["temporary"]} == {
        "allocate_temporaries": 1000, "allocate_peak": 1}
    for histogram in report["sizes"], report["lifetimes"]:
        assert sum(row["blocks"] for row in histogram) == report["alloc"]
    assert index_by_name({"rows": report["sizes"]})["up to 64 bytes"]["blocks"] == 1000
    assert sum_bytes_by_function({"rows": report["mappings"]}) == {"map_arena": 8 << 20}
    resident_bytes_by_name = get_bytes_by_name({"rows": report["resident"]})
    assert (resident_bytes_by_name["heap"],
            resident_bytes_by_name["mappings"]) == (report["binuse"], 8 << 20)
    assert sum(resident_bytes_by_name.values()) == report["rows"][-1]["resident"]


def test_filters_combine_over_several_experiments(phases_workspace):
    def get_allocated_bytes(*settings):
        return phases_workspace.get_functions("i.balloc", *settings)["<Total>"]["i.balloc"]

    assert get_allocated_bytes("-thread_select", "work*") == 48000
    assert get_allocated_bytes("-sample_select", "warm", "-ignore", "allocate_peak") == 16000
    assert get_allocated_bytes("-sample_select", "warm", "-thread_select", "worker") == 0
    thread_bytes = [get_allocated_bytes("-thread_select", thread_number)
                    for thread_number in ("1", "2")]
    assert sum(thread_bytes) == get_allocated_bytes()
    shutil.copytree(phases_workspace.directory / "run.er", phases_workspace.directory / "copy.er")
    assert get_allocated_bytes("-sample_select", "warm", "-focus", "fill_cache", "copy.er") == 20000
