"""Programs that detect side effects of profiling, and that declare their expected allocations.

Each prints "ok" last if its checks pass. Its header comment contains these directives:

    build: COMMAND                a variant to build, with {src} and {out}
    plugin: COMMAND               a library to build, whose path is the program's argument
    skip: MODE                    a recording mode that does not support this program
    expect: FUNC METRIC=N ...     FUNC's inclusive metrics, over all threads and processes
"""

import re

import pytest
from harness import TARGETS_DIRECTORY, index_by_name

FLAGS_BY_MODE = {
    "heap": "-H on",
    "clock": "-p hi",
    "both": "-H on -p hi",
    "sync": "-H on -p hi -s all",
    "pages": "-H on --address-space on -S 0.05",
    "trap": "-H on --breakpoints trap",
}
# Without --long, every variant runs in the mode "both". The other modes run only the first variant
# of these programs.
DEFAULT_PROGRAMS_BY_MODE = {
    "trap": {"alloc_api", "cxx_new", "fork_spawn"},
    "sync": {"cancel_wait", "cross_thread_free"},
    "heap": {"alloc_api", "fork_spawn"},
    "clock": {"blocking_calls", "signal_handlers"},
    "pages": {"clean_process", "fork_spawn"},
}
SOURCES = sorted((TARGETS_DIRECTORY / "selfcheck").iterdir())


def read_directives(source, directive_name):
    return re.findall(rf"^(?://|!) {directive_name}: *(.+?) *$", source.read_text(), re.MULTILINE)


def list_cases():
    for source in SOURCES:
        for variant_index, command in enumerate(read_directives(source, "build")):
            for recording_mode in (recording_mode for recording_mode in FLAGS_BY_MODE
                                   if recording_mode not in read_directives(source, "skip")):
                runs_by_default = recording_mode not in DEFAULT_PROGRAMS_BY_MODE or (
                    source.stem in DEFAULT_PROGRAMS_BY_MODE[recording_mode] and variant_index == 0)
                yield pytest.param(source, command, recording_mode,
                                   id=f"{source.stem}-{variant_index}-{recording_mode}", marks=[]
                                   if runs_by_default else [pytest.mark.long])


def assert_clock_profile(workspace, program_name):
    """Assert that all thread time is recorded, with stacks if the run spans 100 clock ticks."""
    lifetime_seconds = sum(thread["lifetime"]
                           for thread in workspace.get_report("-threads")["rows"])
    rows = workspace.get_functions("i.total:i.totalcpu:i.sleep:i.ulock")
    total_row = rows["<Total>"]
    assert total_row["i.totalcpu"] > 0
    assert total_row["i.total"] == pytest.approx(lifetime_seconds, rel=0.05, abs=0.02)
    if total_row["i.totalcpu"] + total_row["i.sleep"] + total_row["i.ulock"] > 0.1:
        object_rows = index_by_name(workspace.get_report("-metrics", "i.total", "-objects"))
        assert object_rows[program_name]["i.total"] > 0
        assert rows.get("<No-stack>", {"i.total": 0})["i.total"] < lifetime_seconds / 2


def run_selfcheck(workspace, build_program, source, command, recording_mode, wrapper_command=()):
    program_argv = [build_program(source, command=line)
                    for line in [command, *read_directives(source, "plugin")]]
    result = workspace.run_program(*wrapper_command, workspace.executable, "collect", "-O",
                                   "run.er", *FLAGS_BY_MODE[recording_mode].split(), *program_argv,
                                   timeout=600)
    assert result.stdout.splitlines()[-1:] == ["ok"]
    if recording_mode == "clock":
        assert_clock_profile(workspace, source.stem)
        return
    rows = workspace.get_report("-metrics", "i.alloc:i.balloc:i.inuse:i.binuse",
                                "-functions")["rows"]
    for function_name, *assignments in map(str.split, read_directives(source, "expect")):
        expected_metrics = {metric: int(value) for metric, value in (assignment.split("=")
                                                                     for assignment in assignments)}
        actual_metrics = {
            metric: sum(row[f"i.{metric}"] for row in rows if row["name"] == function_name)
            for metric in expected_metrics}
        assert actual_metrics == expected_metrics, function_name


@pytest.mark.parametrize("source, command, recording_mode", list_cases())
def test_program_is_unaffected_and_counted_exactly(workspace, build_program, source, command,
                                                   recording_mode):
    run_selfcheck(workspace, build_program, source, command, recording_mode)


@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.stem)
def test_unprivileged_program_is_unaffected_and_counted_exactly(unprivileged_workspace,
                                                                build_program, source):
    run_selfcheck(unprivileged_workspace, build_program, source,
                  read_directives(source, "build")[0], "both")


@pytest.mark.parametrize("online_cpus", ["0-1", "0-7"])
def test_cross_thread_events_are_ordered_for_any_cpu_count(workspace, build_program, online_cpus):
    """The CPU count determines whether a shared counter or a timestamp orders the events."""
    (workspace.directory / "online").write_text(online_cpus + "\n")
    wrapper_command = ["unshare", "--map-root-user", "--mount", "sh", "-c",
                       'mount --bind online /sys/devices/system/cpu/online && exec "$@"', "-"]
    if workspace.run_program(*wrapper_command, "true", expected_status=None).returncode:
        pytest.skip("cannot bind-mount /sys/devices/system/cpu/online")
    source = TARGETS_DIRECTORY / "selfcheck" / "cross_thread_free.c"
    run_selfcheck(workspace, build_program, source, read_directives(source, "build")[0], "both",
                  wrapper_command)
