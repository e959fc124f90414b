"""The web UI with 100,000 stacks. Times are measured in the browser; `pytest -s` prints them."""

import pytest
from browser import start_gui

MAX_FILE_BYTES = 15e6
MAX_FIRST_VIEW_MS = 2000
MAX_CLICK_MS = 200

# Measures from the click to the end of the first animation frame in which no element is busy.
TIMED_CLICK_SCRIPT = """
    const [element, returnResult] = arguments, startMs = performance.now();
    element.click();
    (function pollBusyState() {
        requestAnimationFrame(() => document.querySelector("[aria-busy=true]")
            ? pollBusyState() : setTimeout(() => returnResult(performance.now() - startMs)));
    })();"""

CLICK_TARGETS = [("nav a", "Flame graph"), (".switch", "Inverted"), ("nav a", "Functions"),
                 (".grid-body > *", "call_digit_7"), ("nav a", "Callers"), ("nav a", "Source"),
                 ("nav a", "Disassembly"), ("nav a", "Leaks"), (".tabs a", "Allocated"),
                 ("nav a", "Types"), ("nav a", "Timeline"), ("nav a", "Flame graph"),
                 ("button.sample", "1"), ("nav a", "Summary")]


@pytest.fixture
def large_html_path(workspace, build_program):
    workspace.run_collect("-H", "on", "-S", "0.05", build_program("many_stacks.c"))
    assert workspace.get_report("-header")["stacks"] >= 100000
    workspace.get_report_text("-html", "page.html")
    return workspace.directory / "page.html"


def test_html_file_is_within_the_size_limit_and_complete(large_html_path, page):
    print(f"\n{large_html_path.stat().st_size / 1e6:.1f} MB")
    assert large_html_path.stat().st_size < MAX_FILE_BYTES
    page.open_url(large_html_path.as_uri() + "#view=heap&tab=allocs")
    assert "200,000 blocks, from 100,000 stacks" in page.get_text(".view-footer")


def measure_latencies(page, url):
    page.open_url(url)
    latencies_ms = {"first view": page.driver.execute_script("return performance.now()")}
    for index, (selector, text) in enumerate(CLICK_TARGETS):
        page.driver.execute_async_script("setTimeout(arguments[0], 1000)")  # user think time
        element = page.find_element(selector, text)
        latencies_ms[f"{index} {text}"] = page.driver.execute_async_script(TIMED_CLICK_SCRIPT,
                                                                           element)
    return latencies_ms


@pytest.mark.long
@pytest.mark.parametrize("ui_mode", ["html", "gui"])
def test_load_and_click_latencies_are_within_limits(workspace, large_html_path, page, ui_mode):
    urls = (large_html_path.as_uri() if ui_mode == "html" else start_gui(workspace, "run.er")[1]
            for _ in range(3))
    run_latencies = [measure_latencies(page, url) for url in urls]
    # The minimum of 3 runs, since other load on the machine can only increase the times.
    min_latencies_ms = {
        step_name: round(min(latencies_ms[step_name] for latencies_ms in run_latencies))
        for step_name in run_latencies[0]}
    print(f"\n{ui_mode}, ms: {min_latencies_ms}")
    assert min_latencies_ms.pop("first view") < MAX_FIRST_VIEW_MS
    assert max(min_latencies_ms.values()) < MAX_CLICK_MS
