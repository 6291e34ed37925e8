import concurrent.futures
import functools

import pytest

from support import guest as guests

BACKGROUND = concurrent.futures.ThreadPoolExecutor(max_workers=2)
early_boots = {}


def is_in_real_time(item):
    return "boot_alone" in item.fixturenames


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Guests in real time leave a core idle, so they go while the steady ones can still use it."""
    items.sort(key=lambda item: 0 if is_in_real_time(item) else 1 + ("steady" in item.fixturenames))


def boot_in_background(boot, gives_way):
    if gives_way:
        guests.give_way()
    return boot()


def pytest_collection_finish(session):
    """Steady guests run while the tests before their own do."""
    gives_way = any(map(is_in_real_time, session.items))
    for item in [] if session.config.option.collectonly else session.items:
        if "steady" in item.fixturenames and (boot := item.module.boot_early) not in early_boots:
            early_boots[boot] = BACKGROUND.submit(boot_in_background, boot, gives_way)


def pytest_sessionfinish():
    BACKGROUND.shutdown(cancel_futures=True)


@pytest.fixture(scope="module")
def steady(request):
    """The results of the module's boot_early()."""
    return early_boots[request.module.boot_early].result()


@pytest.fixture(scope="session")
def boot_alone():
    """For a guest in real time, which no other test runs beside, and steady guests give way to."""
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
