"""`-j on`, against programs whose allocations, times and waits are known by construction."""

import os
import re
import signal
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from harness import (ROOT, TARGETS_DIRECTORY, get_round_count, get_tracer_pid, index_by_name,
                     sum_bytes_by_function, wait_until)

SOURCES_DIRECTORY = TARGETS_DIRECTORY / "java"
APP_CLASS, STORAGE_CLASS = "com.yourorg.App", "com.yourorg.App$Storage"
EXACT_FLAGS = ["-j", "on", "--heap-sample", "1"]


@pytest.fixture(scope="session")
def java_command(programs_directory):
    """The command prefix that runs a class from test/targets/java."""
    classes_directory = programs_directory / "classes"
    subprocess.run(["javac", "-d", classes_directory, *SOURCES_DIRECTORY.rglob("*.java")],
                   check=True, umask=0o022)
    return ["java", "-cp", classes_directory]


def get_blamed_bytes(workspace, clauses, *settings):
    rows = workspace.get_report(*settings, "-blame", clauses)["rows"]
    return {row["name"]: row["bytes"] for row in rows}


def count_logged_requests(workspace, *settings):
    rows = workspace.get_functions("i.alloc", *settings, "-focus", "Logger.logMessage")
    return rows[STORAGE_CLASS + ".storeRecord"]["i.alloc"]


def find_line_number(text):
    lines = (SOURCES_DIRECTORY / "com/yourorg/App.java").read_text().splitlines()
    return next(line_number for line_number, line in enumerate(lines, 1) if text in line)


def start_server(workspace, java_command, *options, request_count=1000):
    server = workspace.start_program(*java_command, *options, APP_CLASS, request_count, "more")
    assert server.stdout.readline() == "ready\n"
    return server


def serve_batch(server):
    server.stdin.write(".")
    server.stdin.flush()
    assert server.stdout.readline() == "served\n"


def has_agent_thread(pid):
    ps_result = subprocess.run(["ps", "-L", "-o", "comm=", "-p", str(pid)], capture_output=True)
    return b"perfdbg" in ps_result.stdout


def get_child_jvm_pid(workspace, parent):
    return int(workspace.run_program("pgrep", "-P", parent.pid, "java").stdout)


def list_agent_libraries(pid):
    fields = Path(f"/proc/{pid}/maps").read_text().split()
    return {Path(field) for field in fields if "perfdbg-java" in field}


def attach_collector(workspace, target, *flags):
    collect_process = workspace.start_perfdbg("collect", "-O", "run.er", "-j", "on", *flags, "-P",
                                              target.pid)
    wait_until(lambda: has_agent_thread(target.pid), "the agent thread starts")
    return collect_process


def test_every_allocation_is_counted(workspace, java_command):
    workspace.run_collect(*EXACT_FLAGS, *java_command, APP_CLASS, 20000)
    logger_filter = ["-focus", "Logger.logMessage"]
    assert get_blamed_bytes(workspace, "type byte[] ignore java,sun,org.server",
                            *logger_filter) == {APP_CLASS: 20000 * 4096,
                                                STORAGE_CLASS: 20000 * 3072}
    assert get_blamed_bytes(workspace, "type [B ignore java,sun,org.server target com.yourorg",
                            *logger_filter) == {APP_CLASS: 20000 * 1024,
                                                STORAGE_CLASS: 20000 * 3072}

    types_report = workspace.get_report(*logger_filter, "-types")
    assert not types_report["estimated"]
    assert [(row["name"], row["blocks"], row["binuse"]) for row in types_report["rows"]] == [
        ("byte[]", 40000, None)]
    stack = workspace.get_report("-allocs")["rows"][0]["stack"]
    assert [frame["function"] for frame in stack] == [
        "org.server.Logger.logMessage", STORAGE_CLASS + ".storeRecord",
        APP_CLASS + ".handleRequest", APP_CLASS + ".serveRequests", APP_CLASS + ".main"]
    assert stack[1]["line"] == find_line_number("// allocation in store")
    source_report = workspace.get_report("-addpath", SOURCES_DIRECTORY, *logger_filter, "-metrics",
                                         "i.balloc", "-source", "App.java")
    row = source_report["rows"][find_line_number("// allocation in handleRequest") - 1]
    assert "allocation in handleRequest" in row["text"] and row["i.balloc"] == 20000 * 1024


