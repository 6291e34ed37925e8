import pytest

from support import browser
from support.page import Page


@pytest.fixture(scope="package")
def driver():
    started = browser.start()
    yield started
    started.quit()


@pytest.fixture
def show(driver):
    yield lambda *command: Page(driver, *command)
    assert browser.errors(driver) == []
    assert driver.execute_script("return performance.getEntriesByType('resource').length") == 0


@pytest.fixture
def small_window(driver):
    """As on a laptop: the page gets 1280 by 720 pixels."""
    before = driver.get_window_size()
    edges = driver.execute_script("return [outerWidth - innerWidth, outerHeight - innerHeight]")
    driver.set_window_size(1280 + edges[0], 720 + edges[1])
    yield
    driver.set_window_size(before["width"], before["height"])
