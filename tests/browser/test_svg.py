"""The flame graph in a browser, checked against the command line's figures."""

import colorsys
import pathlib

import pytest

from support import DATA, Lines, browser, folded, large, run
from support.tracedat import IDLE, Trace

webdriver = pytest.importorskip("selenium.webdriver", reason="python3-selenium is not installed")
ActionChains, Keys, By = webdriver.ActionChains, webdriver.Keys, webdriver.common.by.By

TRACE = DATA / "xen-domu-6.1.dat"
READ_BOXES = """
return Array.from(document.querySelectorAll("#frames g"), (g) => {
  const rect = g.querySelector("rect"), text = g.querySelector("text");
  const number = (name) => Number(rect.getAttribute(name));
  return {node: g.getAttribute("data-node"), title: g.querySelector("title").textContent,
          x: number("x"), y: number("y"), width: number("width"), fill: rect.getAttribute("fill"),
          label: text.textContent, label_width: text.getComputedTextLength(),
          classes: g.getAttribute("class") || ""};
});
"""


class Graph:
    def __init__(self, driver, view, trace, *options):
        run(view, trace, "-o", "graph.svg", *options)
        self.driver = driver
        driver.get(pathlib.Path("graph.svg").resolve().as_uri())

    def boxes(self, name=None):
        boxes = self.driver.execute_script(READ_BOXES)
        return [box for box in boxes if not name or box["title"].startswith(name + " (")]

    def lowest(self, name):
        node = max(self.boxes(name), key=lambda box: (box["y"], box["width"]))["node"]
        return self.driver.find_element(By.CSS_SELECTOR, f'[data-node="{node}"] rect')

    def element(self, id):
        return self.driver.find_element(By.ID, id)

    def press(self, key):
        ActionChains(self.driver).key_down(Keys.CONTROL).send_keys(key).key_up(
            Keys.CONTROL
        ).perform()

    def search(self, pattern):
        self.driver.execute_script(
            "const answer = arguments[0]; window.prompt = () => answer;", pattern
        )
        self.press("f")
        return self.element("matched").text


@pytest.fixture
def show(driver):
    yield lambda *arguments: Graph(driver, *arguments)
    assert browser.errors(driver) == []


def test_hover_shows_the_value_and_percent(show):
    graph, lines = show("offcpu", TRACE), folded("offcpu", TRACE, unit="us")
    ActionChains(graph.driver).move_to_element(graph.lowest("client")).perform()
    value = lines.of("client").total()
    assert (
        graph.element("details").text
        == f"client ({value:,} us, {100 * value / lines.total():.2f}%)"
    )


def test_zoom_refits_the_labels_and_reset_restores_the_picture(show):
    graph = show("offwake", TRACE)
    before = graph.boxes()
    assert not graph.element("reset").is_displayed()
    graph.lowest("tar").click()
    assert max(box["width"] for box in graph.boxes("tar")) == 1180
    assert not graph.boxes("client") and "ancestor" in graph.boxes("all")[0]["classes"]
    assert "filemap_get_pages" in {box["label"] for box in graph.boxes()}
    for box in before + graph.boxes():
        assert box["label_width"] <= box["width"]
    graph.element("reset").click()
    for old, new in zip(before, graph.boxes(), strict=True):
        assert all(old[key] == new[key] for key in ("title", "label", "fill", "y"))
        assert (new["x"], new["width"]) == pytest.approx((old["x"], old["width"]), abs=0.01)


@pytest.mark.parametrize("min_width", ["0", "5%"])
def test_search_counts_nested_matches_once_and_hidden_ones_too(show, min_width):
    graph, lines = show("chain", TRACE, "--min-width", min_width), folded("chain", TRACE, unit="us")
    matched = lines.where(lambda frames: "pipe_read" in frames or "pipe_write" in frames)
    assert (
        graph.search("^pipe_(read|write)$")
        == f"Matched: {100 * matched.total() / lines.total():.2f}%"
    )
    marked = {box["title"].split()[0] for box in graph.boxes() if "match" in box["classes"]}
    assert marked <= {"pipe_read", "pipe_write"} and (marked or min_width != "0")
    graph.element("search").click()
    assert graph.element("matched").text == ""


def test_search_can_ignore_case_and_explains_a_bad_expression(show):
    graph = show("offcpu", TRACE)
    assert graph.search("PIPE_READ") == "Matched: 0.00%"
    graph.press("i")
    assert graph.element("matched").text == graph.search("pipe_read") != "Matched: 0.00%"
    assert "Invalid regular expression" in graph.search("(")


def test_the_address_keeps_zoom_and_search(show):
    graph = show("offcpu", TRACE)
    graph.lowest("tar").click()
    text, boxes = graph.search("io_schedule"), graph.boxes()
    graph.driver.refresh()
    assert (graph.element("matched").text, graph.boxes()) == (text, boxes)
    assert "of the zoomed frame" in text


