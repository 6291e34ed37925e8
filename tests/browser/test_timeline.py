"""From a finding to its graph and to one of its waits, and the timeline itself."""

import re

import pytest

from support import DATA, diagnose, folded, run
from support.tracedat import IDLE, Trace

Keys = pytest.importorskip("selenium.webdriver", reason="python3-selenium is not installed").Keys

FIELD = DATA / "field"
RUNNING, RUNNABLE, BLOCKED = [244, 149, 66, 255], [143, 203, 90, 255], [127, 147, 238, 255]
NAMES_WIDTH, AXIS_HEIGHT, LANE_HEIGHT = 200, 34, 20


def scene(page, expression):
    return page.evaluate(f"((scene) => {expression})(timeline.scene)")


def place_of(page, title, time):
    start, end, titles = scene(page, "[scene.from, scene.to, scene.rows.map((row) => row.title)]")
    width = page.element("#lanes").get_property("clientWidth") - NAMES_WIDTH
    x = NAMES_WIDTH + width * (time - start) / (end - start)
    return int(x), AXIS_HEIGHT + LANE_HEIGHT * titles.index(title) + 4


def ends(page):
    return [(end.text, int(end.get_attribute("data-value"))) for end in page.all("#ends button")]


@pytest.mark.parametrize(
    "name, cause, end",
    [
        ("hot-row", "pg_sleep", "postgres: blocked in epoll_wait"),
        ("idle-transaction", "← batch", "batch: blocked in clock_nanosleep"),
        ("slow-backend", "← slowdb", "slowdb: blocked in clock_nanosleep"),
        ("throttled", "[throttled ", "[throttled "),
        ("deadlock", "[no waker]", "blocked in "),
    ],
)
def test_one_click_shows_the_cause_and_a_second_one_wait(show, small_window, name, cause, end):
    page = show("report", FIELD / f"{name}.wft")
    finding = diagnose(FIELD / f"{name}.wft")["findings"][0]
    assert page.text(".sentence") == finding["text"] and page.element(".sentence").rect["y"] < 300
    assert page.text(".sketch i").startswith(finding["group"][:20])
    page.click("a.finding")
    causes = [box for box in page.boxes() if box["label"].startswith(cause)]
    assert page.total() == finding["ns"] and all(map(page.is_on_screen, causes))
    assert sum(box["value"] for box in causes) > 0.9 * finding["ns"]
    page.click("#example")
    assert end in ends(page)[0][0]
    assert sum(ns for _, ns in ends(page)) == pytest.approx(
        scene(page, "scene.wait.to - scene.wait.from"), rel=0.02
    )


def test_each_finding_has_a_graph_of_its_own(show):
    page = show("report", FIELD / "hot-row.wft")
    findings = diagnose(FIELD / "hot-row.wft")["findings"]
    times = {finding["text"]: finding["ns"] for finding in findings}
    for place, card in enumerate(page.all(".sentence"), 1):
        page.click(f"#findings li:nth-child({place}) .finding")
        assert page.total() == times[card.get_attribute("textContent")]
    assert place == 3


def test_the_longest_wait_opens_alone_to_the_nanosecond(show):
    trace = DATA / "xen-domu-6.1.dat"
    page = show("report", trace, "--comm", "^client$")
    page.click("#longest summary")
    page.click("#longest a")
    options = page.text("#wait-options")
    assert options == re.search("--tid .*", run("why", trace, "--comm", "^client$").stdout)[0]
    lines = folded("chain", trace, *options.split(), unit="ns")
    assert f"client: {lines.total():,} ns" in page.text("#wait-times")
    assert ends(page)[0][1] == lines.under("do_nanosleep").ending("[irq timer0]").total()
    assert scene(page, "scene.rows.map((row) => row.lane.name)") == ["client", "server", "worker"]
    assert "[pipe]" in page.text("#wait-stack h2") and "pipe_write" in page.text("#wait-stack")


def relay():
    """b works for a second and wakes a, which gets the CPU 200 ns later."""
    t, a, b = Trace(), ("a", 11), ("b", 12)
    t.switch(0, 0, a, "S", b, "main;pipe_read")
    t.waking(10**9, 0, b, a, "main;pipe_write")
    t.switch(10**9 + 200, 0, b, "S", a, "main;do_nanosleep")
    t.switch(2 * 10**9, 0, a, "S", IDLE, "main;pipe_read")
    return t.save()


