import concurrent.futures
import functools

import pytest

from support import guest as guests

BACKGROUND = concurrent.futures.ThreadPoolExecutor(max_workers=1)
early_boots = {}


def pytest_collection_finish(session):
    """A steady guest runs while the tests before its own do."""
    for item in [] if session.config.option.collectonly else session.items:
        if "steady" in item.fixturenames and item.module not in early_boots:
            early_boots[item.module] = BACKGROUND.submit(item.module.boot_early)


def pytest_sessionfinish():
    BACKGROUND.shutdown(cancel_futures=True)


@pytest.fixture(scope="module")
def steady(request):
    """The results of the module's boot_early()."""
    return early_boots[request.module].result()


@pytest.fixture(scope="session")
def boot_alone():
    """For a guest in real time, which another guest would delay."""
    concurrent.futures.wait(early_boots.values())
    return guests.boot


def pytest_generate_tests(metafunc):
    if "kernel" in metafunc.fixturenames:
        metafunc.parametrize("kernel", metafunc.config.getoption("kernels").split(","))


@functools.cache
def boot_once(boot, kernel):
    """One boot of each kernel serves all of its tests, and a failed one fails them all."""
    try:
        return boot(kernel, ["recording", "stopping", "faults", "production"])
    except Exception as error:
        return error


@pytest.fixture
def guest(boot_alone, kernel):
    results = boot_once(boot_alone, kernel)
    if isinstance(results, Exception):
        raise results
    return results
