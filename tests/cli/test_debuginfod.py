"""--debuginfod, against a server of the test's own."""

import os
import pathlib
import re
import socket
import subprocess
import time
import urllib.request

import pytest

from support import need, run
from support.binaries import WITH_LINES, build, build_with_dwz, names, shell

# debuginfod 0.188 listens on every address, and has no option against that.
ONLY_LOOPBACK = """#include <arpa/inet.h>
#include <sys/syscall.h>
#include <unistd.h>
int bind(int fd, const struct sockaddr *address, socklen_t size) {
    if (address->sa_family == AF_INET)
        inet_pton(AF_INET, "127.0.0.1", &((struct sockaddr_in *)address)->sin_addr);
    if (address->sa_family == AF_INET6)
        inet_pton(AF_INET6, "::ffff:127.0.0.1", &((struct sockaddr_in6 *)address)->sin6_addr);
    return syscall(SYS_bind, fd, address, size);
}
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def environment(port=None):
    """Names no server but the test's own, and no proxy."""
    urls = f"http://127.0.0.1:{port}" if port else ""
    cache = os.path.abspath("cache")
    return dict(PATH=os.environ["PATH"], DEBUGINFOD_URLS=urls, DEBUGINFOD_CACHE_PATH=cache)


def has_scanned(port):
    try:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        metrics = direct.open(f"http://127.0.0.1:{port}/metrics", timeout=10).read().decode()
    except OSError:
        return False
    return re.search(r"^found_debuginfo_total\S* 2$", metrics, re.M)


@pytest.fixture
def served():
    trace, port = build_with_dwz(), free_port()
    command = [need("debuginfod"), "-p", str(port), "-d", "index.sqlite", "-F", "served"]
    shell("gcc -shared -fPIC -o loopback.so loopback.c", loopback_c=ONLY_LOOPBACK)
    confined = dict(environment(), LD_PRELOAD=os.path.abspath("loopback.so"))
    with subprocess.Popen(command, env=confined, stdout=subprocess.DEVNULL) as server:
        try:
            deadline = time.monotonic() + 60
            while not has_scanned(port):
                assert time.monotonic() < deadline and server.poll() is None
                time.sleep(0.05)
            yield trace, environment(port)
        finally:
            server.kill()


def test_debuginfod_is_loaded_and_asked_only_with_its_option(served):
    trace, settings = served
    traced = dict(settings, LD_DEBUG="files")
    found, log = names(trace, "--lines", env=traced)
    assert found == ["[app]"] and "libdw" in log and "libdebuginfod" not in log
    assert not pathlib.Path("cache").exists()

    assert names(trace, "--lines", "--debuginfod", env=settings) == (WITH_LINES, "")
    assert len(list(pathlib.Path("cache").glob("*/debuginfo"))) == 2

    found, warnings = names(build("-O1", "strip app"), "--debuginfod", env=settings)
    assert found == ["[app]"] and "debuginfod has no debug file for app" in warnings


def test_a_server_that_is_down_costs_only_the_names():
    trace = build(then="strip app")
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        found, warnings = names(trace, "--debuginfod", env=environment(silent.getsockname()[1]))
    assert found == ["[app]"] and "is not asked again: Connection refused" in warnings


def test_debuginfod_without_a_server_is_wrong_usage():
    done = run("oncpu", "t.wft", "--debuginfod", env=environment(), status=2)
    assert "DEBUGINFOD_URLS" in done.stderr
