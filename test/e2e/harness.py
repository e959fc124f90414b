"""Runs perfdbg and its targets for the tests. conftest.py wraps these classes in fixtures."""

import ctypes
import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pexpect

ROOT = Path(__file__).resolve().parents[2]
TARGETS_DIRECTORY = ROOT / "test" / "targets"
BUILD_DIRECTORY = Path(os.environ.get("PERFDBG_BUILD", ROOT / "build")).resolve()
PERFDBG = Path(os.environ.get("PERFDBG", BUILD_DIRECTORY / "perfdbg")).resolve()
IS_SANITIZED = b"__asan_init" in PERFDBG.read_bytes()
RUNS_LONG_TESTS = os.environ.get("PERFDBG_TEST_LONG") == "1"
PROMPT = "(perfdbg) "

# TIMEOUT_SECONDS only terminates a test that hangs; no assertion depends on it.
TIMEOUT_SECONDS = float(os.environ.get("PERFDBG_TEST_TIMEOUT", 120))

PR_SET_PTRACER = 0x59616D61

# The caller's compiler, CMake and Node.js have precedence. The rest of their PATH is omitted,
# since the tests need Debian's Python, and version managers' shims do not work for another user.
TOOLCHAIN_DIRECTORIES = [os.path.dirname(shutil.which(tool)) for tool in ("cc", "cmake", "node")]
SEARCH_PATH = ":".join(
    dict.fromkeys([*TOOLCHAIN_DIRECTORIES, "/usr/sbin", "/usr/bin", "/sbin", "/bin"]))


def get_round_count(default_count, long_count):
    """Return PERFDBG_TEST_ROUNDS if set, else `long_count` under --long, else `default_count`."""
    return int(os.environ.get("PERFDBG_TEST_ROUNDS",
                              long_count if RUNS_LONG_TESTS else default_count))


