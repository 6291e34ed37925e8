"""Times chain where many long sleepers share one very busy waker, at growing sizes."""

import tempfile
import time

from support import run
from support.tracedat import HARDIRQ, IDLE, Trace

BUSY = ("busy", 10)
ROUNDS_FOR_EACH_SLEEPER = 25


def build(path, sleepers):
    t, rounds = Trace(), sleepers * ROUNDS_FOR_EACH_SLEEPER
    threads = [("sleeper", 100 + i) for i in range(sleepers)]
    t.switch(0, 0, IDLE, "R", BUSY)
    for i, thread in enumerate(threads):
        t.switch(7 * i, 1, IDLE, "R", thread)
        t.switch(7 * i, 1, thread, "S", IDLE, "nap")
    for i in range(rounds):
        t.switch(10 * i + 3, 0, BUSY, "D", IDLE, f"read;site{i % 8}")
        t.waking(10 * i + 9, 0, IDLE, BUSY, "done", HARDIRQ)
        t.switch(10 * i + 10, 0, IDLE, "R", BUSY)
    for thread in threads:
        t.waking(10 * rounds, 0, BUSY, thread, "wake_all")
    run("convert", "-o", path, t.save(path + ".dat"))
    return 3 * rounds


def best_time(view, path):
    times = []
    for _ in range(5):
        start = time.perf_counter()
        run(view, path, "-f", "folded", "--unit", "ns")
        times.append(time.perf_counter() - start)
    return min(times)


print(f"{'sleepers':>9} {'spans':>9} {'offcpu':>9} {'chain':>9} {'ns a span':>10}")
with tempfile.TemporaryDirectory() as folder:
    for count in 1000, 4000, 16000:
        spans = build(f"{folder}/t.wft", count)
        offcpu, chain = (best_time(view, f"{folder}/t.wft") for view in ("offcpu", "chain"))
        print(f"{count:9} {spans:9} {offcpu:8.3f}s {chain:8.3f}s {chain / spans * 1e9:10.0f}")
