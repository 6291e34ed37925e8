"""The files, locks, futexes and sockets of waits, against what the workload says of them."""

import re
import xml.etree.ElementTree

import pytest

from support import findings, folded, guest as guests, info, run
from support.resources import coverage, labels_of, long_waits, table, thread_rows

KINDS = "flock fcntl futex global tcp accepted epoll listener tcp6 udp unix poll pipe".split()

boot_early = guests.boot_for_resources


def truths(step):
    rows = (line.split(" ", 2) for line in step.text("out").splitlines())
    return {name: (int(ns), label) for name, ns, label in rows}


def check_kind(step, kind):
    waited, label = truths(step)[kind]
    lines = long_waits(step.trace, kind)
    assert coverage(lines, label) >= 0.95
    assert {found for line in lines for found in labels_of(line)} == {label}
    # The workload's clock runs on until it has a CPU again.
    delays = folded("runq", step.trace).of(kind).total()
    assert lines.total() > 0.8 * (waited - delays)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", ["all", "only"])
def test_nearly_every_wait_over_10_ms_has_its_label(steady, name, kind):
    check_kind(steady.step(f"objects/{name}"), kind)


@pytest.mark.parametrize("name", ["budget", "no-perf"])
def test_so_it_has_under_a_budget_and_without_perf(steady, name):
    step = steady.step(f"objects/{name}")
    assert len(truths(step)) == 4
    for kind in truths(step):
        check_kind(step, kind)


def test_so_have_the_first_waits_of_a_process_that_starts_after_a_quiet_time(steady):
    trace = steady.step("objects/late").trace
    # One look may be given up, since closes are traced only from then on.
    assert table(trace, "--comm", "^unix$")["[unix /tmp/db.sock]"]["waits"] >= 12 - 1


def test_a_dump_knows_a_listener_from_before_its_start(steady):
    step = steady.step("objects/flight")
    assert coverage(long_waits(step.trace, "accepted"), truths(step)["accepted"][1]) >= 0.95


def test_recorders_that_are_left_out_leave_no_labels_but_a_pipes(steady):
    assert set(table(steady.step("objects/without").trace, "--all")) == {"[pipe]"}


def test_the_doctor_lists_each_recorder(steady):
    lines = [line.split()[:2] for line in steady.step("objects/doctor").text("out").splitlines()]
    for name in "descriptors", "block", "work", "stalls", "tcp", "cgroups":
        assert ["ok", name] in lines and ["MISSING", name] not in lines


def numbered_labels(trace):
    """By the number in the waiter's name and the one in its label."""
    times = {}
    for line, ns in folded("offcpu", trace, "--resources", "--comm", "^on[0-9]$").items():
        for label in labels_of(line):
            key = line[2], label[-2]
            times[key] = times.get(key, 0) + ns
    return times


@pytest.mark.parametrize("name, least", [("churn", 0.5e9), ("replace", 0.1e9)])
def test_no_label_is_wrong_while_descriptors_are_reused(steady, name, least):
    times = numbered_labels(steady.step(f"objects/{name}").trace)
    assert [key for key in times if key[0] != key[1]] == []
    assert sum(times.values()) > least


def test_a_file_has_the_name_that_it_had_during_the_wait(steady):
    trace = steady.step("objects/names").trace
    locks = {label for label in table(trace) if label.startswith("[lock")}
    odd = {label for label in locks if "<i>" in label}
    assert len(odd) == 1 and locks - odd == {
        "[lock /tmp/after]",
        "[lock /tmp/deleted (deleted)]",
        "[lock /tmp/private/inner]",
    }


def test_a_path_is_text_in_every_output(steady):
    trace = steady.step("objects/names").trace
    for command in ["why"], ["resources"], ["dump"], ["offcpu", "--resources", "-f", "top"]:
        assert "\x1b" not in run(*command, trace).stdout
    assert "<i>&" in run("resources", trace).stdout
    assert len([line for line in long_waits(trace, "flock") if "<i>" in line.split(";")[-1]]) == 1
    svg = xml.etree.ElementTree.fromstring(run("offcpu", "--resources", "-f", "svg", trace).stdout)
    assert "<i>&" in "".join(svg.itertext())
    assert any("<i>" in (f["resource"] or "") for f in findings(trace, "--focus", "<i>"))
    assert "<i>&" not in run("report", trace, "-o", "-").stdout


@pytest.mark.parametrize("name", ["asleep", "asleep-in-flight"])
def test_a_wait_from_before_the_trace_has_its_label(steady, name):
    trace = steady.step(f"objects/{name}").trace
    assert coverage(long_waits(trace, "flock"), "[lock /tmp/held]") == 1
    assert info(trace)["warnings"] == []


def test_patterns_match_labels_that_are_not_shown(steady):
    trace = steady.step("objects/all").trace
    pattern = re.escape("[lock /tmp/app.lock]")
    for view in "offcpu", "offwake", "wall", "chain", "wakeup":
        shown = folded(view, trace, "--resources").under("[lock /tmp/app.lock]")
        focused = folded(view, trace, "--focus", pattern)
        assert focused.total() == shown.total() > 0 and not any(map(labels_of, focused))
        assert folded(view, trace, "--ignore", pattern) + focused == folded(view, trace)


def test_the_table_agrees_with_the_graph(steady):
    trace = steady.step("objects/all").trace
    row = table(trace)["[lock /tmp/app.lock]"]
    blocked = folded("wall", trace, "--resources").under("[blocked]", "[lock /tmp/app.lock]")
    assert row["ns"] == blocked.total() and 0.95 * 88 <= row["waits"] <= 88
    assert {party["name"]: party["ns"] for party in row["waiters"]} == {
        name: blocked.of(name).total() for name in ("flock", "fcntl")
    }
    assert row["wakers"] == [{"name": "helper", "ns": row["ns"]}]


def test_the_recorders_own_threads_hold_nobody_up(steady):
    held = [f for f in findings(steady.step("objects/names").trace) if f["class"] == "held"]
    assert (
        held and [f for f in held if f["group"] == "wakeflame" and f["resource"] == "[pipe]"] == []
    )


def test_frequent_looks_stop_where_they_find_nothing(steady):
    trace = steady.step("objects/quiet").trace
    rows = thread_rows(trace, "--all", "--from", "7")
    assert rows["poller"]["switches"] > 40 and rows["wakeflame"]["switches"] < 80
