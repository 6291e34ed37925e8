"""The report in a browser, checked against the command line's figures."""

import itertools
import json
import pathlib
import re

import pytest

from support import DATA, Lines, folded, large, run
from support.names import SHOWN, sleeping

Keys = pytest.importorskip("selenium.webdriver", reason="python3-selenium is not installed").Keys

TRACE = DATA / "xen-domu-6.1.dat"
VIEWS = "chain offwake offcpu oncpu wall wakeup runq irq xen".split()


def lines_of(view, *options, trace=TRACE):
    return folded(
        view, trace, "--by", "pool", "--resources", *options, unit=None if view == "oncpu" else "ns"
    )


def as_folded(name):
    return name.replace(";", ":")


def sums_by_name(lines):
    sums = {}
    for line, value in lines.items():
        frames = line.split(";")
        for name in set(frames) - {"--"}:
            flat, cumulative = sums.get(name, (0, 0))
            sums[name] = flat + value * (name == frames[-1]), cumulative + value
    return sums


def assert_shows(page, view, lines):
    """Its graph has the same total, and every function the same flat and cumulative value."""
    page.click(f"#tab-{view}")
    assert page.total() == pytest.approx(lines.total(), abs=1)
    page.click("#tab-functions")
    shown = {as_folded(row[0]): (float(row[1]), float(row[3])) for row in page.rows("#functions")}
    expected = sums_by_name(lines)
    assert shown.keys() == expected.keys()
    assert all(
        shown[name] == pytest.approx(sums, abs=len(lines)) for name, sums in expected.items()
    )


def test_the_header_has_the_machine_and_the_diagnosis(show):
    page = show("report", TRACE)
    assert all(
        fact in page.text("#facts") for fact in ("Kernel6.1", "Hypervisorxen", "8.24 s", "Steal")
    )
    said = page.element("#diagnosis").get_attribute("textContent")
    diagnosis = run("why", TRACE).stdout.partition("\n\n")[2].partition("The next look")[0]
    assert all(line in said for line in diagnosis.splitlines())


def test_a_loss_is_said_in_plain_words(show):
    assert re.search(
        r"Warning: [\d,]+ events were lost", show("report", DATA / "lossy-6.1.dat").text("header")
    )


def test_each_view_with_data_has_a_tab_with_its_figures(show):
    page = show("report", TRACE)
    assert len(page.driver.find_elements("css selector", "#tabs button")) == len(VIEWS) + 6
    for view in VIEWS:
        assert_shows(page, view, lines_of(view))


@pytest.mark.parametrize(
    "trace, views", [(TRACE, VIEWS), (DATA / "demo.wft", ["critical", "wall"])]
)
def test_a_dragged_range_equals_from_and_to(show, trace, views):
    page = show("report", trace)
    window = page.drag(150, 700)
    for view in views:
        assert_shows(page, view, lines_of(view, *window, trace=trace))
    page.click("#clear-range")
    assert_shows(page, views[0], lines_of(views[0], trace=trace))


def test_the_thread_table_sorts_and_a_click_narrows_every_view(show):
    page, threads = (
        show("report", TRACE),
        json.loads(run("threads", "--json", TRACE).stdout)["threads"],
    )
    page.click("#tab-threads")
    rows = page.rows("#threads-panel")
    assert [(row[0], int(row[3])) for row in rows] == [
        (row["name"], row["running_ns"]) for row in threads
    ]
    page.click("#threads-7")
    assert int(page.rows("#threads-panel")[0][7]) == max(row["switches"] for row in threads)
    page.click_row("#threads-panel", "tar")
    tid = re.fullmatch(r"Only tar (\d+) ×", page.text("#clear-thread"))[1]
    for view in VIEWS:
        assert_shows(page, view, lines_of(view, "--tid", tid))


def test_zoom_breadcrumbs_and_reset(show):
    page, lines = show("report", TRACE), lines_of("chain")
    before = page.boxes()
    page.point_at("gzip").perform()
    assert page.text("#details").endswith(f" {100 * lines.of('gzip').total() / lines.total():.2f}%")
    page.zoom("tar")
    page.zoom("do_syscall_64")
    assert page.widest("do_syscall_64")["width"] == page.widest("all")["width"] and not page.boxes(
        "client"
    )
    assert page.text("#crumbs") == "all › tar › entry_SYSCALL_64_after_hwframe › do_syscall_64"
    page.click("#crumbs button:nth-child(2)")
    assert (
        page.text("#crumbs") == "all › tar"
        and page.widest("tar")["value"] == lines.of("tar").total()
    )
    page.click("#reset")
    assert page.boxes() == before


