"""`perfdbg gui`: the Collector panel, and the HTTP server's access control."""

import http.client
import json
import signal
import socket
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from browser import start_gui
from harness import ROOT, get_tracer_pid, has_exited, wait_until
from selenium.webdriver import Keys

SERVER_SOURCE = ROOT / "examples" / "server.c"


def wait_for_state(page, expected_state):
    wait_until(lambda: page.get_text(".toolbar .state") == expected_state,
               f"the panel shows {expected_state}")


def submit_command(page, command):
    page.send_keys("#command", command, Keys.ENTER)


def get_traced_pid(page):
    return int(page.find_element(".toolbar .path", "pid").text.split()[1])


def test_program_is_run_paused_sampled_and_stopped(workspace, build_program, page):
    server, url = start_gui(workspace)
    page.open_url(url)
    page.click_element(".switch", "Heap")
    page.find_element(".log .command", "collector heaptrace on")
    page.send_keys("#program", str(build_program(SERVER_SOURCE)))
    page.click_element("button", "Run")
    wait_for_state(page, "recording")
    pid = get_traced_pid(page)

    gauge_values = set()
    gauge_selector = "[aria-label='Heap in use'] output"
    wait_until(lambda: gauge_values.add(page.get_text(gauge_selector)) or len(gauge_values) > 3,
               "the heap gauge changes")
    page.click_element("button", "Pause")
    wait_for_state(page, "paused")
    page.click_element("button", "Resume")
    wait_for_state(page, "recording")
    page.send_keys(".input-group input", "it's warm")
    page.click_element("button", "Sample")
    submit_command(page, "functions")
    page.find_element(".log .output", "cache_reply")

    page.open_view("Summary")
    initial_value = page.get_values(".tiles")[0]
    wait_until(lambda: page.get_values(".tiles")[0] > initial_value, "the summary is updated")

    page.open_view("Collector")
    page.click_element("button", "Stop")
    wait_for_state(page, "no process")
    wait_until(lambda: has_exited(pid), "the program exits")
    samples = workspace.get_report("-samples", experiment="test.1.er")["rows"]
    explicit_points = [(row["point"], row["label"]) for row in samples if row["point"] != "period"]
    assert explicit_points[:4] == [("open", ""), ("pause", ""), ("resume", ""),
                                   ("manual", "it's warm")]
    page.click_element("a", "See the profile")
    leaked_bytes = workspace.get_report("-leaks", experiment="test.1.er")["bytes"]
    wait_until(lambda: page.get_values(".tile.alert") == [leaked_bytes],
               "the summary shows the leaks")

    assert not page.close()
    server.send_signal(signal.SIGINT)
    assert server.wait() == 0


def test_attached_process_keeps_running_after_stop_and_detach(workspace, build_program, page):
    target = workspace.start_program(build_program(SERVER_SOURCE))
    page.open_url(start_gui(workspace, "-c", "collector heaptrace on")[1])
    page.send_keys("#pid", str(target.pid))
    page.click_element("button", "Attach")
    wait_for_state(page, "recording")
    page.click_element("button", "Find leaks")
    page.find_element(".log .output", "Leaked: ")
    page.click_element("button", "Stop")
    wait_for_state(page, "not recording")
    page.click_element("button", "Record")
    wait_for_state(page, "recording")
    page.click_element("button", "Detach")
    wait_for_state(page, "no process")
    wait_until(lambda: not get_tracer_pid(target.pid), "the process is detached")
    assert target.poll() is None
    assert workspace.get_report("-header", experiment="test.2.er")["rows"][0]["pid"] == target.pid


def test_output_and_errors_are_shown_as_text(workspace, page):
    page.open_url(start_gui(workspace, "sh", "-c", "echo '<img src=x> é'\necho oops >&2; cat")[1])
    page.click_element("button", "Run")
    page.find_element(".log .message", "exited with status 0")
    wait_until(lambda: page.get_text("[aria-label=Output]") == "<img src=x> é\noops\n",
               "the output is shown")
    page.send_keys("#program", Keys.CONTROL, "a", Keys.NULL, "./absent")
    page.click_element("button", "Run")
    page.find_element(".log .error", "cannot find the program './absent'")
    assert not page.get_texts("img")


