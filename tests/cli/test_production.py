"""Markers, and the stacks that a budget has skipped."""

import pathlib

import pytest

from support import folded, run, wft
from support.tracedat import IDLE, Trace

A, B = ("a", 11), ("b", 12)
SKIPPED = 32


@pytest.fixture
def marked():
    t = Trace()
    t.switch(0, 0, A, "S", IDLE, "nap")
    for time, text in (100, "stop"), (200, "go"), (500, "stop"), (600, "go"), (700, "42"):
        t.marker(time, 1, B, text)
    t.switch(1000, 0, IDLE, "R", A)
    return t.save()


@pytest.mark.parametrize(
    "window, time",
    [
        ("--from go", 800),
        ("--to stop", 100),
        ("--from go --to stop", 300),
        ("--from go --to go", 400),
        ("--from 150ns --to stop", 350),
        ("--from mark:42", 300),
    ],
)
def test_a_window_can_be_between_markers(marked, window, time):
    assert folded("offcpu", marked, *window.split()) == {"a;nap": time}


def test_a_marker_that_is_not_there_lists_those_that_are(marked):
    assert "'stop', 'go'" in run("offcpu", marked, "--from", "og", status=1).stderr
    assert (
        "after --from" in run("offcpu", marked, "--from", "mark:42", "--to", "go", status=1).stderr
    )


def storm(waits):
    """Each wait is (stack, length, sampled). `b` ends it from a stack to match."""
    events, time = [], 1000
    for stack, length, sampled in waits:
        own, wakers = (
            (dict(stack=stack), dict(stack=f"end_{stack}"))
            if sampled
            else [dict(flags=SKIPPED)] * 2
        )
        events.append(
            dict(
                time=time,
                type=1,
                tid=11,
                name="a",
                other=12,
                other_name="b",
                detail=ord("S"),
                **own,
            )
        )
        time += length
        events.append(dict(time=time, type=2, tid=12, other=11, other_name="a", **wakers))
        events.append(
            dict(time=time, type=1, tid=12, name="b", other=11, other_name="a", detail=ord("R"))
        )
        time += 10
    pathlib.Path("t.wft").write_bytes(wft.build(events, budget="1000"))
    return "t.wft", "--tid", "11"


def test_skipped_time_is_shared_as_the_sampled_time_is_not_as_its_count():
    trace = storm(
        [
            (site, length, i < 10)
            for i in range(1000)
            for site, length in (("read", 300), ("poll", 100))
        ]
    )
    lines = folded("offwake", *trace)
    assert lines.keys() == {"a;read;--;end_read;b", "a;poll;--;end_poll;b"}
    assert lines.total() == 400000 and lines["a;read;--;end_read;b"] == pytest.approx(
        300000, rel=0.005
    )
    assert folded("chain", *trace).total() == 400000
    for command in "offcpu", "chain", "report":
        assert "skipped the stacks of 99% of the waiting shown" in run(command, *trace).stderr
    assert "skipped the stacks of 99% of the waiting shown" in run("why", *trace).stdout


@pytest.mark.parametrize("long", [1500, 50000])
def test_one_long_sampled_wait_does_not_sway_the_shares_of_the_short_ones(long):
    sites = ["read", "read", "read", "poll"]
    sampled, skipped = ([(site, 100, taken) for site in sites] for taken in (True, False))
    lines = folded("offcpu", *storm(sampled * 10 + [("poll", long, True)] + skipped * 990))
    assert lines["a;read"] == pytest.approx(300000, rel=0.005)
    assert lines["a;poll"] == pytest.approx(100000 + long, rel=0.005)


@pytest.mark.parametrize("limit", ["--min-wait", "--max-wait"])
def test_long_and_short_waits_each_get_the_sampled_shares(limit):
    sampled = [(site, 200, True) for site in ("read", "read", "read", "poll")]
    skipped = [("", 100, False)] * 50 + [("", 2000, False)]
    lines = folded("offcpu", *storm(sampled + skipped * 100), limit, "1us")
    assert lines["a;read"] / lines.total() == pytest.approx(0.75, abs=0.01)


