import pytest

from support import guest as guests


def pytest_generate_tests(metafunc):
    if "kernel" in metafunc.fixturenames:
        metafunc.parametrize(
            "kernel", metafunc.config.getoption("kernels").split(","), scope="session"
        )


@pytest.fixture(scope="session")
def guest(kernel):
    """One boot of each kernel serves all of its tests."""
    return guests.boot(kernel, ["recording", "stopping", "faults"])
