"""The shell's commands, from -c, -x and a pipe."""

import re
import signal

import pytest
from harness import (ROOT, TARGETS_DIRECTORY, get_tracer_pid, has_exited, index_by_name,
                     parse_json_reports, read_proc_status, sum_bytes_by_function, wait_until)

HEAP_COMMANDS = "collector heaptrace on; collector enable; printmode json; limit 0"


def run_commands(workspace, commands, *arguments, **options):
    return workspace.run_perfdbg("-c", commands, *arguments, **options)


def test_arguments_persist_until_rerun(workspace):
    result = run_commands(workspace, r"run; run 'a  b' \; c; run; rerun; runargs d; run", "echo",
                          "first")
    assert result.stdout.splitlines() == ["first", "a  b ; c", "a  b ; c", "", "d"]


def test_run_redirects_standard_streams(workspace):
    (workspace.directory / "in put").write_text("text\n")
    run_commands(workspace,
                 "debug cat; run <'in put' >out; run < 'in put' >> out; debug echo; run '>' x")
    assert (workspace.directory / "out").read_text() == "text\ntext\n"
    assert not (workspace.directory / "x").exists()


def test_target_exit_is_reported_and_is_not_an_error(workspace):
    assert "exited with status 3" in run_commands(workspace, "run -c 'exit 3'", "sh").stderr
    assert "terminated by SIGABRT" in run_commands(workspace, "run -c 'kill -ABRT $$'", "sh").stderr


def test_each_run_creates_an_experiment_and_the_last_is_loaded(any_user_workspace, build_program):
    result = run_commands(any_user_workspace,
                          f"{HEAP_COMMANDS}; run; run; allocs; collector disable; run",
                          build_program("stages.c"))
    assert sorted(path.name for path in any_user_workspace.directory.glob("*.er")) == ["test.1.er",
                                                                                       "test.2.er"]
    assert sum_bytes_by_function(parse_json_reports(result.stdout)[0])["finish_round"] == 9000


def test_quit_kills_a_launched_process(workspace):
    result = run_commands(workspace, "run 1000 &; quit; echo reached", "sleep")
    assert has_exited(int(re.search(r"as process (\d+)", result.stderr)[1]))
    assert result.stdout == ""


@pytest.mark.parametrize("commands, expected_status", [("halt", 0), ("halt; frobnicate", 1)])
def test_shell_exit_detaches_an_attached_process(workspace, commands, expected_status):
    target = workspace.start_program("cat")
    run_commands(workspace, commands, "-p", target.pid, expected_status=expected_status)
    assert get_tracer_pid(target.pid) == 0
    assert target.communicate("alive\n")[0] == "alive\n"


def test_attached_process_is_detached_after_the_duration(workspace):
    target = workspace.start_program("cat")
    result = run_commands(workspace,
                          "collector duration 0.1; collector enable; wait; samples; detach; cont",
                          "-p", target.pid, expected_status=1)
    assert re.search("detached.*no longer traced.*there is no process", result.stderr, re.S)
    assert target.communicate("alive\n")[0] == "alive\n"


def test_kill_terminates_an_attached_process(workspace):
    target = workspace.start_program("cat")
    run_commands(workspace, f"attach {target.pid}; kill")
    assert target.wait() == -signal.SIGKILL


def test_sigint_aborts_a_batch_cleanly(workspace):
    target = workspace.start_program("cat")
    batch_process = workspace.start_perfdbg("-c", "collector enable; echo open; wait; echo reached",
                                            "-p", target.pid)
    assert batch_process.stdout.readline() == "open\n"
    batch_process.send_signal(signal.SIGINT)
    assert batch_process.communicate()[0] == "" and batch_process.returncode == 128 + signal.SIGINT
    assert get_tracer_pid(target.pid) == 0
    assert workspace.run_perfdbg("print", "-header", "test.1.er").stderr == ""


def test_threads_and_where_inspect_a_running_process(any_user_workspace, build_program):
    target = any_user_workspace.start_program(build_program("phases.c"))
    target.stdout.readline()
    wait_until(lambda: read_proc_status(target.pid, "State")[0] == "S",
               "the target blocks on stdin")
    listing = run_commands(any_user_workspace, "threads; where", "-p", target.pid).stdout
    thread_rows = re.findall(rf"^([> ]) +(\d+) +{target.pid} +(\w+) +phases$", listing, re.M)
    assert [marker for marker, _, _ in thread_rows] == list(">    ")
    assert re.search(r"main at phases\.c:\d+", listing)

    listing = run_commands(any_user_workspace, f"halt; thread {thread_rows[2][1]}; where", "-p",
                           target.pid).stdout
    assert "halted" in listing and "run_worker at phases.c" in listing and "main at" not in listing


