"""Times programs without a profiler, under perfdbg and under heaptrack.

Overhead is the wall time under a tool, including its startup, exit scan and output, minus the
baseline wall time. The ratio is heaptrack's overhead divided by perfdbg's; higher is better.
"""

import argparse
import json
import os
import platform
import statistics
import sys
import tempfile
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from live import LIVE_BENCHMARKS
from measure import (Command, MeasurementError, Timing, measure_fastest_timings,
                     measure_peak_memory, time_command)
from programs import CPU_BOUND_PROGRAMS, IDLE_PROGRAMS, REAL_PROGRAMS, THREADED_PROGRAMS, Program
from scale import run_scale_benchmark
from table import Table, format_seconds, format_size

# heaptrack 1.4 can exhaust all of a machine's memory on a run with many sizes and stacks.
HEAPTRACK_MAX_BYTES = 4 << 30
HEAP_PROGRAMS = REAL_PROGRAMS | THREADED_PROGRAMS | IDLE_PROGRAMS
STANDALONE_BENCHMARKS = LIVE_BENCHMARKS | {"scale": run_scale_benchmark}
BENCHMARK_GROUPS: dict[str, Collection[str]] = {
    "real": REAL_PROGRAMS,
    "threads": THREADED_PROGRAMS,
    "heap": HEAP_PROGRAMS,
    "clock": CPU_BOUND_PROGRAMS,
    "live": LIVE_BENCHMARKS,
}


@dataclass(frozen=True)
class BenchmarkRunner:
    perfdbg: str
    run_count: int
    work_directory: Path

    def prepare_program(self, name: str, prepare_files: Program) -> tuple[Path, list[str]]:
        directory = self.work_directory / name
        directory.mkdir()
        return directory, prepare_files(directory)

    def build_collect_command(self, flags: str, experiment: str, command: list[str]) -> Command:
        return Command([self.perfdbg, "collect", *flags.split(), "-o", experiment, *command],
                       output_path=experiment)

    def build_print_command(self, arguments: str) -> Command:
        return Command([self.perfdbg, "print", *arguments.split()])

    def get_metric_total(self, metric: str, experiment: str, directory: Path) -> float:
        command = self.build_print_command(
            f"-printmode json -metrics {metric} -functions {experiment}")
        return float(json.loads(time_command(command, directory).output)["rows"][0][metric])


def get_experiment_size(experiment: Path) -> int:
    """Return the size of `experiment` in bytes, excluding the archived binaries."""
    return sum(path.stat().st_size for path in experiment.iterdir() if path.is_file())


def check_output_unchanged(name: str, baseline_timing: Timing, traced_timing: Timing) -> None:
    if traced_timing.output != baseline_timing.output:
        raise MeasurementError(
            f"the stdout of {name} under perfdbg ({len(traced_timing.output)} bytes) "
            f"differs from the baseline ({len(baseline_timing.output)} bytes)")


def time_heap_tracing(runner: BenchmarkRunner, names: list[str]) -> list[str]:
    """Print the table, and return the `names` that both tools recorded."""
    table = Table("Heap tracing", "Program", "Allocations", "Baseline", "perfdbg overhead",
                  "heaptrack overhead", "Ratio")
    compared_names, ratios = [], {}
    for name in names:
        directory, command = runner.prepare_program(name, HEAP_PROGRAMS[name])
        fastest_timings = measure_fastest_timings(runner.run_count, {
            "baseline": Command(command),
            "perfdbg": runner.build_collect_command("-H on", "heap.er", command),
            "heaptrack": Command(["heaptrack", "-o", "heaptrack", *command], HEAPTRACK_MAX_BYTES,
                                 "heaptrack.zst"),
        }, directory, optional_name="heaptrack")
        check_output_unchanged(name, fastest_timings["baseline"], fastest_timings["perfdbg"])
        overheads = {tool: timing.seconds - fastest_timings["baseline"].seconds
                     for tool, timing in fastest_timings.items()}
        if "heaptrack" in fastest_timings:
            compared_names.append(name)
            if min(overheads["perfdbg"], overheads["heaptrack"]) > 0:
                ratios[name] = overheads["heaptrack"] / overheads["perfdbg"]
        table.print_row(name, f"{runner.get_metric_total('i.alloc', 'heap.er', directory):,.0f}",
                        format_seconds(fastest_timings["baseline"].seconds),
                        format_seconds(overheads["perfdbg"]),
                        format_seconds(overheads["heaptrack"]) if "heaptrack" in fastest_timings
                        else "failed",
                        f"{ratios[name]:.1f}" if name in ratios else "n/a")
    real_ratios = [ratio for name, ratio in ratios.items() if name in REAL_PROGRAMS]
    if real_ratios:
        print(f"\nOver {len(real_ratios)} real programs: geometric mean "
              f"{statistics.geometric_mean(real_ratios):.1f}, lowest {min(real_ratios):.1f}.")
    return compared_names


