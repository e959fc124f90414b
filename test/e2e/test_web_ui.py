"""The web UI's views, as an HTML file and from `perfdbg gui`, compared with `perfdbg print`."""

import re

import pytest
from browser import start_gui
from conftest import create_workspace
from harness import ROOT, index_by_name
from selenium.webdriver import Keys

NS_PER_SECOND = 1e9
VIEW_COUNT = 14


@pytest.fixture(params=["html", "gui"])
def open_ui(request, workspace, page):
    """open_ui("a.er") opens the web UI on experiments, after an optional report `setting`."""

    def open_page(*experiments, setting=()):
        if request.param == "gui":
            url = start_gui(workspace, "-c", " ".join(setting), *experiments)[1]
        else:
            flags = [f"-{setting[0]}", *setting[1:]] if setting else []
            workspace.run_perfdbg("print", *flags, "-html", "page.html", *experiments)
            url = (workspace.directory / "page.html").as_uri()
        page.open_url(url)

    open_page.is_file = request.param == "html"
    return open_page


@pytest.fixture(scope="module")
def experiment_pair(build_program):
    """Two experiments; the second allocates 100 more nodes in each of its 60 rounds."""
    with create_workspace() as workspace:
        for name, arguments in ("baseline.er", []), ("increased.er", [100]):
            workspace.run_collect("-H", "on", "-s", "all", "-p", "2", "-S", "0.25",
                                  "--address-space", "on", build_program("web_ui_workload.cpp"),
                                  *arguments, experiment=name)
        yield workspace.directory / "baseline.er", workspace.directory / "increased.er"


@pytest.fixture
def experiment(experiment_pair, workspace):
    (workspace.directory / "run.er").symlink_to(experiment_pair[0])
    return "run.er"


def select_metric(page, metric):
    page.click_element(f".toolbar option[value={metric}]")


def test_summary_links_to_the_leaking_line(workspace, build_program, open_ui, page):
    workspace.run_collect("-H", "on", build_program(ROOT / "examples" / "mem.c", "-O0"))
    open_ui("run.er")
    assert page.get_values(".tile.alert") == [700]
    assert "leak" in page.get_text(".advice")
    page.click_element(".top-list a", "mem.c:6")
    assert "malloc(400)" in page.get_text("[aria-selected=true]")
    leaked_by_line = {int(row[-2]): row[1] for row in page.get_rows("Source") if row[1]}
    assert leaked_by_line == {6: 400, 7: 200, 8: 100, 15: 700}
    page.navigate_to_previous_url()
    assert page.get_text("nav [aria-current=true]").startswith("Summary")


def test_flame_graph_links_to_the_source(workspace, experiment, open_ui, page):
    open_ui(experiment)
    page.open_view("Flame graph")
    select_metric(page, "bleak")
    stack = workspace.get_report("-leaks")["rows"][0]["stack"]
    assert page.get_flame_tooltip(0.5, len(stack))[0] == "Cache::add_nodes"
    page.perform_actions(page.move_to_flame_frame(0.5, len(stack)).click())
    page.click_element(".function-bar a", "Source")
    assert page.get_text("[aria-selected=true]").endswith("last_node = new Node;")
    assert page.get_values("[aria-selected=true]")[0] == workspace.get_report("-leaks")["bytes"]

    page.click_element(".function-bar a", "Disassembly")
    assert "operator new" in page.get_text("[aria-selected=true]")
    assert page.get_values("[aria-selected=true]")[0] == workspace.get_report("-leaks")["bytes"]


def test_flame_graph_zooms_inverts_and_searches(experiment, open_ui, page):
    open_ui(experiment)
    page.open_view("Flame graph")
    select_metric(page, "alloc")
    page.click_element(".switch", "Inverted")
    name, metrics_line, _ = page.get_flame_tooltip(0.1, 1)
    assert name == "Cache::add_nodes" and metrics_line.startswith("Allocs: 1,770 (78.")
    assert page.get_flame_tooltip(0.1, 2)[0] == "main"
    page.perform_actions(page.move_to_flame_frame(0.9, 1).double_click())
    assert page.get_flame_tooltip(0.1, 1)[0] == "Parser::parse_node"
    page.driver.refresh()
    page.wait_until_idle()
    assert page.get_flame_tooltip(0.2, 1)[0] == "Parser::parse_node"
    page.navigate_to_previous_url()
    assert page.get_flame_tooltip(0.1, 1)[0] == "Cache::add_nodes"

    page.send_keys("input[type=search]", "parser")
    red, green, blue = zip(*(page.get_flame_color(x_fraction, 1) for x_fraction in (0.5, 0.95)))
    assert abs(blue[0] - green[0]) < 15 < blue[1] - green[1] and red[1] > green[1]


