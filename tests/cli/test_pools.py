"""Threads of one program whose names differ only in digits."""

import json

from support import causes, folded, run
from support.tracedat import IDLE, Trace

SHELL = "sh", 10


def nap(t, at, thread, waker=SHELL):
    t.switch(at, 0, IDLE, "R", thread)
    t.switch(at, 0, thread, "D", IDLE, "nap")
    t.waking(at + 5, 1, waker, thread, "wake")
    t.switch(at + 5, 0, IDLE, "R", thread)
    t.switch(at + 5, 0, thread, "Z", IDLE)


def programs(**threads_of):
    """A shell runs each program, which starts threads of these names. Each naps for 5 ns."""
    t, tid = Trace(), 100
    t.switch(0, 1, IDLE, "R", SHELL)
    for program, names in threads_of.items():
        at, leader = tid * 10, (program, tid)
        t.fork(at, 1, SHELL, leader)
        t.switch(at, 0, IDLE, "R", leader)
        t.record(at + 1, 0, tid, "sched_process_exec", f"/bin/{program}", tid, tid)
        threads = [(name, tid + number) for number, name in enumerate(names, 1)]
        for thread in threads:
            t.fork(at + 1, 0, leader, thread, thread=True)
        t.switch(at + 1, 0, leader, "R", IDLE)
        for thread in [leader, *threads]:
            nap(t, thread[1] * 10 + 2, thread)
        tid += len(names) + 1
    return t.save()


def roots(trace, *options):
    lines = folded("offcpu", trace, "--by", "pool", "--state", "D", *options)
    return {line.split(";")[0]: time // 5 for line, time in lines.items()}


def test_a_star_stands_for_the_numbers_that_differ():
    trace = programs(java=["pool-1-thread-9", "pool-1-thread-10", "x264-w1", "x264-w2", "gc0"])
    assert roots(trace) == {"java": 1, "pool-1-thread-*": 2, "x264-w*": 2, "gc0": 1}


def test_other_programs_and_programs_own_names_make_no_pool():
    trace = programs(sha256sum=["io-1"], sha512sum=["io-2"])
    assert roots(trace) == {"sha256sum": 1, "sha512sum": 1, "io-1": 1, "io-2": 1}


def test_a_filter_still_finds_one_thread_of_a_pool():
    trace = programs(db=["w1", "w2", "w3"])
    assert roots(trace, "--comm", "w[12]") == {"w*": 2}
    assert roots(trace, "--focus", "w2") == {"w2": 1}
    assert roots(trace, "--ignore", "w2|db") == {"w*": 2}
    assert roots(trace, "--focus", "^w") == {"w*": 3}


def test_wakers_are_pooled_too_and_only_why_does_so_by_default():
    t, workers = Trace(), [(f"w{i}", 20 + i) for i in range(3)]
    for number, worker in enumerate(workers):
        t.switch(10 * number, 1, workers[number - 1] if number else IDLE, "R", worker)
        nap(t, 10 * number + 1, (f"client{number}", 30 + number), worker)
    trace, only = t.save(), ("--state", "D", "--complete")
    assert folded("offwake", trace, "--by", "pool", *only) == {"client*;nap;--;wake;w*": 15}
    assert folded("chain", trace, "--by", "pool", *only) == {"client*;nap;--;wake;w*;[running]": 15}
    assert len(folded("chain", trace, *only)) == 3
    assert causes(trace, *only)[0] == ["client* for w*, which was running"]
    assert "client1 for w1, which was running" in causes(trace, "--by", "name", *only)[0]


def test_the_thread_table_sums_a_pool():
    trace = programs(db=["w1", "w2", "w2"])
    by_name, by_pool = (
        json.loads(run("threads", "--json", "--by", by, trace).stdout)["threads"]
        for by in ("name", "pool")
    )
    (pool,) = [row for row in by_pool if row["name"] == "w*"]
    for key in "count", "blocked_ns", "runnable_ns", "switches":
        assert pool[key] == sum(row[key] for row in by_name if row["name"] in ("w1", "w2"))
    assert pool["main_waker"] == "sh" and len(by_pool) == len(by_name) - 1
