"""The report's size, and its speed in Chromium."""

import os

from measuring import FOLDER, heading, row
from support import DATA, browser, large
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

FOLDER.mkdir(exist_ok=True)
os.chdir(FOLDER)
driver = browser.start()
try:
    heading("The report")
    Page(driver, "report", DATA / "busy-6.12.dat")
    size = os.path.getsize("page.html")
    row("busy-6.12", f"{size:,} bytes", "at most 3 MB", size <= 3e6)
    draws = []
    for _ in range(5):
        driver.refresh()
        draws.append(driver.execute_async_script(UNTIL_PAINTED, ""))
    row(
        "from loading it to the first graph",
        f"{max(draws):.0f} ms, the worst of 5",
        "1 s",
        max(draws) < 1000,
    )

    (FOLDER / "large.folded").write_text(large.wide())
    page = Page(driver, "render", "large.folded")
    page.zoom("part7")
    zoomed = driver.execute_script("return location.hash")
    zooms = [
        driver.execute_async_script(UNTIL_PAINTED, fragment) for fragment in ["#zoom=", zoomed] * 5
    ]
    row(
        "zooming 111,110 frames in and out",
        f"{max(zooms):.0f} ms, the worst of 10",
        "100 ms",
        max(zooms) < 100,
    )
finally:
    driver.quit()
