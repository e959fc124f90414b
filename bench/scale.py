"""The time of each report as experiments and binaries grow. Each time is from a single run."""

import json
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import quote, urlsplit

from live import start_process
from measure import Command, MeasurementError, time_command
from programs import CC, WORKLOADS_DIRECTORY, Program, define_compiled_program
from table import Table, format_seconds, format_size

UNIT_COUNT = 64

REPORT_COMMANDS = [
    "summary", "functions", "fsingle {function}", "fsummary", "callers-callees",
    "csingle {function}", "calltree", "source {function}", "disasm {function}", "lines", "pcs",
    "files", "objects", "regions", "allocs", "leaks", "inuse", "growth 1", "heapstat", "types",
    "blame", "header", "overview", "statistics", "threads", "processes", "samples", "locks",
    "address_space", "advice", "mapfile {program} output",
]
EXPORT_COMMANDS = [
    *(f"export {export_format} output"
      for export_format in "folded pprof speedscope callgrind massif".split()),
    "html output",
]
# In the order in which the web UI requests them. The text after "?" is a timeline selection.
WEB_QUERIES = [
    "run", "code", "totals", "timeline", "advice", "vector functions balloc",
    "vector user_lines balloc", "tree", "vector stacks balloc", "calls", "vector calls balloc",
    "source {function}", "vector source_lines balloc", "disasm {function}", "instructions",
    "vector instructions balloc", "heapstat", "types", "blame by class", "threads",
    "totals?time=0.01-", "vector functions balloc?time=0.01-", "vector stacks balloc?time=0.01-",
]


def build_large_program(directory: Path) -> list[str]:
    """Build a C++ program with over 100 MB of debug information, in which every unit allocates."""
    time_command(Command(["c++", "-O2", "-g", "-c", str(WORKLOADS_DIRECTORY / "unit.cpp")]),
                 directory)
    template_object = (directory / "unit.o").read_bytes()
    unit_names = [f"unit{unit_index:03}" for unit_index in range(UNIT_COUNT)]
    for unit_name in unit_names:
        (directory / f"{unit_name}.o").write_bytes(
            template_object.replace(b"unit000", unit_name.encode()))
    time_command(Command(["c++", "-o", "units", "-xc++", "-", "-xnone",
                          *(f"{unit_name}.o" for unit_name in unit_names)]),
                 directory, b"int main() {}")
    return [str(directory / "units")]


# Each program, with the function that replaces {function} in commands.
PROGRAMS: dict[str, tuple[Program, str]] = {
    "small": (define_compiled_program(CC, "stacks.c", "5"), "allocate_block"),
    "large": (define_compiled_program(CC, "stacks.c", "10"), "allocate_block"),
    "debug info": (build_large_program, "unit007::index_words"),
}


@dataclass(frozen=True)
class Experiment:
    """The experiment `scale.er` in `directory`."""

    perfdbg: str
    directory: Path
    program: Path
    function_name: str

    def expand_command(self, command: str) -> str:
        return command.format(function=self.function_name, program=self.program.name)

    def build_print_command(self, arguments: str) -> Command:
        return Command([self.perfdbg, "print", *arguments.split(), "scale.er"])


def record_experiment(perfdbg: str, directory: Path, program: Program,
                      function_name: str) -> Experiment:
    directory.mkdir()
    command = program(directory)
    time_command(Command([perfdbg, "collect", "-H", "on", "-o", "scale.er", *command]), directory)
    return Experiment(perfdbg, directory, Path(command[0]), function_name)


def describe_experiment(experiment: Experiment) -> list[str]:
    command = experiment.build_print_command("-printmode json -limit 1 -allocs")
    report = json.loads(time_command(command, experiment.directory).output)
    stack_count = re.findall(r"Showing 1 of (\d+)", " ".join(report["notes"]))[0]
    section_listing = time_command(Command(["size", "-A", str(experiment.program)]),
                                   experiment.directory).output.decode()
    debug_bytes = sum(int(line.split()[1])
                      for line in section_listing.splitlines() if line.startswith(".debug"))
    return [f"{report['blocks']:,}", f"{int(stack_count):,}", format_size(debug_bytes)]


def time_action(action: Callable[[], object]) -> str:
    start_seconds = time.perf_counter()
    action()
    return format_seconds(time.perf_counter() - start_seconds)


def time_print(experiment: Experiment, command: str) -> str:
    print_command = experiment.build_print_command(f"-{experiment.expand_command(command)}")
    return format_seconds(time_command(print_command, experiment.directory).seconds)


def time_report_in_shell(experiment: Experiment, command: str) -> str:
    """Time `command` in a new shell, whose caches contain only what `functions` computed."""
    with start_process([experiment.perfdbg, "scale.er"], experiment.directory) as shell:
        shell.run_commands("functions")
        return time_action(lambda: shell.run_commands(experiment.expand_command(command)))


def time_server(experiment: Experiment) -> list[str]:
    with start_process([experiment.perfdbg, "gui", "--no-open", "scale.er"],
                       experiment.directory) as server:
        assert server.process.stdout
        output, lines = server.process.stdout, []
        formatted_times = [time_action(lambda: lines.append(output.readline().strip()))]
        url = urlsplit(lines[0])
        if not url.port:
            raise MeasurementError(f"perfdbg gui printed {lines[0]!r}, expected a URL with a port")
        connection = HTTPConnection(url.netloc)

        def send_query(query: str) -> None:
            name, _, selection = experiment.expand_command(query).partition("?")
            connection.request("GET", f"/query?{url.query}&name={quote(name)}&{selection}")
            response = connection.getresponse()
            if response.read().startswith(b'{"error"') or response.status != 200:
                raise MeasurementError(f"perfdbg gui returned an error for the query '{name}' "
                                       f"(HTTP status {response.status})")

        formatted_times += [time_action(lambda: send_query(query)) for query in WEB_QUERIES]
        connection.close()
        server.process.terminate()
    return formatted_times


def format_label(command: str) -> str:
    return " ".join(word for word in command.split() if word != "output" and "{" not in word)


def run_scale_benchmark(perfdbg: str, _: int, directory: Path) -> None:
    table = Table("Experiments at scale, each timed once", "Experiment", "Allocations", "Stacks",
                  "Debug info")
    experiments = []
    for name, (program, function_name) in PROGRAMS.items():
        experiments.append(record_experiment(perfdbg, directory / name.replace(" ", "-"), program,
                                             function_name))
        table.print_row(name, *describe_experiment(experiments[-1]))

    table = Table("Reports with `print`, and after `functions` in a shell", "Command",
                  *(f"{name}, {mode}" for mode in ("print", "shell") for name in PROGRAMS))
    for command in REPORT_COMMANDS:
        formatted_times = [time_report(experiment, command)
                           for time_report in (time_print, time_report_in_shell)
                           for experiment in experiments]
        table.print_row(format_label(command), *formatted_times)

    table = Table("Exports with `print`", "Command", *PROGRAMS)
    for command in EXPORT_COMMANDS:
        table.print_row(format_label(command),
                        *(time_print(experiment, command) for experiment in experiments))

    table = Table("The web UI's requests to one `gui` server", "Query", *PROGRAMS)
    for query, *formatted_times in zip(["start", *WEB_QUERIES], *map(time_server, experiments)):
        table.print_row(format_label(query), *formatted_times)