def wait_until(condition, description):
    """Poll `condition` and return its first true value. Fails after TIMEOUT_SECONDS."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, (
            f"timed out after {TIMEOUT_SECONDS} s waiting until {description}")
        time.sleep(0.005)
    return value


def read_proc_status(pid, field_name):
    """Return the value of `field_name` in /proc/PID/status, or None if `pid` does not exist."""
    with suppress(FileNotFoundError, ProcessLookupError):
        for line in Path(f"/proc/{pid}/status").read_text(errors="replace").splitlines():
            name, _, value = line.partition(":")
            if name == field_name:
                return value.strip()
    return None


def get_tracer_pid(pid):
    """Return the pid of the tracer of `pid`, or 0 if it is not traced."""
    return int(read_proc_status(pid, "TracerPid") or 0)


def has_exited(pid):
    return (read_proc_status(pid, "State") or "Z")[0] in "ZX"


def read_tick_count(workspace):
    """Return the number of rounds that ticker.c has completed."""
    path = workspace.directory / "ticks"
    return int(path.exists() and path.read_text() or 0)


def wait_for_progress(workspace):
    """Wait for 10 rounds of ticker.c: 1,000,000 allocations, which overflow an undrained ring."""
    expected_count = read_tick_count(workspace) + 10
    wait_until(lambda: read_tick_count(workspace) >= expected_count,
               "the target completes 10 more rounds")


def index_by_name(report):
    return {row["name"]: row for row in report["rows"]}


def parse_json_reports(output):
    """Parse the lines of `output` that are JSON reports, and ignore the others."""
    return [json.loads(line) for line in output.splitlines() if line.startswith('{"')]


def sum_bytes_by_function(report):
    """Sum the bytes of the stacks in `report` by their innermost function."""
    bytes_by_function = {}
    for row in report["rows"]:
        function_name = row["stack"][0]["function"]
        bytes_by_function[function_name] = bytes_by_function.get(function_name, 0) + row["bytes"]
    return bytes_by_function


class Terminal:
    """A program that runs on its own pseudo-terminal."""

    def __init__(self, child):
        self.child = child
        self.pid = child.pid

    def send_keys(self, keys):
        self.child.send(keys)

    def expect_text(self, text):
        """Wait for `text`, and return the output that precedes it."""
        self.child.expect_exact(text)
        return self.child.before

    def expect_pattern(self, pattern):
        self.child.expect(pattern)
        return self.child.match

    def run_command(self, line):
        """Send `line` to the shell, and return its output up to the next prompt."""
        self.send_keys(line + "\r")
        self.expect_text(line + "\r\n")
        return self.expect_text(PROMPT)

    def wait_for_exit(self):
        """Wait for the program to exit, and return its exit status."""
        self.child.expect(pexpect.EOF)
        self.child.close()
        return self.child.exitstatus


class Workspace:
    """A temporary directory in which programs run as `user`. close() kills any still running."""

    def __init__(self, directory, executable=PERFDBG, user=None):
        self.directory = directory
        self.executable = executable
        self.user = user
        self.group_leaders = []
        log_option = f"log_path={directory}/sanitizer"
        self.environment = {
            "PATH": SEARCH_PATH,
            "HOME": str(directory),
            "LANG": "C.UTF-8",
            "TERM": "xterm",
            # By default ASan changes RLIMIT_CORE, which the target would inherit.
            "ASAN_OPTIONS": log_option + ":disable_coredump=0",
            "UBSAN_OPTIONS": log_option + ":print_stacktrace=1",
        }

    def _prepare_child(self):
        if self.user:
            os.setgroups([])
            os.setgid(self.user.pw_gid)
            os.setuid(self.user.pw_uid)
        for signal_number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP, signal.SIGPIPE):
            signal.signal(signal_number, signal.SIG_DFL)
        # With Yama enabled, only an ancestor may attach unless the process sets PR_SET_PTRACER.
        ctypes.CDLL(None).prctl(PR_SET_PTRACER, ctypes.c_long(-1), 0, 0, 0)

    def start_program(self, *command, env=None, **streams):
        """Start `command` in a new session. Standard streams not in `streams` are pipes."""
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE) | streams
        process = subprocess.Popen([str(argument) for argument in command], cwd=self.directory,
                                   env=self.environment | (env or {}),
                                   preexec_fn=self._prepare_child, start_new_session=True,
                                   text=True, errors="replace", **streams)
        self.group_leaders.append(process)
        return process

    def run_program(self, *command, expected_status=0, input="", env=None, timeout=TIMEOUT_SECONDS):
        """Run `command`, and assert that it exits with `expected_status`, if not None."""
        # Files rather than pipes, which a descendant that is still running would keep open.
        with tempfile.TemporaryFile() as stdout_file, tempfile.TemporaryFile() as stderr_file:
            process = self.start_program(*command, env=env, stdout=stdout_file, stderr=stderr_file)
            process.communicate(input, timeout)
            stdout_file.seek(0)
            stderr_file.seek(0)
            result = subprocess.CompletedProcess(
                command, process.returncode, stdout_file.read().decode(errors="replace"),
                stderr_file.read().decode(errors="replace"))
        assert expected_status in (None, result.returncode), (
            f"{command} exited with status {result.returncode}, expected {expected_status}\n"
            f"{result.stdout[-2000:]}\n{result.stderr}")
        return result

    def run_perfdbg(self, *arguments, **options):
        """Run perfdbg to completion."""
        return self.run_program(self.executable, *arguments, **options)

    def start_perfdbg(self, *arguments, **options):
        """Start perfdbg in the background."""
        return self.start_program(self.executable, *arguments, **options)

    def run_collect(self, *arguments, experiment="run.er", **options):
        return self.run_perfdbg("collect", "-O", experiment, *arguments, **options)

    def start_recording(self, *arguments, experiment="run.er", **options):
        """Start `perfdbg collect` in the background, and return once its experiment is open."""
        collect_process = self.start_perfdbg("collect", "-O", experiment, *arguments, **options)
        for line in collect_process.stderr:
            if "recording process" in line:
                return collect_process
        raise AssertionError(f"collect {arguments} exited with status {collect_process.wait()} "
                             "before it started recording")

    def get_report_text(self, *arguments, experiment="run.er"):
        """Return the standard output of `perfdbg print`."""
        return self.run_perfdbg("print", *arguments, experiment).stdout

    def get_report(self, *arguments, experiment="run.er"):
        """Return the last report that `arguments` request, as parsed JSON with no row limit."""
        output = self.get_report_text("-printmode", "json", "-limit", "0", *arguments,
                                      experiment=experiment)
        return json.loads(output.splitlines()[-1])

    def get_functions(self, metrics, *settings, experiment="run.er"):
        """Return the rows of the `functions` report, indexed by function name."""
        return index_by_name(
            self.get_report("-metrics", metrics, *settings, "-functions", experiment=experiment))

    def spawn_on_terminal(self, *command, env=None, row_count=200, column_count=160):
        """Start `command` on a new pseudo-terminal of `row_count` by `column_count`."""
        child = pexpect.spawn(
            str(command[0]), [str(argument) for argument in command[1:]], cwd=self.directory,
            env=self.environment | (env or {}), preexec_fn=self._prepare_child, encoding="utf-8",
            codec_errors="replace", timeout=TIMEOUT_SECONDS, dimensions=(row_count, column_count))
        child.delaybeforesend = None
        self.group_leaders.append(child)
        return Terminal(child)

    def start_shell(self, *arguments, **options):
        """Start perfdbg's shell on a pseudo-terminal, and wait for its prompt."""
        terminal = self.spawn_on_terminal(self.executable, *arguments, **options)
        terminal.expect_text(PROMPT)
        return terminal

    def close(self):
        """Kill the process groups that still run, and return the sanitizers' logs."""
        for group_leader in self.group_leaders:
            is_on_terminal = isinstance(group_leader, pexpect.spawn)
            if group_leader.isalive() if is_on_terminal else group_leader.poll() is None:
                os.killpg(group_leader.pid, signal.SIGKILL)
            if is_on_terminal:
                group_leader.close(force=True)
                continue
            group_leader.wait()
            for stream in filter(None,
                                 (group_leader.stdin, group_leader.stdout, group_leader.stderr)):
                with suppress(BrokenPipeError):
                    stream.close()
        return "".join(log_path.read_text() for log_path in self.directory.glob("sanitizer.*"))
