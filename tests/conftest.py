"""What all tests share: the options, the rule on skipping, and the closing line."""

import os

import pytest

pytest.register_assert_rewrite("support")


def pytest_addoption(parser):
    parser.addoption("--kernels", default="6.1", help="the guests to record in, with commas")
    parser.addoption("--boot", default="", help="the hosts whose pairs are recorded afresh")
    parser.addoption("--burn", action="store_true", help="parallel jobs use CPUs, in real time")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    report = (yield).get_result()
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"CI skips nothing: {report.longrepr[2]}"


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter:
        count = {kind: len(reports) for kind, reports in reporter.stats.items()}
        failed = count.get("failed", 0) + count.get("error", 0)
        skipped = f", {count['skipped']} skipped" if "skipped" in count else ""
        print(f"{count.get('passed', 0)} passed, {failed} failed{skipped}")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