def test_it_zooms_from_the_whole_trace_to_one_switch(show):
    page = show("report", relay())
    page.click("#tab-timeline")

    def colours(*times):
        return [page.pixel("#lanes", *place_of(page, "a 11", time)) for time in times]

    assert colours(0.9e9, 1.5e9) == [BLOCKED, RUNNING]
    page.press("w" * 31)
    assert scene(page, "scene.to - scene.from") < 1000
    assert colours(1e9 - 50, 1e9 + 190, 1e9 + 250) == [BLOCKED, RUNNABLE, RUNNING]
    page.press(Keys.ESCAPE, "ww")
    start = scene(page, "scene.from")
    page.pointer("#lanes", 600, 40).click_and_hold().move_by_offset(100, 0).release().perform()
    assert scene(page, "scene.from") < start


def test_a_click_or_the_keys_choose_a_wait_and_draw_its_arrow(show):
    page = show("report", relay())
    page.click("#tab-timeline")
    page.pointer("#lanes", *place_of(page, "a 11", 0.5e9)).click().perform()
    page.settle()
    assert page.text("#wait-times").startswith("a: 1,000,000,200 ns from 0 s")
    assert [ns for _, ns in ends(page)] == [10**9, 200] and "b: running" in ends(page)[0][0]
    x, _ = place_of(page, "a 11", 1e9)
    between = [page.pixel("#lanes", x + step, AXIS_HEIGHT + LANE_HEIGHT) for step in (-1, 0, 1)]
    assert any(max(colour[:3]) < 100 and colour[3] == 255 for colour in between)
    page.element("#lanes").send_keys(Keys.RIGHT)
    page.settle()
    assert page.text("#wait-times").startswith("a: 999,999,800 ns")
    page.driver.refresh()
    page.settle()
    assert page.text("#wait-stack h2") == "Running"


def test_lanes_are_grouped_by_pool_and_filtered_by_name(show):
    page = show("report", FIELD / "hot-row.wft")
    page.click("#tab-timeline")
    page.press("/", "pgbench")
    heading, *lanes = scene(page, "scene.rows.map((row) => row.title)")
    assert heading == f"▾ pgbench ({len(lanes)})" and all("pgbench " in lane for lane in lanes)
    page.pointer("#lanes", 30, AXIS_HEIGHT + 8).click().perform()
    assert scene(page, "scene.rows.length") == 1


def test_the_critical_path_is_marked_for_the_whole_run(show):
    page = show("report", DATA / "demo.wft")
    page.click("#tab-timeline")
    page.click("#critical")
    legs = scene(page, "scene.legs.map((leg) => [leg.lane.name, leg.lane.tid, leg.from, leg.to])")
    whole = folded("critical", DATA / "demo.wft", unit="ns").total()
    assert sum(to - since for *_, since, to in legs) == whole
    name, tid, since, to = max(legs, key=lambda leg: leg[3] - leg[2])
    x, y = place_of(page, f"{name} {tid}", (since + to) / 2)
    assert page.pixel("#lanes", x, y + 14) == [122, 18, 201, 255]


def test_gaps_are_drawn_where_they_are_and_listed_with_their_times(show):
    page = show("report", DATA / "lossy-6.1.dat")
    page.click("#tab-timeline")
    gaps = [(int(row[1]), int(row[2])) for row in page.rows("#gaps")]
    unknown = folded("wall", DATA / "lossy-6.1.dat", "--to", f"{gaps[0][0]}ns", "--comm", "client")
    assert len(gaps) == 2 and not unknown.under("[unknown]").total()
    title = scene(page, "scene.rows[0].title")
    inside, outside = (place_of(page, title, time)[0] for time in (sum(gaps[0]) / 2, 3e9))
    red, green, *_ = page.pixel("#lanes", inside, AXIS_HEIGHT - 2)
    assert red > 2 * green and page.pixel("#lanes", outside, AXIS_HEIGHT - 2)[:3] == [255] * 3


def test_with_a_base_it_leads_with_what_changed(show):
    old, new = FIELD / "healthy-postgres.wft", FIELD / "hot-row.wft"
    page = show("report", new, "--base", old)
    changes = run("why", new, "--base", old).stdout.split("\n\n")[1]
    assert page.text(".panel").split() == changes.split() and "grew" in changes
