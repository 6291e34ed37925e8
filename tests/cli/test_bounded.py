"""Chains under contention: what stays exact, and how near the estimates come."""

import collections
import functools
import random
import re

import pytest

from support import Lines, diagnose, folded, run
from support.simulator import Simulation
from support.tracedat import HARDIRQ, IDLE, Trace

FUTEX, NAP = "__x64_sys_futex;schedule", "__x64_sys_nanosleep;do_nanosleep;schedule"
NAP_NS, WORK_NS = 700, 300
SMALLER = "[smaller chains]"


def convoy(path, names, turns, shuffled=True):
    """All wait for one lock. Its holder naps, works, and hands it on."""
    t, choose = Trace(cpus=1), random.Random(1)
    holder, *waiting = [(name, 100 + i) for i, name in enumerate(names)]
    for thread in waiting:
        t.switch(0, 0, IDLE, "R", thread)
        t.switch(0, 0, thread, "S", IDLE, FUTEX)
    t.switch(0, 0, IDLE, "R", holder)
    for at in range(0, turns * (NAP_NS + WORK_NS), NAP_NS + WORK_NS):
        t.switch(at, 0, holder, "S", IDLE, NAP)
        t.waking(at + NAP_NS, 0, IDLE, holder, "hrtimer_wakeup", HARDIRQ)
        t.switch(at + NAP_NS, 0, IDLE, "R", holder)
        following = waiting.pop(choose.randrange(3) if shuffled else 0)
        t.waking(at + NAP_NS + WORK_NS, 0, holder, following, "unlock")
        t.switch(at + NAP_NS + WORK_NS, 0, holder, "S", following, FUTEX)
        holder, waiting = following, [*waiting, holder]
    return t.save(path)


@pytest.fixture(scope="module")
def storm(tmp_path_factory):
    path = tmp_path_factory.mktemp("storm") / "storm.dat"
    return convoy(path, [f"worker-{i}" for i in range(400)], 8000)


@functools.cache
def first_hops(trace):
    return folded("offwake", trace)


def up_to_first_hop(lines):
    sums = Lines()
    for line, time in lines.items():
        sums[re.match(r".*?;--;.*?(worker-\d+|\[irq])|.*schedule", line)[0]] += time
    return sums


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("most", [1, 550, 700])
def test_past_the_limit_the_smallest_lines_end_early(seed, most):
    truth = Simulation(2 * seed, steps=2500)
    trace, exact = truth.trace.save(), Lines(truth.chains(16))
    done = run("chain", trace, "-f", "folded", "--unit", "ns", "--max-lines", most)
    lines = Lines.parse(done.stdout)
    cut = lines.ending(SMALLER)
    whole = lines - cut
    assert len(exact) > 700 and lines.total() == exact.total()
    assert all(exact[line] == time for line, time in whole.items())
    fewest = len(folded("chain", trace, "--max-lines", 1))
    assert 0.98 * max(most, fewest) <= len(lines) <= max(most, fewest)
    for start in {line.removesuffix(SMALLER) for line in cut}:
        shown, true = (
            sum(v for k, v in of.items() if k.startswith(start)) for of in (lines, exact)
        )
        assert "--" in start and shown <= true
        assert shown == true or not re.fullmatch(r"[^-]*--;wake;t\d+;", start)
    if most > fewest:
        kept = [time for line, time in whole.items() if "--;wake;t" in line]
        assert max((exact - whole).values()) <= min(kept)
    assert f"{100 * cut.total() / lines.total():.3g}% of the time" in done.stderr
    assert "estimated" not in done.stderr
    assert folded("chain", trace, "--max-lines", len(exact)) == exact


def test_a_filter_sees_whole_chains_before_they_are_cut():
    trace = Simulation(0, steps=2500).trace.save()
    for option in "--focus", "--ignore":
        exact = folded("chain", trace, option, "irq disk")
        bounded = folded("chain", trace, option, "irq disk", "--max-lines", 1)
        assert bounded.ending(SMALLER) and bounded.total() == exact.total()