def test_sampled_allocations_are_unbiased(workspace, java_command):
    workspace.run_collect("-j", "on", *java_command, APP_CLASS, 1 << 20)
    assert get_blamed_bytes(workspace,
                            "type byte[] ignore java,jdk,sun,org.server") == pytest.approx(
                                {APP_CLASS: 4 << 30, STORAGE_CLASS: 3 << 30}, rel=0.15)
    target_bytes = get_blamed_bytes(workspace, "ignore java,jdk,sun,org.server target com.yourorg")
    assert target_bytes == pytest.approx({APP_CLASS: 1 << 30, STORAGE_CLASS: 3 << 30}, rel=0.15)
    assert workspace.get_report("-types")["estimated"]
    assert "estimates" in workspace.get_report_text("-blame", "type [B")


def read_cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def assert_cpu_fractions(workspace):
    rows = workspace.get_functions("e.totalcpu:i.totalcpu")
    total_seconds = rows["<Total>"]["i.totalcpu"]
    for name, expected_fraction in ("spin60Percent", 0.6), ("spin30Percent",
                                                            0.3), ("spin10Percent", 0.1):
        cpu_time = rows["Split." + name]["i.totalcpu"]
        assert cpu_time / rows["Split.runRound"]["i.totalcpu"] == pytest.approx(expected_fraction,
                                                                                abs=0.05)
    assert rows["Split.runSteps"]["e.totalcpu"] > 0.75 * total_seconds
    return total_seconds


def test_cpu_time_of_a_launched_jvm_is_attributed(workspace, java_command):
    time_wrapper = ["bash", "-c", "TIMEFORMAT='%U %S'; time \"$@\"", "-"]
    result = workspace.run_collect("-j", "on", "-p", "2", *time_wrapper, *java_command, "Split",
                                   35000)
    expected_seconds = sum(map(float,
                               re.search(r"^([\d.]+) ([\d.]+)$", result.stderr, re.M).groups()))
    assert assert_cpu_fractions(workspace) == pytest.approx(expected_seconds, rel=0.02)


def test_cpu_time_of_code_compiled_before_the_attach_is_attributed(any_user_workspace,
                                                                   java_command):
    target = any_user_workspace.start_program(*java_command, "Split", 0)
    assert target.stdout.readline() == "warm\n"
    collect_process = attach_collector(any_user_workspace, target, "-p", "2")
    min_cpu_seconds = read_cpu_seconds(target.pid) + 7
    wait_until(lambda: read_cpu_seconds(target.pid) > min_cpu_seconds,
               "the JVM uses 7 s of CPU time")
    assert target.communicate("end") == ("0\n", "")
    assert collect_process.wait() == 0
    assert_cpu_fractions(any_user_workspace)


@pytest.mark.parametrize("flags", [[], ["-s", "on"]])
def test_monitor_waits_are_attributed_to_their_objects(workspace, java_command, flags):
    workspace.run_collect("-j", "on", *flags, *java_command, "Waits")
    locks = {row["name"].split("#")[0]: row for row in workspace.get_report("-locks")["rows"]}
    for name, lock_kind, waiter_function in [
            ("Waits$ContendedLock", "monitor", "Waits.enterObjectMonitor"),
            ("Waits.class", "monitor", "Waits.enterClassMonitor"),
            ("Waits$WaitTarget", "Object.wait", "Waits.waitOnObject")]:
        lock = locks[name]
        assert (lock["kind"], lock["syncn"]) == (lock_kind, 5)
        assert lock["sync"] >= 0.15
        assert waiter_function in [frame["function"] for frame in lock["waiters"][0]["stack"]]
    assert "Waits" in next(iter(locks))
    rows = workspace.get_functions("i.syncn:i.total")
    assert not any("ObjectMonitor::" in name for name, row in rows.items() if row["i.syncn"])
    assert rows["Waits.sleep50Ms"]["i.total"] > 0.3


def test_jni_frames_and_deep_stacks_are_recorded(workspace, java_command, build_program):
    library = build_program("java/codec.c", "-shared", "-fPIC")
    workspace.run_collect(*EXACT_FLAGS, *java_command, "Codec", library)
    assert sum_bytes_by_function(workspace.get_report("-inuse"))["Java_Codec_open"] == 123450
    callers_report = workspace.get_report("-metrics", "i.totalcpu", "-csingle", "Java_Codec_encode")
    assert callers_report["rows"][0]["name"] == "Codec.encode"
    deep_rows = workspace.get_report("-focus", "Codec.allocateAtDepth", "-allocs")["rows"]
    assert sorted((len(row["stack"]), row["stack"][-1]["function"]) for row in deep_rows) == [
        (1002, "Codec.main"), (4097, "<Truncated-stack>")]


