"""The diagnosis."""

import re

from support import DATA, causes, folded, run
from support.tracedat import HARDIRQ, IDLE, Trace

DEMO = DATA / "demo.wft"
TIMER = "asm_sysvec_apic_timer_interrupt;hrtimer_wakeup"
FUTEX, NAP = (
    "__x64_sys_futex;futex_wait;schedule",
    "__x64_sys_clock_nanosleep;do_nanosleep;schedule",
)


def test_the_cause_is_read_off_the_chain_with_its_share():
    chain = folded("chain", DEMO).of("client").under("server", "worker", "do_nanosleep", "--")
    percent = 100 * chain.total() / folded("critical", DEMO).total()
    assert (
        f"client waited {percent:.0f}% of its time for server ← worker ← nanosleep"
        in run("why", DEMO).stdout
    )
    assert causes(DEMO)[1] == ["worker in nanosleep"]


def test_the_options_given_for_a_long_wait_isolate_it():
    longest = re.findall(r"([\d.]+) ms  (\w+) waited .*\n +(--tid.*)", run("why", DEMO).stdout)
    assert len(longest) == 5
    for length, thread, options in longest:
        ((line, time),) = folded("offcpu", DEMO, *options.split()).items()
        assert line.startswith(thread) and f"{time / 1e6:.1f}" == length


def test_parked_threads_and_sleeps_rank_apart_however_long_they_are():
    t, main, writer, journal = Trace(cpus=12), ("main", 10), ("writer", 11), ("jbd2/vda", 12)
    reader, pool = ("reader", 13), [("pool", 20 + i) for i in range(8)]
    t.switch(0, 0, main, "S", IDLE, NAP)
    t.switch(0, 2, IDLE, "R", journal)
    for cpu, thread in enumerate(pool, 4):
        t.switch(0, cpu, thread, "S", IDLE, FUTEX)
    t.switch(0, 1, writer, "D", IDLE, "__x64_sys_fsync;jbd2_log_wait_commit;schedule")
    t.switch(0, 3, reader, "S", IDLE, FUTEX)
    t.switch(1, 2, journal, "D", IDLE, "kthread;kjournald2;io_schedule")
    t.waking(300, 2, IDLE, journal, "asm_common_interrupt;done", HARDIRQ)
    t.switch(300, 2, IDLE, "R", journal)
    t.waking(301, 2, journal, writer, "kthread;wake")
    t.switch(302, 1, IDLE, "R", writer)
    t.waking(303, 1, writer, reader, "futex_wake")
    t.switch(303, 3, IDLE, "R", reader)
    t.waking(9000, 0, IDLE, main, TIMER, HARDIRQ)
    t.switch(9000, 0, IDLE, "R", main)
    for thread in pool[:4]:
        t.waking(9001, 0, main, thread, "futex_wake")
    held_up, idle = causes(t.save())
    assert set(held_up[:2]) == {"reader for writer ← fsync", "writer in fsync"}
    assert idle == [
        "pool in futex (no waker seen)",
        "pool for main ← nanosleep",
        "main in nanosleep",
    ]


def test_a_worker_that_waits_for_an_occasional_job_holds_nothing_up():
    t, boss, worker = Trace(), ("boss", 10), ("worker", 11)
    for at in range(0, 1000, 100):
        t.switch(at, 0, boss, "S", IDLE, NAP)
        t.switch(at, 1, worker, "S", IDLE, FUTEX)
        t.waking(at + 90, 0, IDLE, boss, TIMER, HARDIRQ)
        t.switch(at + 90, 0, IDLE, "R", boss)
        t.waking(at + 91, 0, boss, worker, "futex_wake")
        t.switch(at + 91, 1, IDLE, "R", worker)
    held_up, idle = causes(t.save())
    assert "worker for boss ← nanosleep" in idle and not [
        cause for cause in held_up if "nanosleep" in cause
    ]


def test_a_hung_thread_is_a_hold_up():
    t = Trace()
    t.switch(0, 0, ("stuck", 10), "D", IDLE, "__x64_sys_openat;nfs_wait;schedule")
    t.other(1000, 0)
    assert causes(t.save()) == (["stuck in openat (no waker seen)"], [])


def test_filters_apply_and_a_loss_is_in_the_text():
    assert all(cause.startswith("server ") for cause in causes(DEMO, "--comm", "server")[0])
    assert all("nanosleep" in cause for cause in causes(DEMO, "--focus", "do_nanosleep")[0][:2])
    assert "Warning: 16,679 events were lost" in run("why", DATA / "lossy-6.1.dat").stdout
