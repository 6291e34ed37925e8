"""How a chain divides a wait."""

from support import folded
from support.tracedat import HARDIRQ, IDLE, Trace

T, X, Y = ("t", 11), ("x", 12), ("y", 13)


def test_a_wait_is_divided_along_the_wakers_timeline():
    t = Trace(cpus=3)
    t.switch(0, 1, IDLE, "R", X)
    t.switch(0, 2, Y, "D", IDLE, "disk")
    t.switch(0, 0, T, "S", IDLE, "ask")
    t.switch(10, 1, X, "S", IDLE, "lock")
    t.waking(100, 2, IDLE, Y, "asm_common_interrupt;done", HARDIRQ)
    t.switch(103, 2, IDLE, "R", Y)
    t.waking(120, 2, Y, X, "unlock")
    t.switch(125, 1, IDLE, "R", X)
    t.switch(130, 1, X, "S", IDLE, "pause")
    t.switch(137, 1, IDLE, "R", X)
    t.waking(150, 1, X, T, "answer")
    t.switch(152, 0, IDLE, "R", T)
    x = "t;ask;--;answer;x"
    y = f"{x};lock;--;unlock;y"
    assert folded("chain", t.save()).of("t") == {
        f"{x};[running]": 10 + 5 + 13,
        f"{y};disk;--;done;asm_common_interrupt;[irq]": 90,
        f"{y};[runqueue]": 3,
        f"{y};[running]": 17,
        f"{x};[runqueue]": 5,
        f"{x};pause;[no waker]": 7,
        "t;ask;[runqueue]": 2,
    }


def test_before_its_fork_a_waker_is_its_parent():
    t = Trace()
    t.switch(0, 0, T, "S", Y, "wait")
    t.fork(40, 0, Y, X)
    t.switch(50, 1, IDLE, "R", X)
    t.waking(80, 1, X, T, "exit")
    t.switch(80, 1, X, "Z", T)
    assert folded("chain", t.save()) == {
        "t;wait;--;exit;x;--;[fork];y;[running]": 40,
        "t;wait;--;exit;x;[runqueue]": 10,
        "t;wait;--;exit;x;[running]": 30,
    }


def test_a_waker_whose_time_is_unknown_says_so():
    t = Trace()
    t.switch(0, 1, IDLE, "R", X)
    t.lose(1, 9)
    t.other(10, 1, X)
    t.switch(20, 0, T, "S", IDLE, "ask")
    t.waking(50, 1, X, T, "answer")
    t.switch(50, 0, IDLE, "R", T)
    assert folded("chain", t.save()) == {"t;ask;--;answer;x;[unknown]": 30}


def relay(names):
    """Each thread sleeps from time 0 until the next wakes it; the last one works until 1000."""
    threads = [(name, 100 + i) for i, name in enumerate(["first"] + names)]
    t = Trace(cpus=len(threads))
    for cpu, thread in enumerate(threads[:-1]):
        t.switch(0, cpu, thread, "S", IDLE, "lock")
    t.switch(0, len(names), IDLE, "R", threads[-1])
    for step, cpu in enumerate(range(len(names), 0, -1)):
        t.waking(1000 + 2 * step, cpu, threads[cpu], threads[cpu - 1], "unlock")
        t.switch(1001 + 2 * step, cpu - 1, IDLE, "R", threads[cpu - 1])
    return t.save()


def test_a_convoy_folds_into_one_hop_and_reaches_the_cause():
    lines = folded("chain", relay(["w"] * 40 + ["holder"])).of("first")
    assert lines["first;lock;--;unlock;w;lock;--;unlock;holder;[running]"] == 1000


def test_a_long_chain_ends_at_the_depth_limit_with_its_total():
    trace = relay([f"w{i}" for i in range(20)])
    lines = folded("chain", trace).of("first")
    assert [line.count("--") for line in lines.ending("[depth limit]")] == [16]
    assert lines.total() == folded("offcpu", trace).of("first").total()
    assert "first;lock;--;unlock;w0;lock;[depth limit]" in folded("chain", trace, "--depth", "1")
    assert not folded("chain", trace, "--depth", "20").ending("[depth limit]")


def test_sleepers_who_share_a_busy_waker_each_get_their_own_part_of_its_history():
    t, rounds, sleepers = Trace(), 3000, [(f"s{i}", 100 + i) for i in range(5)]
    t.switch(0, 0, IDLE, "R", X)
    for i, sleeper in enumerate(sleepers):
        t.switch(1000 * i, 1, IDLE, "R", sleeper)
        t.switch(1000 * i, 1, sleeper, "S", IDLE, "nap")
    for i in range(rounds):
        t.switch(10 * i + 3, 0, X, "D", IDLE, "disk")
        t.waking(10 * i + 9, 0, IDLE, X, "done", HARDIRQ)
        t.switch(10 * i + 10, 0, IDLE, "R", X)
    for sleeper in sleepers:
        t.waking(10 * rounds, 0, X, sleeper, "all")
    lines = folded("chain", t.save())
    for i, (name, _) in enumerate(sleepers):
        seen, x = rounds - 100 * i, f"{name};nap;--;all;x"
        assert lines.of(name).under("x") == {
            f"{x};[running]": 3 * seen,
            f"{x};disk;--;done;[irq]": 6 * seen,
            f"{x};[runqueue]": seen,
        }
