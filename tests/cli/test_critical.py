"""The critical path of work that runs in parallel, and what `why` makes of it."""

import re

from support import causes, diagnose, folded, run, wft
from support.tracedat import HARDIRQ, IDLE, Trace

MAKE, SHELL = ("make", 10), ("sh", 9)
WAIT = "__x64_sys_wait4;do_wait;schedule"


def build(t, small_jobs=4):
    """On CPU 0, make starts one job of 1000 ns and then small ones, and reaps each as it ends."""
    long, at = ("long", 11), 10
    t.fork(5, 0, MAKE, long)
    t.switch(5, 1, IDLE, "R", long)
    for number in range(small_jobs):
        small = ("small", 20 + number)
        t.fork(at, 0, MAKE, small)
        t.switch(at, 0, MAKE, "S", small, WAIT)
        t.waking(at + 200, 0, small, MAKE, "do_exit")
        t.switch(at + 200, 0, small, "Z", MAKE)
        at += 201
    t.switch(at, 0, MAKE, "S", IDLE, WAIT)
    t.waking(1005, 1, long, MAKE, "do_exit")
    t.switch(1005, 1, long, "Z", IDLE)
    t.switch(1007, 0, IDLE, "R", MAKE)


def test_work_beside_the_path_gets_nothing():
    t = Trace()
    t.switch(0, 0, IDLE, "R", MAKE)
    build(t)
    t.switch(1010, 0, MAKE, "Z", IDLE)
    assert folded("critical", t.save(), "--tid", 10) == {
        "make;[running];[no samples]": 5 + 3,
        "make;--;long;[running];[no samples]": 1000,
        f"make;{WAIT};[runqueue]": 2,
    }
    assert folded("critical", t.save(), "--tid", 10, "--by", "thread").under("long-11")


def test_a_window_that_ends_in_a_wait_follows_that_waits_waker():
    t = Trace()
    t.switch(0, 0, IDLE, "R", MAKE)
    build(t)
    lines = folded("critical", t.save(), "--tid", 10, "--to", "300ns")
    assert lines.total() == 300 and lines.under("small").total() == 200 + 89


def test_a_lock_of_the_kernel_costs_its_wait_and_no_more():
    t, long, other = Trace(cpus=3), ("long", 11), ("other", 12)
    t.switch(0, 0, IDLE, "R", MAKE)
    for cpu, child in enumerate([long, other], 1):
        t.fork(0, 0, MAKE, child)
        t.switch(0, cpu, IDLE, "R", child)
    t.switch(0, 0, MAKE, "S", IDLE, WAIT)
    t.switch(900, 1, long, "D", IDLE, "rwsem_down_write_slowpath")
    t.waking(910, 2, other, long, "up_write")
    t.switch(910, 1, IDLE, "R", long)
    t.waking(1000, 1, long, MAKE, "do_exit")
    t.switch(1000, 0, IDLE, "R", MAKE)
    assert folded("critical", t.save(), "--tid", 10) == {
        "make;--;long;[running];[no samples]": 990,
        "make;--;long;rwsem_down_write_slowpath;--;up_write;other;[running];[no samples]": 10,
    }


def test_a_waker_from_outside_is_followed_for_that_wait_only():
    t, server = Trace(), ("server", 50)
    t.switch(0, 0, IDLE, "R", MAKE)
    t.switch(0, 1, server, "D", IDLE, "disk")
    t.switch(100, 0, MAKE, "S", IDLE, "ask")
    t.waking(130, 1, IDLE, server, "done", HARDIRQ)
    t.switch(130, 1, IDLE, "R", server)
    t.waking(140, 1, server, MAKE, "answer")
    t.switch(140, 0, IDLE, "R", MAKE)
    assert folded("critical", t.save(), "--tid", 10) == {
        "make;[running];[no samples]": 100,
        "make;ask;--;answer;server;disk;--;done;[irq]": 30,
        "make;ask;--;answer;server;[running];[no samples]": 10,
    }


def test_threads_that_seem_to_wake_each_other_at_once_end_the_walk():
    t, child = Trace(), ("child", 11)
    t.switch(0, 0, IDLE, "R", MAKE)
    t.fork(0, 0, MAKE, child)
    t.switch(0, 1, IDLE, "R", child)
    for cpu, thread in enumerate([MAKE, child]):
        t.switch(10, cpu, thread, "S", IDLE, "wait")
    for cpu, (thread, other) in enumerate([(MAKE, child), (child, MAKE)]):
        t.waking(50, cpu, thread, other, "wake")
        t.switch(50, cpu, IDLE, "R", thread)
    assert folded("critical", t.save(), "--tid", 10).total() == 50


def recorded_build(tmp_path):
    """`sh -c make`, as the recorder would have written it."""
    t = Trace()
    t.switch(0, 0, IDLE, "R", SHELL)
    t.fork(0, 0, SHELL, MAKE)
    t.switch(0, 0, SHELL, "S", MAKE, WAIT)
    build(t)
    t.waking(1010, 0, MAKE, SHELL, "do_exit")
    t.switch(1010, 0, MAKE, "Z", SHELL)
    t.switch(1011, 0, SHELL, "Z", IDLE)
    return wft.as_command(t.save(), tmp_path / "build.wft", SHELL[1], "sh -c make")


def test_why_opens_with_the_path_and_blames_no_job_beside_it(tmp_path):
    trace = recorded_build(tmp_path)
    first = run("why", trace).stdout.split("\n\n")[1].splitlines()
    assert first[0].startswith("The critical path") and first[1].endswith("99%  long, running")
    assert not [cause for cause in sum(causes(trace), []) if re.search("small|long", cause)]
    # Where the children are not shown, their parent tells of them.
    held = causes(trace, "--comm", "^sh$")[0] + causes(trace, "--comm", "^make$")[0]
    assert {"sh for make ← long, which was running", "make for long, which was running"} <= set(
        held
    )
    assert not [cause for cause in held if "small" in cause]
    assert folded("chain", trace).of("make").under("small").total() == 800


def test_json_has_the_whole_path(tmp_path):
    parts = diagnose(recorded_build(tmp_path))["critical_path"]
    assert parts[0] == {
        "step": "long",
        "state": "running",
        "site": None,
        "ns": 1000,
        "share": 1000 / 1011,
        "text": "long, running",
    }
    assert sum(part["ns"] for part in parts) == 1011


def test_small_steps_of_one_program_share_a_row(tmp_path):
    def switch(time, tid, state, following):
        names = dict(name="cc1" if tid > 10 else "make", other_name="cc1" if following else "make")
        return dict(time=time, type=1, tid=tid, detail=ord(state), other=following or 10, **names)

    events, at = [dict(time=1, type=wft.TARGET, tid=10)], 1
    for tid, length in enumerate([500, 30] + [20] * 9, 11):
        events += [dict(time=at, type=6, tid=10, other=tid, other_name="cc1")]
        events += [switch(at, 10, "S", tid)]
        events += wft.exec_with(at, tid, "/bin/cc1", f"-DKEY=secret f{tid}.c", f"f{tid}.c")
        at += length
        events += [dict(time=at, type=2, tid=tid, other=10), switch(at, tid, "Z", 0)]
    trace = tmp_path / "t.wft"
    trace.write_bytes(wft.build(events, command="make", sched="1"))
    text = run("why", trace).stdout
    assert "70%  cc1 f11.c, running\n" in text and "secret" not in text
    assert "30%  cc1, running, in 10 steps; the largest is cc1 f12.c (30 ns)\n" in text
    assert folded("critical", trace, "--arguments").under("cc1 -DKEY=secret f11.c").total() == 500
