"""Attaching and detaching while threads execute patched or injected code."""

import mmap
import os
import re
import signal
import struct
from pathlib import Path

import pytest
from harness import ROOT, get_round_count, get_tracer_pid, read_proc_status, wait_until

POOL_FLAGS = ["--allocator", "pool_get@3:pool_put"]

PT_LOAD, PF_X = 1, 1


def list_executable_segments(read_memory, base_address):
    """The (address, size) pairs of the position-independent ELF object at `base_address`."""
    table_offset, entry_size, entry_count = struct.unpack("<32xQ14xHH",
                                                          read_memory(base_address, 58))
    header_table = read_memory(base_address + table_offset, entry_size * entry_count)
    return [(base_address + address, size) for segment_type, flags, address,
            size in struct.iter_unpack("<II8xQ16xQ8x", header_table) if segment_type == PT_LOAD and
            flags & PF_X]


class BlockingTarget:
    """Runs test/targets/recorder/block_in_patch.c, and attaches collectors to it."""

    def __init__(self, workspace, program):
        self.workspace = workspace
        self.process = workspace.start_program(program)
        assert self.process.stdout.readline() == "ready\n"

    def send_command(self, line):
        print(line, file=self.process.stdin, flush=True)
        return self.process.stdout.readline().strip()

    def attach_profiler(self, *flags):
        self.collect_process = self.workspace.start_perfdbg(
            "collect", "-H", "on", "-A", "off", "-O", "run.er", *flags, "-P", self.process.pid)
        line = self.collect_process.stderr.readline()
        assert "recording" in line, line

    def detach_profiler(self):
        self.collect_process.send_signal(signal.SIGINT)
        assert self.collect_process.wait() == 0

    def kill_recorder(self):
        os.kill(get_tracer_pid(self.process.pid), signal.SIGKILL)
        self.collect_process.wait()

    def assert_clean_exit(self):
        assert self.process.communicate() == ("ok\n", "") and self.process.returncode == 0

    def read_code(self, includes_padding=True):
        """The executable segments of the program, its libraries and the vdso, by address.

        `includes_padding` extends each segment to the end of its last page.
        """
        code_by_address = {}
        with open(f"/proc/{self.process.pid}/mem", "rb", buffering=0) as memory_file:
            def read_memory(address, size):
                return os.pread(memory_file.fileno(), size, address)

            for line in Path(f"/proc/{self.process.pid}/maps").read_text().splitlines():
                address_range, _, offset, *_, name = line.split(maxsplit=5)
                if int(offset, 16) or not name.startswith(("/", "[vdso]")) or "memfd" in name:
                    continue
                base_address = int(address_range.partition("-")[0], 16)
                for address, size in list_executable_segments(read_memory, base_address):
                    padding_bytes = -(address + size) % mmap.PAGESIZE if includes_padding else 0
                    code_by_address[address] = read_memory(address, size + padding_bytes)
        assert len(code_by_address) >= 4, (
            f"found {len(code_by_address)} executable segments, expected at least 4: "
            "the program, libc, the loader and the vdso")
        return code_by_address


@pytest.fixture
def target(any_user_workspace, build_program):
    return BlockingTarget(any_user_workspace,
                          build_program("recorder/block_in_patch.c", "-Wl,-z,now"))


@pytest.mark.parametrize("command, flags", [("entry", []), ("call", POOL_FLAGS)])
def test_thread_inside_the_patched_bytes_continues_after_a_detach(target, command, flags):
    assert target.send_command(command) == "blocked"
    target.attach_profiler(*flags)
    target.detach_profiler()
    assert target.send_command("") == "done"
    target.assert_clean_exit()


def test_signal_handler_returns_into_the_patched_bytes(target):
    assert target.send_command("entry") == "blocked"
    target.attach_profiler()
    assert target.send_command("") == "done"
    # The jump is one instruction, so no single-step stops inside it.
    assert target.send_command("entry") == "missed"
    target.detach_profiler()
    # The first malloc began before the attach. The recorded calls are realloc, malloc and realloc.
    total_row = target.workspace.get_functions("i.alloc:i.balloc")["<Total>"]
    assert (total_row["i.alloc"], total_row["i.balloc"]) == (3, 144 + 72 + 144)
    target.assert_clean_exit()


def test_thread_blocked_inside_the_patched_bytes_resumes(target):
    assert target.send_command("call") == "blocked"
    target.attach_profiler(*POOL_FLAGS)
    assert target.send_command("") == "done"
    assert target.send_command("call") == "blocked" and target.send_command("") == "done"
    assert target.send_command("call") == "blocked"
    target.detach_profiler()
    assert target.send_command("") == "done"
    # Only the second call began and ended during the recording.
    total_row = target.workspace.get_functions("i.alloc:i.balloc")["<Total>"]
    assert (total_row["i.alloc"], total_row["i.balloc"]) == (1, 64)
    target.assert_clean_exit()


