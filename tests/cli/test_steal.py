"""Steal in a guest alone: whose it is, and that it is taken out of innocent code."""

import json

import pytest

from support import DATA, findings, folded, machines, run
from support.machines import BURNER, IDLE, MS, SECOND, US
from support.resources import thread_rows

START = machines.HOST_START + SECOND
OTHER = "other", 13
ESTIMATE = "[steal] is an estimate"


def burner(has_kprobe=True, **facts):
    guest, turns = machines.Guest(drift=0, **facts), machines.schedule(1, 3)
    machines.burn(guest, turns, has_kprobe=has_kprobe)
    return guest, machines.stolen_by(turns)["hog"]


def stolen(view, trace, *options):
    return folded(view, trace, *options).under("[steal]").total()


@pytest.mark.parametrize("view", ["oncpu", "wall", "critical"])
def test_a_kprobe_measures_it(view):
    guest, lost = burner()
    assert stolen(view, guest.save("t.wft")) == lost
    assert folded(view, "t.wft").under("spin").total() == folded(view, "t.wft").total() - lost
    assert ESTIMATE not in run(view, "t.wft", "-f", "folded", "--unit", "us").stderr


@pytest.mark.parametrize("view", ["oncpu", "wall", "critical"])
@pytest.mark.parametrize("only", ["0", "1"])
def test_otherwise_it_is_estimated_and_said_to_be(view, only):
    guest, lost = burner(has_kprobe=False, target_only=only)
    assert stolen(view, guest.save("t.wft")) == pytest.approx(lost, rel=0.02)
    assert ESTIMATE in run(view, "t.wft", "-f", "folded", "--unit", "us").stderr
    assert findings("t.wft")[0]["estimated"]


def test_samples_are_counted_as_before():
    counts = folded("oncpu", burner()[0].save("t.wft"), unit="samples")
    assert set(counts) == {"burner;spin"}


def test_why_and_threads_have_the_same_figure():
    guest, lost = burner()
    (finding,) = findings(guest.save("t.wft"))
    assert (finding["group"], finding["ns"], finding["resource"]) == ("burner", lost, "[steal]")
    assert not finding["estimated"] and finding["cause"]["machine"] is None
    row = thread_rows("t.wft")["burner"]
    assert row["running_steal_ns"] == lost and row["running_ns"] == folded("wall", "t.wft").total()
    assert "the hypervisor took (steal)" in run("threads", "t.wft").stdout
    assert "--host" in run("why", "t.wft").stdout


def turns_of_two(has_kprobe):
    """Each runs for 100 ms at a time. Only `burner` loses its CPU, for 60 ms of each turn."""
    guest, lost = machines.Guest(drift=0), 0
    guest.switch(START, OTHER, "R", BURNER)
    for turn in range(20):
        thread, following = (OTHER, BURNER) if turn % 2 else (BURNER, OTHER)
        for ms in range(0, 100, 4):
            time = START + (100 * turn + ms) * MS + US
            lost += 60 * MS * (thread == BURNER and ms == 80)
            if thread == OTHER or not 20 <= ms < 80:
                guest.add(time, machines.SAMPLE, thread, context=2, user_stack="spin")
            if has_kprobe and (thread == OTHER or not 20 <= ms < 80):
                guest.add(time + US, machines.STEAL_CLOCK, thread, context=2, values=(lost,))
        guest.switch(START + 100 * (turn + 1) * MS, thread, "R", following)
        if turn % 4 == 3:
            guest.note(START + 100 * (turn + 1) * MS, machines.STEAL, values=(120 * MS,))
    return guest.save("t.wft")


@pytest.mark.parametrize("has_kprobe", [True, False])
def test_it_goes_to_the_thread_that_lost_it(has_kprobe):
    lines = folded("oncpu", turns_of_two(has_kprobe))
    assert lines.under("[steal]") == {"burner;[steal]": 600 * MS}


def test_a_thread_in_the_run_queue_loses_it_too():
    trace = turns_of_two(True)
    queued = folded("runq", trace).of("other")
    assert queued.ending("[steal]").total() == 600 * MS == 1.5 * queued.ending("burner").total()
    assert stolen("chain", trace) == 600 * MS
    assert folded("chain", trace).total() == folded("offcpu", trace).total()
    assert not folded("offcpu", trace).under("[steal]")
    row = thread_rows(trace)["other"]
    assert (row["runnable_steal_ns"], row["running_steal_ns"]) == (600 * MS, 0)
    assert row["delay_median_ns"] == row["delay_max_ns"] == 100 * MS
    taken, held = findings(trace, "--comm", "other")
    assert (taken["resource"], taken["ns"]) == ("[steal]", 600 * MS)
    assert (held["cause"]["group"], held["ns"], held["waits"]) == ("burner", 400 * MS, 10)


