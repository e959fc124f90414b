"""Overheads that require a running process: per call, per pause, and on a server's throughput."""

import re
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from measure import ENVIRONMENT, Command, MeasurementError, time_command
from programs import CC, define_compiled_program
from table import Table, format_size

SCANNED_BLOCK_COUNT = 10_000_000


class LineProcess:
    """A process that writes one response line for each input line."""

    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self.process = process
        self.pid = process.pid

    def send_line(self, line: str = "") -> str:
        assert self.process.stdin and self.process.stdout
        print(line, file=self.process.stdin, flush=True)
        if not (response := self.process.stdout.readline()):
            raise MeasurementError(f"process {self.pid} closed stdout without answering '{line}'")
        return str(response)

    def run_commands(self, commands: str) -> None:
        """Run `commands` in perfdbg's shell, discard their output, and wait until they finish."""
        self.send_line(f"outfile /dev/null; {commands}; outfile -; echo done")


@contextmanager
def start_process(argv: list[str], directory: Path) -> Iterator[LineProcess]:
    with subprocess.Popen(argv, cwd=directory, env=ENVIRONMENT, text=True, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            yield LineProcess(process)
        except BaseException:
            process.kill()
            raise


def read_status_field(pid: int, field_name: str) -> int:
    return int(re.findall(rf"^{field_name}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text(),
                          re.M)[0])


def start_heap_tracing(shell: LineProcess, pid: int) -> None:
    shell.run_commands(f"attach {pid}; collector heaptrace on; collector enable")


def time_calls(perfdbg: str, run_count: int, directory: Path) -> None:
    table = Table("Cost per call", "Mode", "Baseline", "Overhead")
    calls_argv = define_compiled_program(CC, "calls.c")(directory)

    def print_overhead(name: str, baseline_ns: float, traced_ns: float) -> None:
        table.print_row(name, f"{baseline_ns:.1f} ns", f"{traced_ns - baseline_ns:.1f} ns")

    def measure_min_ns(argv: list[str]) -> float:
        return min(float(time_command(Command(argv), directory).output)
                   for _ in range(min(run_count, 3)))

    for name, flags, call_kind in [("-H on", "-H on", "heap"), ("paused", "-H on -y USR1", "heap"),
                                   ("--heap-sample", "-H on --heap-sample 524288", "heap"),
                                   ("lock, -s on", "-s on", "lock")]:
        collect_argv = [perfdbg, "collect", "-O", "calls.er", *flags.split()]
        print_overhead(name, measure_min_ns([*calls_argv, call_kind]),
                       measure_min_ns([*collect_argv, *calls_argv, call_kind]))
    with (start_process([*calls_argv, "wait"], directory) as target,
          start_process([perfdbg], directory) as shell):
        baseline_ns = min(float(target.send_line()) for _ in range(run_count))
        start_heap_tracing(shell, target.pid)
        shell.run_commands("detach")
        print_overhead("after a detach", baseline_ns,
                       min(float(target.send_line()) for _ in range(run_count)))


def time_pauses(perfdbg: str, run_count: int, directory: Path) -> None:
    table = Table("The longest pause of a running thread", "Operation", "Median", "Maximum")
    gaps_argv = define_compiled_program(CC, "gaps.c")(directory)
    pauses: dict[str, list[float]] = {"attach, 100 threads": [], "detach, 100 threads": []}
    attach_pauses, detach_pauses = pauses.values()
    for _ in range(run_count):
        with (start_process([*gaps_argv, "100"], directory) as target,
              start_process([perfdbg], directory) as shell):
            shell.run_commands("collector archive off")
            time.sleep(0.1)
            target.send_line()
            start_heap_tracing(shell, target.pid)
            attach_pauses.append(float(target.send_line()))
            shell.run_commands("detach")
            detach_pauses.append(float(target.send_line()))
    with (start_process(gaps_argv, directory) as target,
          start_process([perfdbg], directory) as shell):
        start_heap_tracing(shell, target.pid)
        recorder_pid = read_status_field(target.pid, "TracerPid")
        idle_kib = read_status_field(recorder_pid, "VmHWM")
        target.send_line(f"retain {SCANNED_BLOCK_COUNT}")
        peak_kib = read_status_field(recorder_pid, "VmHWM")
        bytes_per_block = (peak_kib - idle_kib) * 1024 / SCANNED_BLOCK_COUNT
        time.sleep(0.1)
        target.send_line()
        shell.run_commands("showleaks")
        pauses["scan of 1 GiB"] = [float(target.send_line())]
        shell.run_commands("detach")
    for name, pause_seconds in pauses.items():
        table.print_row(name, f"{statistics.median(pause_seconds) * 1000:.1f} ms",
                        f"{max(pause_seconds) * 1000:.1f} ms")
    print(f"\nPeak recorder memory: {bytes_per_block:.1f} bytes for each of 10 million blocks.")


def measure_memory(perfdbg: str, _: int, directory: Path) -> None:
    table = Table("Recorder memory over one billion allocations", "Allocations", "Resident")
    with (start_process(define_compiled_program(CC, "gaps.c")(directory), directory) as target,
          start_process([perfdbg], directory) as shell):
        start_heap_tracing(shell, target.pid)
        allocated_count = 0
        for total_count in (10**7, 10**8, 10**9):
            target.send_line(f"free {total_count - allocated_count}")
            allocated_count = total_count
            recorder_pid = read_status_field(target.pid, "TracerPid")
            table.print_row(f"{total_count:,}",
                            format_size(read_status_field(recorder_pid, "VmRSS") * 1024))
        shell.run_commands("detach")


def measure_redis_throughput(wrapper_argv: list[str], perfdbg: str, directory: Path) -> float:
    """Return the requests per second. `perfdbg` is attached unless it is the empty string."""
    socket_flags = ["-s", "redis.sock"]
    server_argv = ["redis-server", "--port", "0", "--unixsocket", "redis.sock", "--save", "",
                   "--logfile", "redis.log"]
    with (start_process(wrapper_argv + server_argv, directory) as redis,
          start_process([perfdbg or "cat"], directory) as shell):
        while not (directory / "redis.sock").exists():
            time.sleep(0.01)
        if perfdbg:
            start_heap_tracing(shell, redis.pid)
        load_flags = "-t set -n 600000 -r 100000 -P 16 --csv".split()
        output = time_command(Command(["redis-benchmark", *socket_flags, *load_flags]),
                              directory).output.decode()
        time_command(Command(["redis-cli", *socket_flags, "shutdown"]), directory)
    return float(output.splitlines()[-1].split(",")[1].strip('"'))


def time_redis(perfdbg: str, run_count: int, directory: Path) -> None:
    table = Table("Redis, SET in pipelines of 16", "Profiler", "Requests per second",
                  "Throughput loss")
    tools: dict[str, tuple[list[str], str]] = {
        "none": ([], ""),
        "perfdbg, attached": ([], perfdbg),
        "heaptrack": (["heaptrack", "-o", "heaptrack"], ""),
    }
    max_rates = dict.fromkeys(tools, 0.0)
    for _ in range(run_count):
        for name, (wrapper_argv, perfdbg_path) in tools.items():
            max_rates[name] = max(max_rates[name],
                                  measure_redis_throughput(wrapper_argv, perfdbg_path, directory))
    for name, rate in max_rates.items():
        table.print_row(name, f"{rate:,.0f}", f"{1 - rate / max_rates['none']:.0%}")


LIVE_BENCHMARKS = {"calls": time_calls, "pauses": time_pauses, "memory": measure_memory,
                   "redis": time_redis}
