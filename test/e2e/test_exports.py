"""Each export is parsed by its consumer without warnings, and has the same totals as perfdbg."""

import json
import re
from collections import Counter, defaultdict
from pathlib import Path

import jsonschema
import pytest

# From speedscope 1.25.0, under the LICENSE in the same directory.
SCHEMA_PATH = Path(__file__).parent / "speedscope" / "file-format-schema.json"
METRIC_LIST = "e.balloc:i.balloc:i.alloc:i.binuse:i.bpeak:e.totalcpu:i.totalcpu"
CPU_BOUND_FUNCTION = "(anonymous namespace)::consume_cpu_time"


@pytest.fixture
def function_rows(workspace, build_program):
    workspace.run_collect("-H", "on", "-p", "hi", build_program("exported.cpp"))
    # Exports identify a function by name, and both the loader and the program have a _start.
    rows = defaultdict(Counter)
    for row in workspace.get_report("-metrics", METRIC_LIST, "-functions")["rows"]:
        rows[row["name"]].update({metric_key: row[metric_key]
                                  for metric_key in METRIC_LIST.split(":")})
    assert rows["allocate_at_depth<int>"]["i.balloc"] == 10000
    assert rows[CPU_BOUND_FUNCTION]["i.totalcpu"] > 0.1
    return rows


def export_profile(workspace, export_format, *settings):
    assert workspace.run_perfdbg("print", *settings, "-export", export_format, "out",
                                 "run.er").stderr == ""
    return workspace.directory / "out"


def run_consumer(workspace, *command):
    result = workspace.run_program(*command, "out")
    assert result.stderr == ""
    return result.stdout


def assert_matches_column(values, function_rows, metric_key):
    """Assert that `values`, indexed by function name, equal `metric_key` in `function_rows`."""
    expected_values = {name: row[metric_key] for name, row in function_rows.items()
                       if row[metric_key] and name != "<Total>"}
    if not metric_key.endswith("totalcpu"):
        assert values == expected_values
        return
    # Clock samples can be in library functions with identical names, which the report separates.
    assert values.keys() == expected_values.keys()
    for name in expected_values.keys() & {"main", CPU_BOUND_FUNCTION}:
        assert values[name] / 1e9 == pytest.approx(expected_values[name], abs=1e-6)


def sum_stacks(stacks):
    """Return the exclusive and inclusive sums by function of the (frames, value) in `stacks`."""
    exclusive_sums, inclusive_sums = Counter(), Counter()
    for frames, value in stacks:
        exclusive_sums[frames[-1]] += value
        inclusive_sums.update(dict.fromkeys(frames, value))
    return exclusive_sums, inclusive_sums


def read_folded_stacks(path):
    lines = [line.rpartition(" ") for line in path.read_text().splitlines()]
    assert len({stack for stack, _, _ in lines}) == len(lines)
    return [(stack.split(";"), int(value)) for stack, _, value in lines]


def test_folded_stacks_use_the_sort_metric_and_the_filter(workspace, function_rows):
    for metric in "balloc", "totalcpu":
        stacks = read_folded_stacks(export_profile(workspace, "folded", "-sort", f"e.{metric}"))
        for flavor, sums in zip("ei", sum_stacks(stacks)):
            assert_matches_column(sums, function_rows, f"{flavor}.{metric}")
    focused_stacks = read_folded_stacks(export_profile(workspace, "folded", "-sort", "e.alloc",
                                                       "-focus", "allocate_at_depth"))
    assert [value for _, value in focused_stacks] == [1] * 10


def test_pprof_export_matches_the_functions_report(workspace, function_rows):
    export_profile(workspace, "pprof", "-sort", "i.binuse")
    top_command = ["go", "tool", "pprof", "-top", "-nodefraction=0"]
    assert "Type: inuse_space" in run_consumer(workspace, *top_command)
    for sample_type, unit, metric_key, scale in [
            ("alloc_space", "B", "i.balloc", 1), ("alloc_objects", "", "i.alloc", 1),
            ("inuse_space", "B", "i.binuse", 1), ("cpu", "ns", "i.totalcpu", 1e9)]:
        consumer_output = run_consumer(workspace, *top_command, f"-sample_index={sample_type}",
                                       f"-unit={unit or 'minimum'}")
        total_text = re.search(rf"of (\d+){unit} total", consumer_output)[1]
        assert int(total_text) == pytest.approx(function_rows["<Total>"][metric_key] * scale,
                                                rel=1e-5)
        consumer_output = re.sub(r" \((partial-)?inline\)", "", consumer_output)
        rows = re.findall(rf"% +(\d+){unit} +[\d.]+%  (.*)", consumer_output)
        assert_matches_column({name: int(value) for value, name in rows}, function_rows, metric_key)
    assert re.search(r"allocate_block \S*exported.cpp:18 \(inline\)",
                     run_consumer(workspace, *top_command, "-lines"))