def test_pause_resume_and_sample_points_apply_to_the_agent(workspace, java_command):
    shell = workspace.start_perfdbg()

    def run_shell_command(line):
        shell.stdin.write(line + "; echo done\n")
        shell.stdin.flush()
        wait_until(lambda: shell.stdout.readline() == "done\n", line)

    pipes = {}
    for name, mode in ("stdin", "w"), ("stdout", "r"):
        os.mkfifo(workspace.directory / name)
        pipes[name] = os.fdopen(os.open(workspace.directory / name, os.O_RDWR), mode)
    server = SimpleNamespace(**pipes)
    run_shell_command(
        "collector java on; collector heaptrace sample 1; collector store experiment run.er")
    run_shell_command(
        f"collector enable; debug java; run -cp {java_command[-1]} {APP_CLASS} 1000 more "
        "<stdin >stdout &")
    with server.stdin, server.stdout:
        assert server.stdout.readline() == "ready\n"
        for batch_count, subcommand in enumerate(["pause", "resume", "sample record last",
                                                  "disable"], 1):
            for _ in range(batch_count):
                serve_batch(server)
            run_shell_command("collector " + subcommand)
    shell.communicate("wait\n")
    assert count_logged_requests(workspace) == 1000 + 3000 + 4000
    assert count_logged_requests(workspace, "-sample_select", "last") == 4000


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
def test_attached_jvm_keeps_running_after_recorder_termination(unprivileged_workspace, java_command,
                                                               signal_number):
    workspace = unprivileged_workspace
    server = start_server(workspace, java_command, "-Xcheck:jni")
    fd_count = None
    for _ in range(get_round_count(2, 20)):
        collect_process = attach_collector(workspace, server, "-p", "hi", "--heap-sample", "1")
        serve_batch(server)
        server.stdin.write(".")
        server.stdin.flush()
        os.kill(get_tracer_pid(server.pid), signal_number)
        collect_process.communicate()
        assert server.stdout.readline() == "served\n"
        wait_until(lambda: not has_agent_thread(server.pid), "the agent thread exits")
        fd_count = fd_count or len(os.listdir(f"/proc/{server.pid}/fd"))
    assert len(os.listdir(f"/proc/{server.pid}/fd")) == fd_count

    collect_process = attach_collector(workspace, server, "--heap-sample", "4096")
    for _ in range(20):
        serve_batch(server)
    assert len(list_agent_libraries(server.pid)) == 1
    assert server.communicate("") == ("", "")
    assert collect_process.wait() == server.returncode == 0
    assert count_logged_requests(workspace) == pytest.approx(20000, rel=0.15)
    assert "no symbols" not in workspace.run_perfdbg("print", "-functions", "run.er").stderr


def test_launched_jvm_keeps_running_after_sigkill_of_the_recorder(workspace, java_command):
    collect_process = workspace.start_perfdbg("collect", *EXACT_FLAGS, *java_command, APP_CLASS,
                                              100000, "more")
    assert collect_process.stdout.readline() == "ready\n"
    pid = get_child_jvm_pid(workspace, collect_process)
    [library] = list_agent_libraries(pid)
    os.kill(get_tracer_pid(pid), signal.SIGKILL)
    serve_batch(collect_process)
    assert library.exists()
    collect_process.communicate("")
    assert not library.exists()


def test_javac_writes_the_same_classes(workspace):
    class_names = [f"C{class_index}" for class_index in range(300)]
    for class_name, next_class_name in zip(class_names, class_names[1:] + class_names[:1]):
        (workspace.directory / f"{class_name}.java").write_text(
            f"import java.util.*; class {class_name}<T> {{ "
            f"List<{next_class_name}<T>> all = new ArrayList<>();"
            f' String show() {{ return "{class_name}" + '
            "all.stream().map(x -> x.show()).count(); } }")
    source_names = [class_name + ".java" for class_name in class_names]
    baseline_result = workspace.run_program("javac", "-d", "baseline", *source_names)
    traced_result = workspace.run_collect("-j", "on", "-H", "on", "javac", "-d", "traced",
                                          *source_names)
    assert traced_result.stdout == baseline_result.stdout
    assert len(list((workspace.directory / "traced").iterdir())) == len(class_names)
    workspace.run_program("diff", "-r", "baseline", "traced")
    assert "com.sun.tools.javac.comp.Attr" in get_blamed_bytes(workspace, "ignore java.")


def test_jvm_started_by_a_script_is_recorded_and_its_source_is_found(workspace):
    source_directory = workspace.directory / "src/main/java/shop"
    source_directory.mkdir(parents=True)
    (source_directory / "Größe.java").write_text(
        "package shop;\nclass Größe { static Object 𝑥;\npublic static void main(String[] all) {\n"
        '𝑥 = new Größe(); System.out.println(String.join("|", all) + System.getenv()); } }\n')
    workspace.run_program("javac", "-d", "target/classes", source_directory / "Größe.java")
    script = ["sh", "-c", "cd target; java -cp classes shop.Größe 'a b' c; true"]
    traced_result = workspace.run_collect(*EXACT_FLAGS, *script)
    assert traced_result.stdout == workspace.run_program(*script).stdout
    assert index_by_name(workspace.get_report("-types"))["shop.Größe"]["blocks"] == 1
    assert "𝑥 = new Größe()" in workspace.get_report_text("-source", "Größe.main")