def test_stop_in_and_stop_at_halt_the_target(workspace, build_program):
    source_lines = (TARGETS_DIRECTORY / "stages.c").read_text().splitlines()
    line_number = next(index for index, text in enumerate(source_lines, 1)
                       if "the line in compute_result" in text)
    result = run_commands(
        workspace,
        f"stop in finish_round; stop at stages.c:{line_number}; run; where; cont; where; "
        "delete 2; cont; status; delete all; status; cont", build_program("stages.c", "-O0"))
    assert re.findall(r"^ +1  (\w+)", result.stdout, re.M) == ["compute_result", "finish_round"]
    assert f"compute_result at stages.c:{line_number}" in result.stdout
    assert result.stdout.endswith("(1) stop in finish_round  [2 hits]\nNo breakpoints.\n9 blocks\n")


def test_stop_in_matches_an_inlined_function_and_reports_an_unknown_one(workspace, build_program):
    result = run_commands(workspace, "stop in allocate; stop in nowhere; run; where",
                          build_program(ROOT / "examples" / "mem.c"))
    assert re.findall(r"pending: function '(\w+)'", result.stderr) == ["nowhere"]
    assert "allocate (inlined) at mem.c:6" in result.stdout


def test_inlined_function_breakpoint_is_at_its_entry(workspace, build_program):
    result = run_commands(workspace, "when in add_item { echo entered }; run",
                          build_program("inlined_entry.cpp"))
    assert result.stdout.splitlines().count("entered") == 3


def test_when_records_exactly_between_two_functions(any_user_workspace, build_program):
    result = run_commands(
        any_user_workspace,
        f"{HEAP_COMMANDS}; collector pause; when in compute_result {{ collector resume }}; "
        "when in finish_round { collector pause }; run; allocs", build_program("stages.c"))
    assert sum_bytes_by_function(parse_json_reports(result.stdout)[0]) == {"compute_result": 600}


def test_when_can_halt_and_delete_itself(workspace, build_program):
    result = run_commands(
        workspace,
        "when in prepare_input { echo once; delete 1 }; when in finish_round { echo last; "
        "halt }; run; echo halted; delete all; cont", build_program("stages.c"))
    assert result.stdout.splitlines() == ["once", "last", "halted", "9 blocks"]


def test_failure_in_a_when_handler_aborts_the_batch(workspace, build_program):
    result = run_commands(workspace, "when in compute_result { delete 9 }; run; echo reached",
                          build_program("stages.c"), expected_status=1)
    assert result.stdout == "" and "breakpoint 1: there is no breakpoint '9'" in result.stderr


def test_reports_update_while_the_experiment_is_open(workspace, build_program):
    result = run_commands(
        workspace, f"{HEAP_COMMANDS}; metrics i.alloc; stop in finish_round; run; functions; cont; "
        "functions; collector heaptrace off", build_program("stages.c"))
    allocation_counts = [index_by_name(report)["compute_result"]["i.alloc"]
                         for report in parse_json_reports(result.stdout)]
    assert allocation_counts == [1, 2]
    assert "applies to the next experiment" in result.stderr


def test_open_exp_switches_reports_to_another_experiment(workspace, build_program):
    workspace.run_collect("-H", "on", build_program("stages.c"))
    result = run_commands(workspace,
                          f"{HEAP_COMMANDS}; stop in finish_round; run; open_exp run.er; allocs",
                          build_program("stages.c"))
    assert sum_bytes_by_function(parse_json_reports(result.stdout)[0])["compute_result"] == 600


