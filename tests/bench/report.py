"""The report's size, and its speed in Chromium."""

import os

from measuring import FOLDER, generate, heading, row
from support import DATA, browser, info, large, run
from support.page import Page

# The frame after the next is when the change is on the screen.
UNTIL_PAINTED = """
const [fragment, done] = arguments, start = fragment ? performance.now() : 0;
if (fragment) location.hash = fragment;
(function check() {
  if (document.body.dataset.shown !== location.hash) setTimeout(check, 1);
  else requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
})();
"""

MOVE = """
const [key, done] = arguments, start = performance.now();
document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
"""


def worst(what, times, target):
    row(
        what, f"{max(times):.0f} ms, the worst of {len(times)}", f"{target} ms", max(times) < target
    )


def time_loading(what):
    times = []
    for _ in range(5):
        driver.refresh()
        times.append(driver.execute_async_script(UNTIL_PAINTED, ""))
    worst(what, times, 1000)


def measure_report(name, trace, megabytes):
    page = Page(driver, "report", trace)
    size = os.path.getsize("page.html")
    row(name, f"{size:,} bytes", f"at most {megabytes} MB", size <= megabytes * 1e6)
    time_loading("from loading it to the first graph")
    page.click("#tab-timeline")
    time_loading("from loading it to the timeline")
    keys = "wdwawd" * 5 + "s" * 15
    worst("a pan or zoom of the timeline", [driver.execute_async_script(MOVE, k) for k in keys], 50)


FOLDER.mkdir(exist_ok=True)
os.chdir(FOLDER)
driver = browser.start()
try:
    heading("The report")
    driver.set_window_size(1280, 860)
    run("convert", "-o", "busy.wft", DATA / "busy-6.12.dat")
    measure_report("busy-6.12", "busy.wft", 3)
    spacing = info("busy.wft")["duration_ns"] + 1000
    measure_report("ten times that", generate("repeated", "repeat", 10, "busy.wft", spacing), 10)

    (FOLDER / "large.folded").write_text(large.wide())
    page = Page(driver, "render", "large.folded")
    page.zoom("part7")
    zoomed = driver.execute_script("return location.hash")
    zooms = [
        driver.execute_async_script(UNTIL_PAINTED, fragment) for fragment in ["#zoom=", zoomed] * 5
    ]
    worst("zooming 111,110 frames in and out", zooms, 100)
finally:
    driver.quit()
