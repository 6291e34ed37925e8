"""--event makes samples of any tracepoint, in any input."""

import pathlib

import pytest

from support import DATA, folded, info, run, samples
from support.tracedat import IDLE, Trace

A, B = ("a", 11), ("b", 12)
TICK = "work;asm_sysvec_apic_timer_interrupt;tick_sched_timer"


@pytest.fixture
def trace():
    t = Trace()
    t.switch(0, 0, IDLE, "R", A)
    for time, stack in (1, "fsync;submit"), (2, "fsync;submit"), (3, "flush;submit"):
        t.record(time, 0, 11, "cpu_idle", 0, stack=stack + ";trace_event_raw_event_cpu")
    t.record(4, 0, 11, "task_rename", 11, "a", stack="prctl")
    t.tick(5, 0, A, TICK)
    t.switch(6, 0, A, "S", B, "nap;schedule")
    t.switch(16, 0, B, "S", A, "read;schedule")
    return t.save()


@pytest.mark.parametrize(
    "event, expected",
    [
        ("cpu_idle", {"a;fsync;submit": 2, "a;flush;submit": 1}),
        ("power:cpu_idle", {"a;fsync;submit": 2, "a;flush;submit": 1}),
        ("task_rename", {"a;prctl": 1}),
        ("sched:sched_switch", {"a;nap;schedule": 1, "b;read;schedule": 1}),
        ("hrtimer_expire_entry", {f"a;{TICK}": 1}),
    ],
)
def test_a_tracepoint_takes_the_place_of_the_ticks_and_changes_no_wait(trace, event, expected):
    assert samples(trace) == {"a;work": 1} and samples(trace, "--event", event) == expected
    assert f"samples of {event}\n" in run("oncpu", trace, "--event", event).stdout
    assert folded("offcpu", trace, "--event", event) == folded("offcpu", trace)
    run("convert", "-o", "t.wft", trace, "--event", event)
    assert samples("t.wft") == samples("t.wft", "--event", event) == expected


@pytest.mark.parametrize("event", ["other:cpu_idle", "cpu", "cycles"])
def test_an_event_that_is_not_there_is_an_error(trace, event):
    assert f"it has no event '{event}'" in run("oncpu", trace, "--event", event, status=1).stderr


def test_a_recordings_events_go_by_their_tracepoints_or_by_what_dump_calls_them():
    trace = DATA / "demo.wft"
    wakings = samples(trace, "--all", "--event", "sched_waking")
    assert wakings == samples(trace, "--all", "--event", "waking")
    assert 0 < wakings.ending("try_to_wake_up").total() <= info(trace)["wakings"]
    assert samples(trace, "--event", "sample") == samples(trace)


@pytest.mark.parametrize(
    "text",
    [
        "a-11 [000] ...1. 5.000001: sys_fsync(fd: 5)\na-11 [000] ...1. 5.000002: <stack trace>\n"
        " => sync\n => main\na-11 [000] ...1. 5.000003: sys_fsync -> 0x0\n",
        "a 11 [000] 5.000001: syscalls:sys_enter_fsync: fd: 0x5\n\t401 sync (/a)\n\t402 main (/a)\n"
        "a 11 [000] 5.000002: 1 cycles:\n\t402 main (/a)\n",
    ],
)
def test_a_system_call_in_either_text(text):
    pathlib.Path("t.txt").write_text(text)
    assert samples("t.txt", "--event", "syscalls:sys_enter_fsync") == {"a;main;sync": 1}