def test_unbounded_output_leaves_the_panel_responsive(workspace, page):
    page.open_url(start_gui(workspace, "yes", "é€")[1])
    page.click_element("button", "Run")
    wait_until(lambda: len(page.get_text("[aria-label=Output]")) > 30000,
               "the output exceeds 30,000 characters")
    page.click_element("button", "Stop")
    wait_for_state(page, "no process")
    assert page.get_text(".log .command") == "collector enable; run &\n\nkill\n"
    assert set(page.get_text("[aria-label=Output]")) == set("é€\n")


def test_buttons_work_while_a_command_blocks(workspace, build_program, page):
    page.open_url(start_gui(workspace, build_program(SERVER_SOURCE, "-O0"))[1])
    submit_command(page, "collector enable; stop in cache_reply; run")
    wait_for_state(page, "halted")
    submit_command(page, "delete all; cont")
    wait_for_state(page, "recording")
    page.click_element("button", "Pause")
    wait_for_state(page, "paused")
    page.click_element("button", "Stop")
    wait_for_state(page, "no process")


class GuiClient:
    """Starts a `perfdbg gui` server, and sends HTTP requests to it."""

    def __init__(self, workspace, *arguments):
        self.process, url = start_gui(workspace, *arguments)
        self.port = urlsplit(url).port
        self.token = url.partition("token=")[2]

    def send_request(self, path, body=None, headers=None, token="{token}", **parameters):
        query = {"token": token and token.format(token=self.token)} | parameters
        request_target = path + "?" + "&".join(f"{key}={value}"
                                               for key, value in query.items() if value is not None)
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        # The server can reject the request and close the connection before the body is sent.
        with suppress(BrokenPipeError, ConnectionResetError):
            connection.request("POST" if body else "GET", request_target, body,
                               {key: value.format(port=self.port)
                                for key, value in (headers or {}).items()})
        with connection.getresponse() as response:
            return response.status, response.read().decode()

    def run_command(self, command):
        """Run `command`, and return the text of every entry in the shell's log."""
        command_number = json.loads(self.send_request("/command", command)[1])["number"]

        def get_status_if_done():
            server_status = json.loads(self.send_request("/status")[1])
            return server_status["done"] >= command_number and server_status

        server_status = wait_until(get_status_if_done, "the command completes")
        return [entry["text"] for entry in server_status["log"]["shell"]]


START_COMMAND = "debug touch started; run"


@pytest.mark.parametrize("request_overrides", [
    {"token": None}, {"token": ""}, {"token": "0" * 32}, {"token": "{token}0"},
    {"token": "{token:.31}"},
    {"headers": {"Host": "example.test"}}, {"headers": {"Host": "example.test:{port}"}},
    {"headers": {"Host": "127.0.0.1.example.test"}}, {"headers": {"Host": ""}},
    {"headers": {"Origin": "http://example.test"}}, {"headers": {"Origin": "null"}},
    {"headers": {"Origin": "http://127.0.0.1:1"}},
    {"headers": {"Host": "example.test", "Origin": "http://example.test"}},
], ids=str)
def test_request_with_invalid_token_host_or_origin_is_rejected(workspace, request_overrides):
    client = GuiClient(workspace)
    for path, body in ("/", None), ("/status", None), ("/query", None), ("/command", START_COMMAND):
        http_status, response_text = client.send_request(path, body, **request_overrides)
        assert http_status == 403 and client.token not in response_text
    assert client.run_command("echo marker") == ["echo marker\n", "marker\n"]
    assert not (workspace.directory / "started").exists()
    client.run_command(START_COMMAND)
    assert (workspace.directory / "started").exists()