def test_a_wait_unlike_any_sample_borrows_no_stack():
    trace = storm([("read", 100, True), ("read", 100, False), ("nap", 10**9, False)])
    assert folded("offcpu", *trace) == {"a;read": 200, "a;[no stack]": 10**9}


def pool(waits):
    """Each wait is (sleeper, waker, stack or None). A waker of 0 is an interrupt."""
    events = []
    for number, (tid, waker, stack) in enumerate(waits, 1):
        time, name = 1000 * number, f"worker-{tid}"
        own = dict(stack=stack) if stack else dict(flags=SKIPPED)
        wakers = dict(tid=waker, name=f"worker-{waker}") if waker else dict(context=2)
        wakers.update(
            dict(stack=["asm_sysvec_apic_timer_interrupt", "wake"]) if stack and not waker else own
        )
        events += [
            dict(time=time, type=1, tid=tid, name=name, detail=ord("S"), **own),
            dict(time=time + 100, type=2, other=tid, other_name=name, **wakers),
            dict(time=time + 100, type=1, other=tid, other_name=name, detail=ord("R")),
        ]
        events[-3]["cpu"] = events[-1]["cpu"] = tid
    pathlib.Path("t.wft").write_bytes(wft.build(events, budget="1000"))
    return folded("offcpu", "t.wft", "--complete")


def test_a_pools_threads_are_alike_as_wakers():
    assert pool([(1, 7, "lock"), (1, 8, None)]) == {"worker-1;lock": 200}


def test_an_interrupt_that_only_its_stack_would_name_matches_any():
    assert pool([(1, 7, "lock"), (1, 0, "nap"), (1, 0, None)])["worker-1;nap"] == 200


def test_a_thread_without_an_example_borrows_from_the_busy_threads_of_its_pool():
    quiet, busy = [(1, 7, "other_work")], [(2, 7, None), (2, 7, "lock")]
    assert pool(quiet + busy + [(3, 7, None)]).of("worker-3") == {"worker-3;lock": 100}


def test_two_like_waits_are_told_apart_by_what_came_before():
    sampled = [(1, 7, "lock"), (1, 0, "nap_inside"), (1, 0, "nap_outside")] * 3
    only_locked = [(1, 7, None), (1, 0, None)] * 50
    lines = pool(sampled + only_locked)
    assert (lines["worker-1;nap_inside"], lines["worker-1;nap_outside"]) == (5300, 300)


def test_estimates_follow_a_thread_that_changes_its_ways():
    old, new = [("read", 10**7, True)] * 500, [("poll", 10**7, i % 4 == 0) for i in range(2000)]
    late = folded("offcpu", *storm(old + new), "--from", "20s")
    assert late["a;poll"] > 0.99 * late.total()


@pytest.mark.parametrize(
    "options, message",
    [
        ("--dump-on-wait 1s -- true", "need --last"),
        ("--last 1s --dump-on-wait any:1s", "needs a command"),
        ("--last 1s --dump-on-comm a", "needs --dump-on-wait"),
        ("--last 1s --dump-on-wait 1s --dump-on-comm (", "not a valid regular expression"),
        ("--rotate 10ms", "at least 1s"),
        ("--rotate 1m --last 1s", "neither --last nor --max-size"),
        ("--rotate 1m -o -", "several files"),
        ("--keep 3", "needs --rotate"),
        ("--min-wait 2s", "at most 1s"),
        ("--last 1s --dump-on-wait asleep:1s", "either|blocked|runnable"),
        ("--last 1s --max-size 1M", "--memory limits"),
        ("--budget 5", "100"),
    ],
)
def test_options_that_cannot_work_are_wrong_usage(options, message):
    assert message in run("record", *options.split(), status=2).stderr
