import pytest

from support import browser


@pytest.fixture(scope="package")
def driver():
    started = browser.start()
    yield started
    started.quit()