def test_jvm_recorded_without_the_java_flag_prints_a_hint(workspace, java_command):
    baseline_result = workspace.run_program(*java_command, "Split", 2000)
    traced_result = workspace.run_collect(*java_command, "Split", 2000)
    assert traced_result.stdout == baseline_result.stdout
    assert "-j on" in traced_result.stderr


@pytest.mark.parametrize("options", [[], ["-XX:-UsePerfData"]])
def test_jvm_with_attach_disabled_is_unaffected(workspace, java_command, options):
    server = start_server(workspace, java_command, "-XX:+DisableAttachMechanism", *options)
    result = workspace.run_collect("-j", "on", "-t", "0.5", "-P", server.pid)
    assert "DisableAttachMechanism" in result.stderr
    assert server.communicate(".") == ("served\n", "")


def test_thread_blocked_before_the_attach_has_a_java_stack(workspace, java_command):
    server = start_server(workspace, java_command)
    workspace.run_collect("-j", "on", "-t", "5", "-P", server.pid)
    assert workspace.get_functions("i.sleep")[APP_CLASS + ".main"]["i.sleep"] > 0
    assert server.communicate(".") == ("served\n", "")


def test_jvm_perf_map_names_compiled_methods(workspace, java_command):
    workspace.run_collect(*java_command, "-XX:+PreserveFramePointer",
                          "-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit", "-XX:-Inline",
                          "Split", 5000)
    Path(f"/tmp/perf-{workspace.get_report('-processes')['rows'][0]['pid']}.map").unlink()
    assert list(workspace.get_functions("e.totalcpu"))[1] == "Split.runSteps"
    assert "Split.spin60Percent" in workspace.get_functions("i.totalcpu")


def test_jvm_without_a_sigquit_handler_keeps_running_after_the_attach(workspace, java_command):
    server = start_server(workspace, java_command, "-Xrs")
    collect_process = attach_collector(workspace, server)
    assert server.communicate(".") == ("served\n", "")
    assert collect_process.wait() == 0


def test_malformed_agent_messages_are_counted_as_lost_events(workspace, build_program):
    # perfdbg detects a Java launcher by the string "libjli.so"; an rpath embeds that string.
    mock_launcher = build_program("java/java.c", "-Wl,-rpath,libjli.so", f"-I{ROOT}/src")
    workspace.run_collect("-j", "on", mock_launcher)
    assert workspace.get_report("-types")["rows"]
    print_result = workspace.run_perfdbg("print", "-blame", "", "-locks", "-lines", "run.er")
    assert "events were lost" in print_result.stderr


def test_jvm_output_is_unchanged_by_high_frequency_sampling(workspace, java_command):
    baseline_result = workspace.run_program(*java_command, "UnwindStress", get_round_count(20, 400))
    traced_result = workspace.run_collect("-j", "on", "-p", "200u", *java_command, "UnwindStress",
                                          get_round_count(20, 400))
    assert traced_result.stdout == baseline_result.stdout
    assert workspace.get_functions("i.totalcpu")["UnwindStress.overflowStack"]["i.totalcpu"] > 0


def test_jvm_in_a_container_is_recorded(workspace, java_command):
    unshare_command = ["unshare", "--map-root-user", "--pid", "--fork", "--mount-proc",
                       "--kill-child"]
    if workspace.run_program(*unshare_command, "true", expected_status=None).returncode:
        pytest.skip("cannot create user and PID namespaces")
    script = 'cd "$0" && mount -t tmpfs none /tmp && cp Split.* /tmp && exec java -cp /tmp Split 0'
    target = workspace.start_program(*unshare_command, "sh", "-c", script, java_command[-1])
    assert target.stdout.readline() == "warm\n"
    workspace.run_collect("-j", "on", "-t", "2", "-P", get_child_jvm_pid(workspace, target))
    assert target.communicate("end") == ("0\n", "")
    assert list(workspace.get_functions("e.totalcpu"))[1] == "Split.runSteps"


def test_missing_jvm_is_reported(workspace):
    workspace.run_collect("-j", "on", "true")
    result = workspace.run_perfdbg("print", "-functions", "run.er")
    assert "no JVM was recorded" in result.stdout + result.stderr