def test_oversized_request_is_rejected(workspace):
    client = GuiClient(workspace)
    large_body = f"{START_COMMAND} #{'x' * 70000}".encode()
    assert client.send_request("/command", large_body)[0] == 413
    assert client.send_request("/command", iter([large_body]))[0] == 413
    assert client.send_request("/command", START_COMMAND, {"Cookie": "x" * 40000})[0] == 431
    assert client.run_command("echo marker") == ["echo marker\n", "marker\n"]


def test_request_through_a_forwarded_port_is_accepted(workspace):
    headers = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    assert GuiClient(workspace).send_request("/command", "echo", headers)[0] == 200


def test_listens_on_loopback_only_with_a_new_token(workspace):
    first_client, second_client = GuiClient(workspace), GuiClient(workspace)
    assert first_client.token != second_client.token and len(first_client.token) == 32
    sockets = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
    assert [local_address for _, local_address, _, state, *_ in sockets
            if state == "0A" and local_address.endswith(f":{first_client.port:04X}")] == [
                f"0100007F:{first_client.port:04X}"]


def test_invalid_queries_return_error_messages(workspace):
    workspace.run_collect("true")
    client = GuiClient(workspace, "run.er")
    assert client.send_request("/absent")[0] == 404
    assert client.send_request("/query")[0] == 400
    for parameters, expected_reason in (
            ({"name": ""}, "unknown query"), ({"name": "outfile+x"}, "unknown query"),
            ({"name": "vector+stacks"}, "unknown metric vector"), ({"name": "disasm"}, "usage"),
            ({"name": "source+/etc/passwd"}, "no recorded stack"),
            ({"name": "totals", "time": "2-1"}, "is not a time range"),
            ({"name": "totals", "threads": "%ff"}, "no thread")):
        response_text = client.send_request("/query", **parameters)[1]
        assert expected_reason in json.loads(response_text)["error"]


def test_invalid_arguments_print_error_messages(workspace):
    with socket.create_server(("127.0.0.1", 0)) as bound_socket:
        result = workspace.run_perfdbg("gui", "--port", bound_socket.getsockname()[1],
                                       expected_status=1)
    assert "Address already in use" in result.stderr and not result.stdout
    assert "a port" in workspace.run_perfdbg("gui", "--port", "70000", expected_status=2).stderr
    assert "absent.er" in workspace.run_perfdbg("gui", "absent.er", expected_status=1).stderr


def test_browser_reads_the_token_from_a_private_file(workspace):
    opener_script = workspace.directory / "xdg-open"
    opener_script.write_text('#!/bin/sh\necho "$1" > opening && mv opening opened\n')
    opener_script.chmod(0o755)
    server = workspace.start_perfdbg("gui", env={"DISPLAY": ":99",
                                                 "PATH": f"{workspace.directory}:/usr/bin:/bin"})
    url = server.stdout.readline().strip()
    wait_until((workspace.directory / "opened").exists, "xdg-open runs")
    redirect_file = Path((workspace.directory / "opened").read_text().strip())
    assert url in redirect_file.read_text() and redirect_file.stat().st_mode & 0o077 == 0
    server.terminate()
    assert server.wait() == 0 and not redirect_file.exists()


@pytest.mark.parametrize("shutdown_method", ["quit", signal.SIGTERM])
def test_shutdown_closes_the_experiment_and_kills_the_program(workspace, build_program,
                                                              shutdown_method):
    client = GuiClient(workspace, build_program(SERVER_SOURCE))
    client.run_command("collector enable; run &")
    pid = json.loads(client.send_request("/status")[1])["process"]["pid"]
    if shutdown_method == "quit":
        client.send_request("/command", shutdown_method)
    else:
        client.process.send_signal(shutdown_method)
    assert client.process.wait() == 0 and has_exited(pid)
    assert workspace.get_report("-header", experiment="test.1.er")["rows"][0]["state"] == "complete"