def test_a_long_run_queue_has_the_same_sum():
    guest, lost = burner()
    end = max(event["time"] for event in guest.events)
    guest.events.insert(0, dict(time=8 * SECOND - 1, type=1, tid=13, name="other", detail=ord("R")))
    guest.events.append(dict(time=end + 1, type=1, other=13, other_name="other", detail=ord("R")))
    assert stolen("runq", guest.save("t.wft"), "--all") == lost


def test_a_chain_ends_at_the_steal_of_its_waker():
    guest, lost = burner()
    end = max(event["time"] for event in guest.events)
    asleep = dict(type=1, tid=13, name="other", detail=ord("S"), cpu=1, stack="futex_wait")
    guest.events += [
        dict(asleep, time=8 * SECOND, user_stack="pthread_mutex_lock"),
        dict(time=end - 1, type=2, tid=11, other=13),
        dict(time=end, type=1, other=13, other_name="other", detail=ord("R"), cpu=1),
    ]
    lines = folded("chain", guest.save("t.wft"), "--all")
    assert lines.of("other").calling("burner", "[steal]").total() == lost
    (told,) = [f for f in findings("t.wft", "--all") if f["cause"]["resource"] == "[steal]"]
    assert "held by burner ← the hypervisor, which ran something else (steal)" in told["text"]
    assert (told["group"], told["ns"], told["resource"]) == ("other", lost, None)


def test_what_an_idle_cpu_lost_is_not_given_to_the_thread_that_ran_before():
    guest = machines.Guest(drift=0)
    for turn in range(20):
        time = START + 50 * turn * MS
        guest.add(time, machines.STEAL_CLOCK, values=(10 * turn * MS,))
        guest.switch(time + US, IDLE, "R", BURNER)
        guest.switch(time + 3 * MS, BURNER, "S", IDLE)
    assert stolen("wall", guest.save("t.wft")) == 0


def test_patterns_and_windows_apply_to_it():
    guest, lost = burner()
    assert findings(guest.save("t.wft"), "--ignore", r"\[steal\]") == []
    assert findings("t.wft", "--focus", r"\[steal\]")[0]["ns"] == lost
    halves = stolen("wall", "t.wft", "--to", "1.2345"), stolen("wall", "t.wft", "--from", "1.2345")
    assert sum(halves) == lost and min(halves) > 0


def test_a_recording_of_the_last_release_has_it_too():
    trace = DATA / "cpu-neighbour.wft"
    counted = folded("xen", trace).under("[steal]").total()
    assert stolen("oncpu", trace, "--all") == pytest.approx(counted, rel=0.05)


@pytest.mark.parametrize("handler_us, is_said", [(350, False), (450, True)])
def test_why_says_when_interrupts_took_a_tenth(handler_us, is_said):
    guest = machines.Guest(drift=0)
    guest.switch(START, IDLE, "R", BURNER)
    for time in range(START + MS, START + SECOND, 4 * MS):
        guest.add(time, 4, BURNER, context=2, other=9, other_name="eth0")
        guest.add(time + handler_us * US, 5, BURNER, context=2, other=9)
    guest.switch(START + SECOND, BURNER, "Z", IDLE)
    sentence = "Interrupts took 11% of the running time of burner, mostly [irq eth0]"
    assert (sentence in run("why", guest.save("t.wft")).stdout) == is_said
    said = json.loads(run("why", "t.wft", "--json").stdout).get("interrupts", [])
    assert [(each["ns"], each["text"]) for each in said] == [(112500 * US, sentence)] * is_said


def test_a_brief_wait_for_a_namesake_does_not_take_over_their_own_steal():
    guest, lost = burner()
    end = max(event["time"] for event in guest.events)
    namesake = dict(tid=13, name="burner", cpu=1, user_stack="pthread_mutex_lock")
    guest.events += [
        dict(namesake, time=end - 100 * MS, type=1, detail=ord("S"), stack="futex_wait"),
        dict(time=end - 1, type=2, tid=11, other=13),
        dict(time=end, type=1, other=13, other_name="burner", detail=ord("R"), cpu=1),
    ]
    first = next(f for f in findings(guest.save("t.wft"), "--all") if f["class"] == "held")
    assert (first["ns"], first["resource"], first["via"]) == (lost, "[steal]", [])