def test_flame_graph_shows_a_difference(experiment_pair, open_ui, page):
    open_ui(*experiment_pair)
    page.open_view("Flame graph")
    select_metric(page, "alloc")
    page.click_element(".switch", "Inverted")
    page.click_element(".switch", "Difference")
    assert page.get_flame_tooltip(0.5, 1)[:2] == [
        "Cache::add_nodes", "Allocs: 1,770 → 7,770 (+6,000)"]
    assert page.get_flame_tooltip(0.95, 1)[:2] == ["Parser::parse_node", "Allocs: 480 → 480 (+0)"]
    red, _, blue = page.get_flame_color(0.5, 1)
    assert red > blue + 50


def assert_functions_match(workspace, page, selection):
    page.open_view("Functions")
    for metric, scale in ("total", NS_PER_SECOND), ("balloc", 1):
        select_metric(page, metric)
        # Not by name, since the loader and the program each have a `_start`.
        report = workspace.get_report("-metrics", f"ei.{metric}", *selection, "-functions")
        expected_rows = [
            (row["name"], *(round(row[f"{flavor}.{metric}"] * scale) for flavor in "ei"))
            for row in report["rows"]]
        function_names = {name for name, *_ in expected_rows}
        actual_rows = {(row[-2], *row[:2]) for row in page.get_rows("Functions") if row[1] and
                       row[-2] in function_names}
        assert {name for name, *_ in actual_rows} & {"main", "run_parser"}
        assert actual_rows <= set(expected_rows)


def assert_reports_match(workspace, page, selection):
    summary = workspace.get_report(*selection, "-summary")
    page.open_view("Summary")
    for title, metric, scale in (("CPU time", "totalcpu", NS_PER_SECOND),
                                 ("Allocated", "balloc", 1), ("Lock waits", "sync", NS_PER_SECOND),
                                 ("Leaked", "bleak", 1)):
        tile = page.find_element(".tile", title).find_element("tag name", "data")
        assert int(tile.get_attribute("value")) == round(summary[metric] * scale), title

    page.open_view("Types and blame")
    page.click_element(".tabs a", "By class")
    assert {row[-1]: row[:2] for row in page.get_rows("Allocations")} == {
        row["name"]: [row["bytes"], row["blocks"]]
        for row in workspace.get_report(*selection, "-blame", "by class")["rows"]}

    page.open_view("Locks")
    lock = index_by_name(workspace.get_report(*selection, "-locks"))["tree_lock"]
    assert [pytest.approx(lock["sync"]), lock["syncn"], "mutex",
            "tree_lock"] in page.get_rows("Locks")

    page.open_view("Overview")
    assert [int(row[0]) for row in page.get_rows("Samples")] == [
        row["number"] for row in workspace.get_report(*selection, "-overview")["rows"]]

    page.open_view("Statistics")
    switch_count = workspace.get_report(*selection, "-statistics")["voluntary_switches"]
    assert page.get_values(".card:nth-child(2)")[0] == switch_count


def test_wait_that_spans_samples_counts_once(workspace, build_program, open_ui, page):
    workspace.run_collect("-s", "on", "-S", "0.1", build_program("recorder/thread_states.c"),
                          "mixed")
    open_ui("run.er")
    page.drag_timeline(0.25 / page.get_values(".tiles")[0], 0.999)
    time_range = re.search(r"time=([\d.-]+)", page.driver.current_url)[1]
    lock = index_by_name(workspace.get_report("-time_select", time_range,
                                              "-locks"))["contended_lock"]
    page.open_view("Locks")
    lock_rows = [row[::3] for row in page.get_rows("Locks")]
    assert [pytest.approx(lock["sync"]), "contended_lock"] in lock_rows


def test_timeline_drag_matches_time_select(workspace, experiment, open_ui, page):
    open_ui(experiment)
    unfiltered_values = page.get_values(".tiles")
    page.drag_timeline(0.2, 0.7)
    time_range = re.search(r"time=([\d.-]+)", page.driver.current_url)[1]
    start_fraction, end_fraction = (float(time_text) / unfiltered_values[0]
                                    for time_text in time_range.split("-"))
    assert (start_fraction, end_fraction) == pytest.approx((0.2, 0.7), abs=0.06)
    assert_functions_match(workspace, page, ["-time_select", time_range])
    assert_reports_match(workspace, page, ["-time_select", time_range])

    page.click_element(".track-label label", "parser")
    combined_selection = ["-time_select", time_range, "-thread_select", "parser"]
    assert_functions_match(workspace, page, combined_selection)
    assert_reports_match(workspace, page, combined_selection)

    page.open_view("Summary")
    page.click_element("button", "Clear selection")
    assert page.get_values(".tiles") == unfiltered_values


def test_clicking_a_sample_selects_it(workspace, experiment, open_ui, page):
    open_ui(experiment)
    page.click_element("button.sample[title^='Sample 2']")
    summary = workspace.get_report("-sample_select", "2", "-summary")
    tile_texts = {title: page.find_element(".tile", title).text
                  for title in ("Allocated", "Not freed")}
    assert f"{summary['alloc']:,} blocks" in tile_texts["Allocated"]
    # Bytes in use cannot be summed over time buckets, so the HTML file shows n/a.
    assert ("n/a" if open_ui.is_file else f"{summary['inuse']:,} blocks") in tile_texts["Not freed"]