def test_search_gives_the_percent_of_focus_and_steps_through_matches(show):
    page, pattern = show("report", TRACE), "^pipe_(read|write)$"
    page.press("/", pattern)
    percent = 100 * lines_of("chain", "--focus", pattern).total() / lines_of("chain").total()
    assert page.text("#matched") == f"Matched: {percent:.2f}%"
    visited = []
    for button in "#next", "#next", "#previous":
        page.click(button)
        visited.append(page.text("#details"))
    assert visited[0] == visited[2] != visited[1] and all(
        text.startswith("pipe_") for text in visited
    )
    page.press("/", "(")
    assert "Invalid regular expression" in page.text("#matched")


def test_hops_name_their_wakers_and_folding_leaves_the_chain(show):
    page = show("report", TRACE, "--comm", "^client$")
    assert page.boxes("← server") and page.boxes("pipe_read") and not page.boxes("--")
    total = page.total()
    page.click("#fold")
    widest = [
        max((b for b in page.boxes() if b["depth"] == d), key=lambda b: b["width"])
        for d in range(1, 7)
    ]
    chain = ["client", "[pipe]", "← server", "[pipe]", "← worker", "← [irq timer0]"]
    assert [box["label"] for box in widest] == chain
    assert page.total() == total and not page.boxes("pipe_read")


def test_invert_and_hide_equal_reverse_and_hide(show):
    page = show("report", TRACE)
    page.click("#tab-oncpu")
    page.point_at("do_syscall_64").context_click().perform()
    page.click("#hide")
    page.click("#invert")
    lines = lines_of("oncpu", "--reverse", "--hide", "^do_syscall_64$")
    leaves = {box["label"]: box["value"] for box in page.boxes() if box["depth"] == 1}
    assert leaves == {line.split(";")[0]: lines.of(line.split(";")[0]).total() for line in lines}
    assert not page.boxes("do_syscall_64")
    page.click("#hidden-frames button")
    assert page.boxes("do_syscall_64")


def test_the_keyboard_alone_zooms_copies_and_chooses_a_range(show):
    page = show("report", TRACE, "--comm", "^client$")
    page.element("#flame").send_keys(Keys.DOWN, Keys.DOWN)
    page.press(Keys.ENTER, "c")
    assert page.text("#crumbs") == "all › client › entry_SYSCALL_64_after_hwframe"
    page.press("/")
    page.element("#search").send_keys(Keys.CONTROL, "v")
    assert page.element("#search").get_attribute("value") == "client entry_SYSCALL_64_after_hwframe"
    page.press(Keys.ESCAPE, Keys.ESCAPE, "]")
    assert page.text("#crumbs") == "all" and page.text('[aria-selected="true"]') == "Critical path"
    page.element("#strip").send_keys(Keys.RIGHT)
    page.press(Keys.RIGHT)
    assert page.text("#range-text").startswith("From 0.064 s to 0.128 s")


def test_the_strip_does_not_count_steal_as_running(show):
    page = show("report", DATA / "cpu-neighbour.wft", "--comm", "burner")
    page.pointer("#strip", page.element("#strip").size["width"] / 2, 30).perform()
    levels = {name: float(n) for n, name in re.findall(r"· (\S+) (\w+)", page.text("#strip-text"))}
    # A neighbour took half of its physical CPU, in turns that are as long as the strip's steps.
    assert levels["steal"] > 0.1 and levels["running"] < 0.9
    assert sum(levels.values()) == pytest.approx(1, abs=0.03)


def test_a_trace_without_resources_gets_no_warning_for_that():
    warnings = run("report", DATA / "cpu-neighbour.wft").stderr
    assert "[steal] is an estimate" in warnings and "nothing to show" not in warnings
    assert "nothing to show" in run("resources", DATA / "cpu-neighbour.wft").stdout


def test_a_function_has_its_callers_and_callees(show):
    page, lines = show("report", TRACE), lines_of("offcpu")
    page.click("#tab-offcpu")
    page.click("#tab-functions")
    page.click_row("#functions", "schedule")
    callers = Lines()
    for line, value in lines.under("schedule").items():
        callers[line.split(";schedule;")[0].split(";")[-1]] += value
    assert {row[0]: int(row[1]) for row in page.rows("#relatives .sheet:nth-of-type(1)")} == callers
    assert [row[:2] for row in page.rows("#relatives .sheet:nth-of-type(2)")] == [
        ["__schedule", str(callers.total())]
    ]


