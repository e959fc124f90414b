"""Repeated attach and detach on real servers under load."""

import os
import random
import signal
import socket
import time
from contextlib import suppress
from pathlib import Path

from harness import get_round_count, get_tracer_pid, has_exited, read_proc_status, wait_until


class RedisServer:
    """A server on a Unix socket, with known data, under redis-benchmark."""

    def __init__(self, workspace):
        self.workspace = workspace
        with open(workspace.directory / "redis.log", "w") as log_file:
            self.server = workspace.start_program("redis-server", "--port", "0", "--unixsocket",
                                                  "redis.sock", "--save", "",
                                                  "--enable-debug-command", "yes", stdout=log_file)
        wait_until((workspace.directory / "redis.sock").exists, "Redis listens")
        self.run_command("debug", "populate", "10000")
        # redis-benchmark repeatedly writes the same value to one key, so `digest` is constant.
        self.run_command("set", "busy", "value")
        self.digest = self.run_command("debug", "digest")
        self.load_generator = workspace.start_program("redis-benchmark", "-s", "redis.sock", "-c",
                                                      "8", "--csv", "-n", "2000000000", "set",
                                                      "busy", "value")
        self.wait_for_requests()

    def run_command(self, *arguments):
        return self.workspace.run_program("redis-cli", "-s", "redis.sock", *arguments).stdout

    def get_statistic(self, name):
        fields = dict(line.split(":", 1)
                      for line in self.run_command("info").splitlines() if ":" in line)
        return int(fields[name])

    def wait_for_requests(self):
        expected_count = self.get_statistic("total_commands_processed") + 2000
        wait_until(lambda: self.get_statistic("total_commands_processed") > expected_count or
                   self.load_generator.poll() is not None, "Redis serves 2000 more requests")

    def list_fd_targets(self):
        link_targets = []
        for link in Path(f"/proc/{self.server.pid}/fd").iterdir():
            with suppress(FileNotFoundError):
                link_targets.append(os.readlink(link))
        return link_targets

    def count_resources(self):
        """Count the server's file descriptors, and the mappings that are not its allocator's."""
        wait_until(lambda: sum(name.startswith("socket:") for name in self.list_fd_targets()) == 9,
                   "only the listener and the 8 load sockets are open")
        mappings = map(str.split, Path(f"/proc/{self.server.pid}/maps").read_text().splitlines())
        return (len(self.list_fd_targets()),
                sum(len(fields) > 5 or fields[1] != "rw-p" for fields in mappings))

    def attach_collector(self):
        return self.workspace.start_perfdbg("collect", "-H", "on", "-p", "hi", "-A", "off", "-O",
                                            "run.er", "-P", self.server.pid)

    def record_under_load(self):
        collect_process = self.attach_collector()
        assert "recording" in collect_process.stderr.readline()
        self.wait_for_requests()
        collect_process.terminate()
        collect_process.communicate()
        assert collect_process.returncode == 0

    def assert_healthy(self):
        self.wait_for_requests()
        # redis-benchmark exits at the first failed request.
        assert self.load_generator.poll() is None, self.load_generator.stderr.read()
        assert self.get_statistic("total_error_replies") == 0
        assert self.run_command("debug", "digest") == self.digest


def test_repeated_recordings_leak_no_resources_in_redis(any_user_workspace):
    redis = RedisServer(any_user_workspace)
    redis.record_under_load()
    resource_counts = redis.count_resources()
    for _ in range(get_round_count(8, 200)):
        redis.record_under_load()
    assert any_user_workspace.get_functions("i.alloc")["processCommand"]["i.alloc"] > 0
    redis.assert_healthy()
    assert redis.count_resources() == resource_counts


def test_redis_keeps_serving_after_sigkill_of_perfdbg_at_a_random_time(any_user_workspace):
    redis = RedisServer(any_user_workspace)
    redis.record_under_load()
    resource_counts = redis.count_resources()
    for round_index in range(get_round_count(10, 50)):
        collect_process = redis.attach_collector()
        recorder_pid = wait_until(lambda: get_tracer_pid(redis.server.pid), "Redis is traced")
        if round_index % 2:  # odd rounds kill during the detach, even ones during the attach
            assert "recording" in collect_process.stderr.readline()
            collect_process.terminate()
        time.sleep(random.uniform(0, 0.3) ** 2)
        for pid in random.choice([[recorder_pid], [collect_process.pid],
                                  [collect_process.pid, recorder_pid]]):
            if not has_exited(pid):
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        collect_process.communicate()
        wait_until(lambda: has_exited(recorder_pid), "the recorder exits")
        redis.assert_healthy()
        any_user_workspace.run_program("sh", "-c", "rm -rf run.er*")
    redis.record_under_load()
    assert redis.count_resources() == resource_counts


NGINX_CONFIG = """
daemon off; worker_processes 2; pid nginx.pid; error_log stderr;
events {}
http {
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .;
    scgi_temp_path .;
    server { listen unix:nginx.sock; return 200 "hello"; }
}
"""


def test_tree_attaches_to_existing_nginx_workers(unprivileged_workspace):
    workspace = unprivileged_workspace
    (workspace.directory / "nginx.conf").write_text(NGINX_CONFIG)
    master = workspace.start_program("nginx", "-e", "stderr", "-p", workspace.directory, "-c",
                                     "nginx.conf")

    def list_worker_pids():
        return {int(entry.name) for entry in Path("/proc").glob("[0-9]*")
                if read_proc_status(entry.name, "PPid") == str(master.pid)}

    def send_request():
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(str(workspace.directory / "nginx.sock"))
            connection.sendall(b"GET / HTTP/1.0\r\n\r\n")
            assert connection.makefile("rb").read().endswith(b"hello")

    wait_until(lambda: len(list_worker_pids()) == 2, "nginx starts 2 workers")
    worker_pids = list_worker_pids()
    collect_process = workspace.start_recording("-H", "on", "--tree", "-P", master.pid)
    for _ in range(50):
        send_request()
    collect_process.terminate()
    assert collect_process.wait() == 0
    send_request()
    assert list_worker_pids() == worker_pids
    assert {row["pid"]
            for row in workspace.get_report("-processes")["rows"]} == worker_pids | {master.pid}
    assert workspace.get_functions("i.alloc")["ngx_event_accept"]["i.alloc"] >= 50