def test_speedscope_export_matches_its_schema_and_the_functions_report(workspace, function_rows):
    document = json.loads(export_profile(workspace, "speedscope", "-sort", "i.balloc").read_text())
    jsonschema.validate(document, json.loads(SCHEMA_PATH.read_text()))
    frame_names = [frame["name"] for frame in document["shared"]["frames"]]
    profiles = {profile["name"]: profile for profile in document["profiles"]}
    assert document["profiles"][document["activeProfileIndex"]]["name"] == "balloc"
    for metric, unit in ("balloc", "bytes"), ("totalcpu", "nanoseconds"):
        profile = profiles[metric]
        assert profile["unit"] == unit and profile["endValue"] == sum(profile["weights"])
        stacks = [[frame_names[frame] for frame in sample] for sample in profile["samples"]]
        _, inclusive_sums = sum_stacks(zip(stacks, profile["weights"], strict=True))
        assert_matches_column(inclusive_sums, function_rows, f"i.{metric}")


def test_callgrind_export_matches_the_functions_report(workspace, function_rows):
    export_profile(workspace, "callgrind")
    for inclusive_setting, metric_key in ("no", "e.balloc"), ("yes", "i.balloc"):
        consumer_output = run_consumer(workspace, "callgrind_annotate", "--show=balloc",
                                       "--sort=balloc", "--threshold=100", "--show-percs=no",
                                       "--auto=no", f"--inclusive={inclusive_setting}")
        consumer_output = re.sub(r"(?<=\d),(?=\d)", "", consumer_output)
        assert re.search(rf"^{function_rows['<Total>']['i.balloc']} +PROGRAM TOTALS$",
                         consumer_output, re.M)
        rows = re.findall(r"^ *([1-9]\d*)  [^: ]+:(?!<Total>)(.*?)(?: \[.*\])?$", consumer_output,
                          re.M)
        assert_matches_column({name: int(value) for value, name in rows}, function_rows, metric_key)
    annotated_source = run_consumer(workspace, "callgrind_annotate", "--show=balloc",
                                    "--sort=balloc", "--auto=yes")
    assert re.search(r"3,010,000 .* return std::malloc\(size\);", annotated_source)


def test_massif_export_has_the_peak_and_final_heap_sizes(workspace, function_rows):
    export_profile(workspace, "massif")
    consumer_output = re.sub(r"(?<=\d),(?=\d)", "", run_consumer(workspace, "ms_print"))
    peak_index = int(re.search(r"(\d+) \(peak\)", consumer_output)[1])
    snapshots = re.findall(r"^ *\d+ +(\d+) +(\d+) +\d+ +0 +0$", consumer_output, re.M)
    snapshot_times, heap_sizes = zip(*[map(int, snapshot) for snapshot in snapshots])
    assert list(snapshot_times) == sorted(snapshot_times)
    assert heap_sizes[peak_index] == max(heap_sizes) == function_rows["<Total>"]["i.bpeak"]
    assert heap_sizes[-1] == function_rows["<Total>"]["i.binuse"]
    assert re.search(r"\(5000000B\) 0x\w+: main::.*operator\(\) \(exported.cpp:31\)",
                     consumer_output)
    assert re.search(r"\(3000000B\) 0x\w+: allocate_block \(exported.cpp:18\)\n.*: main \(\S*:29\)",
                     consumer_output)


@pytest.mark.parametrize("arguments, expected_message", [
    (["-export", "flame", "existing"], "choose folded|pprof"),
    (["-export", "massif", "existing"], "massif shows the heap"),
    (["-sort", "e.balloc", "-export", "folded", "existing"], "nothing to write"),
    (["-export", "pprof", "missing/out"], "cannot write missing/out"),
    (["-export", "speedscope", "/dev/full"], "No space left"),
    (["-mapfile", "true", "existing", "mold"], "choose ld|gold|lld"),
    (["-mapfile", "nothing", "existing"], "no load object"),
])
def test_failed_export_prints_one_line_and_overwrites_nothing(workspace, arguments,
                                                              expected_message):
    workspace.run_collect("true")
    existing_file = workspace.directory / "existing"
    existing_file.write_text("original")
    result = workspace.run_perfdbg("print", *arguments, "run.er", expected_status=None)
    assert result.returncode != 0 and expected_message in result.stderr
    assert result.stderr.count("\n") == 1
    assert existing_file.read_text() == "original"