def test_a_wakers_frames_have_their_callers_the_right_way_round(show):
    page = show("report", TRACE)
    page.click("#tab-functions")
    page.click_row("#functions", "pipe_write")
    assert "vfs_write" in [row[0] for row in page.rows("#relatives .sheet:nth-of-type(1)")]
    assert "vfs_write" not in [row[0] for row in page.rows("#relatives .sheet:nth-of-type(2)")]


def test_who_waits_for_whom(show):
    page, edges = show("report", TRACE), Lines()
    page.click("#tab-waits")
    for line, value in lines_of("offwake").under("--").items():
        edges[line.split(";")[0], line.split(";")[-1]] += value
    assert {
        (as_folded(row[0]), as_folded(row[1])): int(row[2]) for row in page.rows("#wait-table")
    } == edges
    assert {"client", "server", "worker", "[irq timer0]"} <= {
        name.text for name in page.all("#wait-graph .name")
    }


def test_the_address_keeps_the_state_and_the_theme(show):
    page = show("report", TRACE)
    background = page.element("body").value_of_css_property("background-color")
    page.click("#theme")
    page.click("#tab-offwake")
    page.drag(300, 900)
    page.zoom("tar")
    page.press("/", "io_sched")

    def seen():
        return (
            page.boxes(),
            page.text("main"),
            page.element("body").value_of_css_property("background-color"),
        )

    before = seen()
    page.driver.refresh()
    page.settle()
    assert seen()[0] == before[0] and seen()[2] == before[2] != background
    assert page.text("#matched") in before[1] and page.text("#matched")


@pytest.mark.parametrize("command", ["report", "offcpu"])
def test_names_stay_text(show, command):
    page = show(command, sleeping(*SHOWN), "--title", "</title><img src=x>")
    assert set(SHOWN.values()) <= {box["label"] for box in page.boxes()}
    for tab in page.driver.find_elements("css selector", "#tabs button"):
        page.click("#" + tab.get_attribute("id"))
        assert not page.driver.find_elements("css selector", "img, x")
    page.click("#tab-functions")
    assert set(SHOWN.values()) <= {row[0] for row in page.rows("#functions")}
    assert page.text("h1") == "</title><img src=x>"


@pytest.mark.parametrize(
    "lines, name", [(large.wide(), "part7"), (large.deep(), "level5")], ids=["wide", "deep"]
)
def test_a_large_profile_stays_usable_with_its_totals(show, lines, name):
    pathlib.Path("large.folded").write_text(lines)
    page, expected = show("render", "large.folded"), Lines.parse(lines)
    page.zoom(name)
    assert (page.total(), page.widest(name)["value"]) == (
        expected.total(),
        expected.under(name).total(),
    )
    assert page.widest(name)["width"] == page.widest("all")["width"]
    page.click("#invert")
    assert page.total() == expected.total()
    page.click("#tab-functions")
    assert 0 < len(page.rows("#functions")) <= 2000 and "more rows" in page.text("#functions")


def test_a_difference_shows_what_has_vanished(show):
    pathlib.Path("two.folded").write_text("main;gone 30 0\nmain;grown 10 70\n")
    page = show("render", "two.folded")
    page.point_at("gone").perform()
    assert page.text("#details") == "gone: 0 samples, 0.00%; was 30 samples"
    assert page.widest("gone")["width"] == pytest.approx(0.3 * page.widest("all")["width"])


def test_a_chosen_length_equals_min_wait_and_max_wait(show):
    page, chosen = show("report", TRACE), ("--min-wait", "3ms", "--max-wait", "29999999ns")
    page.click("#length-7")
    page.actions().key_down(Keys.SHIFT).click(page.element("#length-8")).key_up(
        Keys.SHIFT
    ).perform()
    page.settle()
    assert page.text("#clear-lengths") == "Waits of 3 ms to 30 ms ×"
    for view in "chain", "offwake", "offcpu", "wakeup", "runq":
        lines = lines_of(view, *chosen)
        assert_shows(page, view, lines)
        bars = (page.element(f"#length-{n}").get_attribute("data-value") for n in (7, 8))
        assert sum(map(int, bars)) == lines.total() > 0
    assert_shows(page, "wall", lines_of("wall", *chosen, "--ignore", r"^\[filtered out\]$"))
    assert_shows(page, "oncpu", lines_of("oncpu"))