def test_a_storm_keeps_its_first_hops_and_reaches_its_cause(storm):
    done = run("chain", storm, "-f", "folded", "--unit", "ns")
    lines = Lines.parse(done.stdout)
    assert "estimated from instants" in done.stderr and len(lines) <= 100000
    assert up_to_first_hop(lines) == first_hops(storm)
    locked = lines.under("__x64_sys_futex", "--")
    share = locked.under("do_nanosleep").total() / locked.total()
    assert share == pytest.approx(NAP_NS / (NAP_NS + WORK_NS), abs=0.05)
    assert run("chain", storm, "-f", "folded", "--unit", "ns").stdout == done.stdout


def test_an_estimate_obeys_filters_and_other_options(storm):
    total = first_hops(storm).total()
    napping, others = (folded("chain", storm, way, "nanosleep") for way in ("--focus", "--ignore"))
    assert napping.total() + others.total() == total and not others.under("do_nanosleep")
    assert napping.total() / total == pytest.approx(0.7, abs=0.06)
    few = folded("chain", storm, "--max-lines", 1, "--reverse")
    assert few.total() == total and few.of(SMALLER).total() > 0.9 * total


def test_a_limit_of_0_keeps_every_line(storm):
    done = run("chain", storm, "-f", "folded", "--max-lines", 0, "--depth", 6, "--unit", "ns")
    assert done.stdout.count("\n") > 50000 and SMALLER not in done.stdout and not done.stderr


def test_why_estimates_a_storm_and_says_so(storm):
    answer = diagnose(storm)
    nap, work = answer["findings"][:2]
    assert "for another worker-* ← nanosleep (estimated)" in nap["text"]
    assert nap["estimated"] and nap["threads"] == 400
    assert any("estimated from instants" in warning for warning in answer["warnings"])
    assert nap["ns"] / (nap["ns"] + work["ns"]) == pytest.approx(0.7, abs=0.03)
    assert sum(finding["ns"] for finding in answer["findings"]) == first_hops(storm).total()
    assert folded("offcpu", storm, *nap["options"]).total() == first_hops(storm).total()


def test_threads_in_no_pool_give_a_bounded_diagnosis(tmp_path):
    names = ["".join(chr(97 + int(digit)) for digit in f"{i:03}") for i in range(300)]
    trace = convoy(tmp_path / "t.dat", names, 6000)
    answer = diagnose(trace)
    assert len(answer["findings"]) < 25000
    assert any("other threads" in warning for warning in answer["warnings"])
    by_site = collections.Counter()
    for finding in answer["findings"]:
        by_site[finding["cause"]["site"]] += finding["ns"]
    assert by_site.total() == folded("offcpu", trace).total()
    assert by_site["nanosleep"] / by_site.total() == pytest.approx(0.7, abs=0.05)


def test_a_long_run_queue_is_estimated_without_losing_time():
    t, threads = Trace(cpus=1), [("hog" if i % 4 else "mild", 100 + i) for i in range(1000)]
    for turn in range(8000):
        t.switch(10 * turn, 0, threads[turn % 1000], "R", threads[(turn + 1) % 1000], "preempt")
    found = diagnose(t.save())["findings"]
    exact = folded("runq", t.save())
    assert sum(finding["ns"] for finding in found) == folded("offcpu", t.save()).total()
    assert "for a CPU held by hog (estimated)" in found[0]["text"]
    assert found[0]["ns"] == pytest.approx(exact.of("hog").ending("hog").total(), rel=0.02)


def test_percentiles_of_very_many_waits_are_close():
    t, at, lengths = Trace(cpus=1), 0, random.Random(2).sample(range(1, 10**7), 12000)
    for length in lengths:
        t.switch(at, 0, ("napper", 10), "S", IDLE, NAP)
        t.waking(at + length, 0, IDLE, ("napper", 10), "hrtimer_wakeup", HARDIRQ)
        t.switch(at + length, 0, IDLE, "R", ("napper", 10))
        at += length + 1
    (finding,) = diagnose(t.save())["findings"]
    lengths.sort()
    assert (finding["waits"], finding["max_ns"]) == (12000, lengths[-1])
    assert finding["median_ns"] == pytest.approx(lengths[5999], rel=0.004)
    assert finding["p99_ns"] == pytest.approx(lengths[11879], rel=0.004)
