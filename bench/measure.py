"""Measures the wall time and peak memory of commands."""

import resource
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

ENVIRONMENT = {
    "PATH": "/usr/bin:/bin",
    "LANG": "C.UTF-8",
    "PYTHONMALLOC": "malloc",
    "PYTHONHASHSEED": "0",
    "PERL_HASH_SEED": "0",
}


class MeasurementError(Exception):
    """A measurement failed. The message is one line."""


@dataclass(frozen=True)
class Command:
    argv: list[str]
    max_memory_bytes: int | None = None  # RLIMIT_AS
    output_path: str = ""  # the file or directory that `argv` writes; deleted before each run


@dataclass(frozen=True, order=True)
class Timing:
    seconds: float
    output: bytes = field(compare=False)


def time_command(command: Command, directory: Path, stdin_bytes: bytes = b"") -> Timing:
    def limit_memory() -> None:
        if command.max_memory_bytes:
            resource.setrlimit(resource.RLIMIT_AS, (command.max_memory_bytes,) * 2)

    if command.output_path:
        subprocess.run(["rm", "-rf", "--", command.output_path], cwd=directory, check=True)
    with (tempfile.TemporaryFile() as stdin_file, tempfile.TemporaryFile() as stdout_file,
          tempfile.TemporaryFile() as stderr_file):
        stdin_file.write(stdin_bytes)
        stdin_file.seek(0)
        start_seconds = time.perf_counter()
        try:
            process = subprocess.run(command.argv, cwd=directory, env=ENVIRONMENT, stdin=stdin_file,
                                     stdout=stdout_file, stderr=stderr_file,
                                     preexec_fn=limit_memory)
        except OSError as error:
            raise MeasurementError(f"cannot run {command.argv[0]}: {error.strerror}") from None
        seconds = time.perf_counter() - start_seconds
        stderr_file.seek(0)
        stderr_text = stderr_file.read().decode(errors="replace").strip()
        # heaptrack exits with its target's status even if its own interpreter ran out of memory.
        if process.returncode != 0 or "bad_alloc" in stderr_text:
            last_line = stderr_text.rpartition("\n")[2]
            raise MeasurementError(f"{Path(command.argv[0]).name} failed with exit status "
                                   f"{process.returncode}: {last_line}")
        stdout_file.seek(0)
        return Timing(seconds, stdout_file.read())


def measure_peak_memory(command: Command, directory: Path) -> int:
    """Return the peak RSS in bytes. Uses time(1), since a direct child inherits Python's RSS."""
    time_command(Command(["time", "--format=%M", "--output=kilobytes", *command.argv]), directory)
    return int((directory / "kilobytes").read_text()) * 1024


def measure_fastest_timings(run_count: int, commands: dict[str, Command], directory: Path,
                            optional_name: str = "") -> dict[str, Timing]:
    """Return each command's fastest timing. Runs are interleaved, to spread noise evenly.

    If the command `optional_name` fails, it is omitted and a note is printed.
    """
    timings: dict[str, list[Timing]] = {name: [] for name in commands}
    for _ in range(run_count):
        for name in list(timings):
            try:
                timings[name].append(time_command(commands[name], directory))
            except MeasurementError as error:
                if name != optional_name:
                    raise
                print(f"(omitted: {error})", flush=True)
                del timings[name]
    return {name: min(run_timings) for name, run_timings in timings.items()}