def test_settings_are_shown_as_they_were_set(workspace):
    output = run_commands(workspace, """
        coll prof timer 500u; collector heaptrace sample 512k; collector synctrace threshold 30
        collector heaptrace allocator Pool::get@2:Pool::put; collector sample period 0.25
        collector sample manual; collector duration 1-2.5; collector store filename x.er
        collector limit 2; collector comment two  words; collector breakpoints TRAP; collector show
    """).stdout
    settings = dict(re.split(r"  +", line.replace("\xa0", " ")) for line in output.splitlines())
    assert settings.items() >= {
        "collector": "disabled", "profile": "on", "profile timer": "500 us", "heaptrace": "on",
        "heaptrace sample": "512.0 KiB", "heaptrace allocator": "Pool::get@2:Pool::put@1",
        "synctrace": "off", "synctrace threshold": "30 us", "sample": "manual",
        "sample period": "250 ms", "duration": "from 1 s to 2.5 s", "store experiment": "x.er",
        "limit": "2.0 MiB", "comment": "two words", "breakpoints": "trap",
    }.items()


SCRIPT = "# a comment\necho café 'two  words'\nwhen in f {\n  echo a # }\n}\nstatus\n"


@pytest.mark.parametrize("script_text", [
    SCRIPT,
    SCRIPT.replace("\n", "\r\n"),
    SCRIPT.replace("\n", "\r"),
    "\ufeff" + SCRIPT,
    SCRIPT.rstrip(),
    SCRIPT.replace("\n", " \t\n\n  "),
    SCRIPT.replace("echo ", "echo\u00a0"),
    SCRIPT.replace("café ", "café \\\r\n  "),
], ids=["clean", "CRLF", "CR", "BOM", "no final newline", "whitespace", "no-break space",
        "line continuation"])
def test_script_parsing_accepts_line_ending_and_whitespace_variants(workspace, script_text):
    (workspace.directory / "commands").write_bytes(script_text.encode())
    for result in (workspace.run_perfdbg("-x", "commands"),
                   workspace.run_perfdbg(input=script_text), run_commands(workspace, script_text)):
        echo_line, status_line = result.stdout.splitlines()
        assert echo_line == "café two  words" and status_line.startswith("(1) when in f { echo")


@pytest.mark.parametrize("content, expected_text", [
    (b"echo one\n\nfrobnicate\necho two\n", "commands:3: unknown command"),
    (b"script commands\n", "nested more than 16"),
    (b"echo\nwhen in f {\necho\n", "commands:2: a { is not closed"),
    (b"when in f {\n" + b"echo\n" * 1000 + b"}", "at most 1000 lines"),
    ("echo\n".encode("utf-16"), "UTF-8"),
    (b"echo " + b"x" * (1 << 20), "at most 1048576 bytes"),
], ids=lambda value: "" if isinstance(value, bytes) else value)
def test_script_error_names_its_line(workspace, content, expected_text):
    (workspace.directory / "commands").write_bytes(content)
    result = workspace.run_perfdbg("-x", "commands", expected_status=1)
    assert expected_text in result.stderr and result.stderr.count("\n") == 1
    assert "two" not in result.stdout


def test_piped_script_does_not_consume_the_input_of_the_target(workspace):
    result = workspace.run_perfdbg("sh",
                                   input="run -c 'read line; echo got $line'\nthis\necho after\n")
    assert result.stdout == "got this\nafter\n"


def test_when_handler_runs_while_the_input_pipe_is_idle(workspace, build_program):
    batch_process = workspace.start_perfdbg(build_program("stages.c"))
    print("when in finish_round { echo hit }; run &", file=batch_process.stdin, flush=True)
    assert [batch_process.stdout.readline() for _ in range(4)] == ["hit\n"] * 3 + ["9 blocks\n"]
    batch_process.communicate()
    assert batch_process.returncode == 0


def test_control_characters_in_thread_names_are_escaped(workspace):
    target = workspace.start_program("sh", "-c",
                                     r"printf '\033[2J\377' >/proc/$$/comm; echo; read line")
    target.stdout.readline()
    listing = run_commands(workspace, "threads; where", "-p", target.pid).stdout
    assert r"\x1b[2J\xff" in listing and "\x1b" not in listing


@pytest.mark.parametrize("setting, expected_text", [
    ("duration 1m-1h", "from 60 s to 3600 s"),
    ("duration 250ms-2min", "from 250 ms to 120 s"),
    ("profile timer 7m", "7 ms"),
])
def test_suffix_m_is_minutes_for_durations_and_milliseconds_for_the_timer(workspace, setting,
                                                                          expected_text):
    assert f" {expected_text}\n" in run_commands(workspace,
                                                 f"collector {setting}; collector show").stdout