def time_reports(runner: BenchmarkRunner, names: list[str]) -> None:
    table = Table("Experiment size, and `functions`, `allocs` and `leaks` against heaptrack_print",
                  "Program", "Size", "heaptrack's", "Time", "heaptrack's", "Memory", "heaptrack's")
    for name in names:
        directory = runner.work_directory / name
        heaptrack_file = next(directory.glob("heaptrack.*"))
        commands = {
            "perfdbg": runner.build_print_command("-functions -allocs -leaks heap.er"),
            "heaptrack": Command(
                ["heaptrack_print", "--print-leaks", "1", "-f", heaptrack_file.name]),
        }
        fastest_timings = measure_fastest_timings(runner.run_count, commands, directory).values()
        table.print_row(name, format_size(get_experiment_size(directory / "heap.er")),
                        format_size(heaptrack_file.stat().st_size),
                        *(format_seconds(timing.seconds) for timing in fastest_timings),
                        *(format_size(measure_peak_memory(command, directory))
                          for command in commands.values()))


def time_clock_profiling(runner: BenchmarkRunner, names: list[str]) -> None:
    table = Table("Clock profiling", "Program", "Baseline", "Slowdown, 100 Hz", "Slowdown, 1 kHz",
                  "Whole run, 100 Hz", "Bytes per sample, 1 kHz")
    for name in names:
        directory, command = runner.prepare_program(name, CPU_BOUND_PROGRAMS[name])
        baseline_timing, *traced_timings = measure_fastest_timings(runner.run_count, {
            "baseline": Command(command),
            "100 Hz": runner.build_collect_command("-p on", "100hz.er", command),
            "1 kHz": runner.build_collect_command("-p hi", "1khz.er", command),
        }, directory).values()
        work_seconds = [float(timing.output.split()[0])
                        for timing in (baseline_timing, *traced_timings)]
        sample_count = runner.get_metric_total("i.totalcpu", "1khz.er", directory) * 1000
        table.print_row(name, format_seconds(baseline_timing.seconds),
                        *(f"{seconds / work_seconds[0] - 1:.1%}" for seconds in work_seconds[1:]),
                        f"{traced_timings[0].seconds / baseline_timing.seconds - 1:.1%}",
                        f"{get_experiment_size(directory / '1khz.er') / sample_count:.1f}")


def time_clock_report(runner: BenchmarkRunner) -> None:
    table = Table("`functions` against `perf report --no-inline`, at 1 kHz", "Program", "Time",
                  "perf's")
    directory, command = runner.prepare_program("clock-report", REAL_PROGRAMS["cc1plus"])
    time_command(runner.build_collect_command("-p hi", "clock.er", command), directory)
    time_command(Command(["perf", "record", "-N", "-F", "1000", "--call-graph", "dwarf", *command]),
                 directory)
    fastest_timings = measure_fastest_timings(runner.run_count, {
        "perfdbg": runner.build_print_command("-functions clock.er"),
        "perf": Command(["perf", "report", "--no-inline", "--stdio"]),
    }, directory)
    table.print_row("cc1plus",
                    *(format_seconds(timing.seconds) for timing in fastest_timings.values()))


def parse_arguments() -> argparse.Namespace:
    known_names = [*BENCHMARK_GROUPS, *HEAP_PROGRAMS, *CPU_BOUND_PROGRAMS, *STANDALONE_BENCHMARKS]
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument(
        "names", nargs="*", metavar="NAME", default=["heap", "clock", "live"],
        help=f"benchmarks to run, from {', '.join(known_names)} (default: all but scale)")
    parser.add_argument("-n", "--runs", type=int, default=7,
                        help="number of runs, of which the fastest is reported (default: 7)")
    parser.add_argument("--no-reports", action="store_true", help="time only the recording")
    parser.add_argument("--perfdbg", type=Path, help="path of the perfdbg executable to measure",
                        default=Path(__file__).resolve().parents[1] / "build" / "perfdbg")
    arguments = parser.parse_args()
    for name in set(arguments.names).difference(known_names):
        parser.error(f"unknown name '{name}'; choose from {', '.join(known_names)}")
    if arguments.runs < 1:
        parser.error(f"--runs is {arguments.runs}; it must be 1 or more")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    selected_names = {member for name in arguments.names
                      for member in BENCHMARK_GROUPS.get(name, [name])}
    print(f"Best of {arguments.runs} interleaved runs, on {len(os.sched_getaffinity(0))} CPUs, "
          f"Linux {platform.release()}.")
    with tempfile.TemporaryDirectory(prefix="perfdbg-bench-") as work_directory:
        runner = BenchmarkRunner(str(arguments.perfdbg.resolve()), arguments.runs,
                                 Path(work_directory))
        try:
            if heap_names := [name for name in HEAP_PROGRAMS if name in selected_names]:
                compared_names = time_heap_tracing(runner, heap_names)
                if compared_names and not arguments.no_reports:
                    time_reports(runner, compared_names)
            if clock_names := [name for name in CPU_BOUND_PROGRAMS if name in selected_names]:
                time_clock_profiling(runner, clock_names)
                if not arguments.no_reports:
                    time_clock_report(runner)
            for name in (name for name in STANDALONE_BENCHMARKS if name in selected_names):
                STANDALONE_BENCHMARKS[name](runner.perfdbg, runner.run_count,
                                            runner.prepare_program(name, lambda _: [])[0])
        except MeasurementError as error:
            print(f"bench/run: {error}", file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
