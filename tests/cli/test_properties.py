"""Views of simulated schedules against the simulator's truth."""

import collections
import json

import pytest

from support import Lines, folded, info, run
from support.simulator import Simulation

seeds = pytest.mark.parametrize("seed", range(12))
KINDS = "running", "runnable", "blocked", "unknown"


def total_by_name(lines):
    return {name: lines.of(name).total() for name in {line.split(";")[0] for line in lines}}


def wall_line(thread, span):
    return ";".join(
        filter(
            None,
            [
                thread.name,
                f"[{span.kind}]",
                span.stack or "[no samples]" * (span.kind == "running"),
            ],
        )
    )


@seeds
def test_every_view_equals_the_truth(seed):
    truth = Simulation(seed)
    trace = truth.trace.save()
    assert info(trace)["warnings"] == []
    assert folded("wall", trace) == truth.sum(wall_line)
    assert folded("offcpu", trace) == truth.sum(lambda t, s: s.stack and f"{t.name};{s.stack}")
    assert folded("offwake", trace) == truth.sum(
        lambda t, s: s.stack and ";".join(filter(None, [t.name, s.stack, s.hop]))
    )
    assert folded("wakeup", trace) == truth.sum(
        lambda t, s: s.hop and ";".join([*s.hop.split(";")[:0:-1], t.name])
    )
    assert folded("irq", trace) == truth.handlers


@seeds
@pytest.mark.parametrize("depth", [2, 16])
def test_chains_equal_a_naive_reference(seed, depth):
    # Some last minutes, since the store keeps the upper half of a time apart.
    truth = Simulation(seed, steps=2500, longest_tick=[50, 10**8, 10**10][seed % 3])
    assert folded("chain", truth.trace.save(), "--depth", depth) == truth.chains(depth)


@seeds
def test_the_run_queue_names_whoever_held_the_cpu(seed):
    truth, expected = Simulation(seed, steps=600), collections.Counter()
    runs = [(thread, span) for thread, span in truth.spans() if span.kind == "running"]
    for thread, span in truth.spans():
        if span.kind != "runnable":
            continue
        start, left = f"{thread.name};{span.stack or '[fork]'};--;", span.end - span.start
        for holder, held in runs:
            overlap = min(span.end, held.end) - max(span.start, held.start)
            if held.cpu == span.cpu and overlap > 0:
                expected[start + holder.name] += overlap
                left -= overlap
        expected[start + ("[unknown]" if span.cpu is None else "[idle]")] += left
    assert folded("runq", truth.trace.save()) == +expected


@seeds
@pytest.mark.parametrize("lossy", [False, True])
def test_each_threads_spans_add_up_to_its_lifetime(seed, lossy):
    truth = Simulation(seed, lossy=lossy)
    rows = json.loads(run("threads", "--json", truth.trace.save()).stdout)["threads"]
    measured = [(row["name"], sum(row[f"{kind}_ns"] for kind in KINDS)) for row in rows]
    assert sorted(measured) == sorted(
        (t.name, t.spans[-1].end - t.spans[0].start) for t in truth.threads
    )
    assert any(row["unknown_ns"] for row in rows) == lossy


@seeds
def test_a_loss_gives_no_stack_more_than_its_true_time(seed):
    truth = Simulation(seed, lossy=True)
    trace = truth.trace.save()
    known = folded("wall", trace).where(lambda frames: frames[1] != "[unknown]")
    assert known and known <= Lines(truth.sum(wall_line))
    waits = [total_by_name(folded(view, trace)) for view in ("offcpu", "offwake", "chain")]
    assert waits[0] == waits[1] == waits[2]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "view", ["oncpu", "offcpu", "offwake", "wakeup", "chain", "runq", "wall", "irq"]
)
def test_adjacent_windows_add_up_to_the_whole(seed, view):
    truth = Simulation(seed, lossy=seed >= 2)
    trace = truth.trace.save()
    first, second = (f"{cut}ns" for cut in sorted(truth.random.sample(range(1, truth.time), 2)))
    windows = ["--to", first], ["--from", first, "--to", second], ["--from", second]
    assert sum((folded(view, trace, *window) for window in windows), Lines()) == folded(view, trace)


def without_samples(lines):
    return {line.removesuffix(";[no samples]"): time for line, time in lines.items()}


@seeds
def test_the_critical_path_equals_a_naive_reference(seed):
    truth, moves = Simulation(seed, steps=2500), 0
    trace = truth.trace.save()
    for number, thread in enumerate(truth.threads[1:]):
        if number >= 3 and moves:
            break
        start, end = sorted(truth.random.sample(range(1, truth.time), 2))
        whole = folded("critical", trace, "--tid", thread.tid)
        part = folded(
            "critical", trace, "--tid", thread.tid, "--from", f"{start}ns", "--to", f"{end}ns"
        )
        assert without_samples(whole) == truth.critical(thread, 0, truth.time)
        assert without_samples(part) == truth.critical(thread, start, end)
        moves += len(Lines(whole + part).where(lambda frames: frames[1] == "--"))
    assert moves


@seeds
def test_the_critical_path_is_as_long_as_its_thread_lived_whatever_was_lost(seed):
    truth = Simulation(seed, lossy=True)
    assert folded("critical", truth.trace.save(), "--tid", 101).total() == truth.time