def test_zoom_reveals_frames_that_were_too_narrow_and_too_deep(show):
    t, deep = Trace(), ";".join(f"f{i}" for i in range(40))
    for start, length, stack in (
        (0, 10**9, "wide"),
        (2 * 10**9, 10**7, "narrow"),
        (3 * 10**9, 10**6, f"narrow;{deep}"),
    ):
        t.switch(start, 0, ("a", 11), "S", IDLE, stack)
        t.switch(start + length, 0, IDLE, "R", ("a", 11))
    graph = show("offcpu", t.save(), "--min-width", "3")
    assert not graph.boxes("f39")
    graph.lowest("narrow").click()
    assert graph.boxes("f39")[0]["y"] > graph.element("title").rect["y"]


def test_title_subtitle_width_and_inverted(show):
    graph = show(
        "offcpu", TRACE, "--title", "A <b>", "--subtitle", "Second", "--width", 700, "--inverted"
    )
    assert graph.element("title").text == "A <b>"
    assert graph.driver.find_element(By.CLASS_NAME, "subtitle").text == "Second"
    (root,) = graph.boxes("all")
    assert root["width"] == 680 and root["y"] == min(box["y"] for box in graph.boxes())


def test_a_difference_is_red_and_blue_and_shows_what_vanished(show):
    pathlib.Path("old").write_text("a;gone 4\na;grown 1.5\na;same 2\n")
    pathlib.Path("new").write_text("a;grown 4\na;same 2\n")
    graph = show("render", "new", "--base", "old")
    before = graph.boxes()
    (gone,), (grown,) = graph.boxes("gone"), graph.boxes("grown")
    assert gone["title"] == "gone (0 samples, 0.00%; was 4, -4)"
    assert grown["title"] == "grown (4 samples, 66.67%; was 1.5, +2.5)"
    assert gone["width"] == grown["width"] == 0.4 * 1180
    assert 210 < hue(gone) < 230 and hue(grown) < 15
    graph.lowest("gone").click()
    assert graph.boxes("gone")[0]["width"] == 1180
    graph.element("reset").click()
    assert [(box["title"], box["fill"]) for box in graph.boxes()] == [
        (box["title"], box["fill"]) for box in before
    ]


def hue(box):
    red, green, blue = bytes.fromhex(box["fill"][1:])
    shade, saturation, _ = colorsys.rgb_to_hsv(red, green, blue)
    return 360 * shade if saturation else None


def test_colours_say_what_a_frame_was_doing_and_never_change(show):
    graph = show("offwake", TRACE)
    blocked = {box["fill"] for box in graph.boxes("pipe_read") if 215 < hue(box) < 245}
    assert len(blocked) == 1
    assert all(170 < hue(box) < 185 for box in graph.boxes("try_to_wake_up"))
    assert {hue(box) for box in graph.boxes("--")} == {None}
    assert 300 < hue(graph.boxes("[irq blkif]")[0]) < 330
    other = show("offcpu", DATA / "x86-6.12.dat")
    assert {box["fill"] for box in other.boxes("pipe_read")} == blocked
    assert all(hue(box) < 50 for box in show("oncpu", TRACE).boxes()[1:])


@pytest.mark.parametrize(
    "lines, name", [(large.wide(), "part7"), (large.deep(), "level5")], ids=["wide", "deep"]
)
def test_a_large_profile_still_zooms_and_searches(show, lines, name):
    pathlib.Path("large.folded").write_text(lines)
    graph, expected = show("render", "large.folded"), Lines.parse(lines)
    assert (
        graph.search(f"^{name}$")
        == f"Matched: {100 * expected.under(name).total() / expected.total():.2f}%"
    )
    graph.lowest(name).click()
    assert max(box["width"] for box in graph.boxes(name)) == 1180


def test_a_tall_graph_opens_at_its_root_and_the_keyboard_zooms(show, small_window):
    graph = show("chain", TRACE)
    assert graph.driver.execute_script("return scrollY") > 500
    for element in graph.lowest("all"), graph.element("title"), graph.element("footer"):
        place = graph.driver.execute_script("return arguments[0].getBoundingClientRect()", element)
        assert 0 <= place["top"] < 720
    ActionChains(graph.driver).send_keys(Keys.UP, Keys.UP, Keys.ENTER).perform()
    name = graph.element("details").text.split()[0]
    assert max(box["width"] for box in graph.boxes(name)) == 1180 and name != "all"


def test_a_label_is_no_class_of_characters(show):
    graph, lines = show("chain", TRACE), folded("chain", TRACE, unit="us")
    percent = 100 * lines.under("[runqueue]").total() / lines.total()
    assert graph.search("[runqueue]") == f"Matched: {percent:.2f}%"
