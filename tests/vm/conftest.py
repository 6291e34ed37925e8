import functools

import pytest

from support import guest as guests


def pytest_generate_tests(metafunc):
    if "kernel" in metafunc.fixturenames:
        metafunc.parametrize("kernel", metafunc.config.getoption("kernels").split(","))


@functools.cache
def boot_once(kernel):
    """One boot of each kernel serves all of its tests, and a failed one fails them all."""
    try:
        return guests.boot(kernel, ["recording", "stopping", "faults", "production"])
    except Exception as error:
        return error


@pytest.fixture
def guest(kernel):
    results = boot_once(kernel)
    if isinstance(results, Exception):
        raise results
    return results