@pytest.mark.parametrize("stop_recording",
                         [BlockingTarget.detach_profiler, BlockingTarget.kill_recorder])
def test_thread_resumes_from_each_instruction_of_the_stub(target, stop_recording):
    """The thread resumes either after the recording has ended or during the next one."""
    step_increment = get_round_count(29, 1)
    target.attach_profiler()
    for round_index, step_count in enumerate(range(1, 100_000, step_increment)):
        if target.send_command(f"stub {step_count}") == "missed":
            break
        stop_recording(target)
        if round_index % 2:
            assert target.send_command("") == "done", step_count
        target.attach_profiler()
        if not round_index % 2:
            assert target.send_command("") == "done", step_count
    assert step_count > 300
    target.detach_profiler()
    assert target.workspace.get_report("-header")["rows"][0]["lost_events"] == 0
    target.assert_clean_exit()


# The relocated instructions of trap breakpoints remain in the padding after a segment.
@pytest.mark.parametrize("flags, includes_padding",
                         [(["-s", "on"], True), (["--breakpoints", "trap"], False)])
def test_detach_restores_every_byte(target, flags, includes_padding):
    original_code = target.read_code(includes_padding)
    target.attach_profiler(*flags)
    assert target.read_code(includes_padding) != original_code
    target.detach_profiler()
    restored_code = target.read_code(includes_padding)
    assert [hex(address)
            for address in original_code if restored_code[address] != original_code[address]] == []
    assert target.send_command("entry") == "blocked" and target.send_command("") == "done"
    target.assert_clean_exit()


def test_jumps_of_a_killed_recorder_are_removed_by_the_next(target):
    original_code = target.read_code()
    target.attach_profiler("-s", "on")
    target.kill_recorder()
    assert target.read_code() != original_code
    target.attach_profiler()
    target.detach_profiler()
    assert target.read_code() == original_code
    target.assert_clean_exit()


def test_stopped_process_stays_stopped(target):
    def is_stopped():
        return read_proc_status(target.process.pid, "State")[0] == "T"

    target.process.send_signal(signal.SIGSTOP)
    wait_until(is_stopped, "the target stops")
    target.attach_profiler()
    target.detach_profiler()
    wait_until(is_stopped, "the target is stopped after the detach")
    target.process.send_signal(signal.SIGCONT)
    assert target.send_command("entry") == "blocked" and target.send_command("") == "done"
    target.assert_clean_exit()


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGSEGV])
def test_experiment_is_complete_after_a_fatal_signal(target, signal_number):
    target.attach_profiler()
    assert target.send_command("stub 1000000") == "missed"
    target.process.send_signal(signal_number)
    assert target.collect_process.wait() == 128 + signal_number
    assert target.workspace.get_functions("i.alloc")["allocate_and_check"]["i.alloc"] == 4
    assert target.workspace.get_report("-header")["rows"][0]["state"] == "complete"


@pytest.fixture(params=["-pie", "-static"])
def unpadded_program(request, workspace, build_program):
    program = build_program("recorder/no_padding.c", request.param)
    headers = workspace.run_program("readelf", "-lW", program).stdout
    assert int(re.search(r"(0x\w+) R E", headers)[1], 16) % mmap.PAGESIZE == 0
    return program


def test_traps_trace_a_program_without_code_padding(workspace, unpadded_program):
    result = workspace.run_collect("-H", "on", "--breakpoints", "trap", "--allocator",
                                   "pool_get:pool_put", unpadded_program)
    assert result.stdout == "ok\n"
    main_row = workspace.get_functions("e.alloc:e.balloc")["main"]
    assert (main_row["e.alloc"], main_row["e.balloc"]) == (20, 10 * (100 + 64))


def test_breakpoint_stops_a_program_without_code_padding(workspace, unpadded_program):
    result = workspace.run_perfdbg(unpadded_program,
                                   input="stop in pool_get\nrun\n" + "cont\n" * 10)
    assert (result.stdout + result.stderr).count("stopped in pool_get") == 10
    assert "ok" in result.stdout.splitlines()


def test_attach_succeeds_when_thread_stacks_fill_the_address_space_near_libraries(workspace,
                                                                                  build_program):
    target = workspace.start_program(build_program(ROOT / "bench" / "workloads" / "gaps.c"), 400)
    print(file=target.stdin, flush=True)
    target.stdout.readline()
    collect_process = workspace.start_perfdbg("collect", "-H", "on", "-O", "run.er", "-P",
                                              target.pid)
    assert "recording" in collect_process.stderr.readline()
    target.communicate("free 1000\n")
    assert collect_process.wait() == 0
    assert workspace.get_functions("i.alloc")["allocate_blocks"]["i.alloc"] == 1000