def test_a_resource_leads_to_its_stacks(show):
    page = show("report", TRACE)
    listed = json.loads(run("resources", "--json", TRACE).stdout)["resources"]
    page.click("#tab-resources")
    shown = {row[0]: int(row[1]) for row in page.rows("#resources-panel")}
    assert shown == {row["resource"]: row["ns"] for row in listed}
    page.click_row("#resources-panel", "[pipe]")
    assert page.total() == lines_of("offwake").under("[pipe]").total()
    page.click("#clear-focus")
    assert page.total() == lines_of("offwake").total()


def test_back_undoes_a_search_and_a_zoom_one_at_a_time(show):
    page = show("report", TRACE)

    def back():
        page.driver.back()
        page.settle()
        return page.text("#crumbs"), page.element("#search").get_attribute("value")

    page.press("/", *"pipe")
    page.zoom("tar")
    page.press("/", Keys.END, *"_w")
    assert "of the zoomed frame" in page.text("#matched")
    assert [back(), back(), back()] == [("all › tar", "pipe"), ("all", "pipe"), ("all", "")]


@pytest.mark.parametrize(
    "text, frames",
    [("[runqueue]", "[runqueue]"), ("← worker", "worker"), ("[absent]", "-"), ("[gG]zip", "gzip")],
)
def test_a_name_as_it_is_drawn_means_itself(show, text, frames):
    page, lines = show("report", TRACE), lines_of("chain")
    page.press("/", text)
    matched = lines.where(lambda line: frames in line[text.startswith("←") :])
    assert page.text("#matched") == f"Matched: {100 * matched.total() / lines.total():.2f}%"


def test_a_search_scrolls_to_its_match_and_leaves_ctrl_f_alone(show, small_window):
    page = show("report", TRACE, "--comm", "^client$")
    page.press("/", "[irq timer0]")
    assert page.is_on_screen(max(page.boxes("← [irq timer0]"), key=lambda box: box["width"]))
    event = (
        "new KeyboardEvent('keydown', {key: 'f', ctrlKey: true, cancelable: true, bubbles: true})"
    )
    assert page.driver.execute_script(f"return document.body.dispatchEvent({event})")


def test_a_filtered_report_says_so(show):
    page = show("report", TRACE, "--comm", "^tar$", "--from", "1s", "--to", "3s")
    assert "--comm '^tar$' --from 1s --to 3s" in page.text("#filters")
    assert "2.00 s shown, of 8.24 s" in page.text("#facts")
    assert "all threads" not in page.element("#diagnosis").get_attribute("textContent")


@pytest.mark.parametrize("trace", [TRACE, DATA / "field/hot-row.wft", DATA / "x86-6.12.dat"])
def test_no_amount_of_who_waits_covers_another_and_each_opens_its_stacks(show, trace):
    page = show("report", trace)
    page.click("#tab-waits")
    boxes = [text.rect for text in page.all("#wait-graph .amount, #wait-graph rect:not(.plate)")]
    for a, b in itertools.combinations(boxes, 2):
        sides = ("x", "width"), ("y", "height")
        assert any(a[at] + a[size] <= b[at] or b[at] + b[size] <= a[at] for at, size in sides)
    amount = page.text("#wait-graph .amount")
    page.click("#wait-graph .amount")
    assert page.text("#details") == f"all: {amount}, 100.00%"


def test_choosing_a_row_keeps_the_scroll_and_the_focus(show, small_window):
    page = show("report", TRACE)
    page.click("#tab-functions")
    page.click("#functions-row-60")
    assert page.element("#functions-sheet").get_property("scrollTop") > 500
    assert page.driver.switch_to.active_element.get_attribute("id") == "functions-row-60"


def test_a_thread_is_listed_with_its_earlier_names(show):
    page = show("report", TRACE)
    page.click("#tab-threads")
    assert re.search(r"^tar earlier .*sh\b", page.text("#threads-panel"), re.M)


def test_a_zoomed_frames_ancestors_stay_light_in_the_dark(show):
    page = show("report", TRACE)
    page.click("#theme")
    page.zoom("tar")
    *colour, alpha = page.pixel("#flame", 300, 8)
    assert alpha == 255 and min(colour) > 200