def test_callers_and_callees_view_navigates_to_a_callee(workspace, experiment, open_ui, page):
    open_ui(experiment)
    page.open_view("Functions")
    select_metric(page, "total")
    page.send_keys("input[type=search]", "run_parser")
    page.click_element(".grid-body > *", "run_parser")
    page.open_view("Callers and callees")
    page.click_element("[aria-label=Callees] .grid-body > *", "Parser::parse_node")
    rows = workspace.get_report("-metrics", "a.total", "-csingle", "Parser::parse_node")["rows"]
    for grid_label, role in ("Callers", "caller"), ("Callees", "callee"):
        assert {row[-2]: row[0] for row in page.get_rows(grid_label) if row[0]} == {
            row["name"]: round(row["a.total"] * NS_PER_SECOND)
            for row in rows if row["role"] == role}
    page.navigate_to_previous_url()
    assert page.get_text(".current-function .name") == "run_parser"


def test_views_are_navigable_by_keyboard(experiment, open_ui, page):
    open_ui(experiment)
    page.press_keys("f", "/", *"Cache::add_nodes", Keys.ESCAPE, ".", Keys.DOWN, Keys.ENTER)
    assert page.get_text("[aria-selected=true]").endswith("last_node = new Node;")
    page.press_keys("g", ".", Keys.UP)
    assert page.get_text(".function-bar .name") == "main"
    page.send_keys("input.time", "0.1-0.3", Keys.ENTER)
    assert "time=0.1-0.3" in page.driver.current_url
    page.press_keys(Keys.ESCAPE, Keys.ESCAPE)
    assert "time=" not in page.driver.current_url


def test_command_line_filter_is_applied(workspace, experiment, open_ui, page):
    open_ui(experiment, setting=["focus", "Parser::parse_node"])
    page.find_element(".chip", "focus Parser::parse_node")
    assert "480 blocks" in page.find_element(".tile", "Allocated").text


def test_every_view_fits_in_both_themes(experiment, open_ui, page):
    open_ui(experiment)
    titles = [title[:-1] for title in page.get_texts("nav a") if not title.startswith("Collector")]
    assert len(titles) == VIEW_COUNT
    background_colors = set()
    for width in 1280, 1920:
        page.resize_viewport(width, 800)
        page.click_element("nav button", "theme")
        background_colors.add(page.find_element("body").value_of_css_property("background-color"))
        for title in titles:
            page.open_view(title)
            assert not page.get_texts(".empty") and page.get_text("main"), title
            assert page.driver.execute_script("return document.body.scrollWidth") == width, title
    assert len(background_colors) == 2


def test_view_without_data_names_the_flag_that_records_it(workspace, open_ui, page):
    workspace.run_collect("sleep", "0.05")
    open_ui("run.er")
    for title, expected_hint in (("Leaks and allocations", "-H on"), ("Types and blame", "-H on"),
                                 ("Locks", "-s on"), ("Address space", "--address-space on")):
        page.open_view(title)
        assert expected_hint in page.get_text(".empty")


def test_markup_in_names_is_escaped(workspace, build_program, open_ui, page):
    markup = "</script><img src=x onerror=alert(3)>"
    workspace.run_collect("-H", "on", "-C", markup, build_program("markup.c"), markup)
    open_ui("run.er")
    page_text = ""
    for title in page.get_texts("nav a"):
        page.open_view(title[:-1])
        page_text += page.get_text("#root")
        assert not page.get_texts("img, #root script"), title
    for text in "<script>", markup, "<img src=x>\ufffd", "onerror=alert(1)><!--":
        assert text in page_text


def test_invalid_url_fragment_shows_the_summary(experiment, open_ui, page):
    open_ui(experiment)
    unfiltered_values = page.get_values(".tiles")
    page.open_url(page.driver.current_url + "#view=summary&metric=x&time=3-1&threads=y&function=z")
    assert page.get_values(".tiles") == unfiltered_values


def test_html_file_is_self_contained(workspace, page):
    source = workspace.directory / "deleted.c"
    source.write_bytes((ROOT / "examples" / "mem.c").read_bytes())
    workspace.run_program("cc", "-g", source)
    workspace.run_collect("-H", "on", "./a.out")
    workspace.get_report_text("-html", "page.html")
    workspace.run_program("rm", "-r", "deleted.c", "a.out", "run.er")
    page.open_url((workspace.directory / "page.html").as_uri() + "#view=source")
    assert "malloc(400)" in page.get_text("[aria-selected=true]")
    assert page.driver.execute_script("return performance.getEntriesByType('resource')") == []


def test_html_command_reports_write_errors(workspace, experiment):
    result = workspace.run_perfdbg("print", "-html", "absent/page.html", experiment,
                                   expected_status=1)
    assert "cannot write absent/page.html: No such file" in result.stderr
    assert "no experiment is loaded" in workspace.run_perfdbg("-c", "html page.html",
                                                              expected_status=1).stderr
    assert not (workspace.directory / "page.html").exists()
