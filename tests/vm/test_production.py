"""The flight recorder and the budget."""

import collections
import re

import pytest

from support import causes, folded, guest as guests, info, run, wft


def test_a_rare_delay_is_dumped_and_why_names_the_hog(guest):
    step = guest.step("production/spike")
    assert not step.text("early")
    dump = step.folder / "spike-1.wft"
    summary = info(dump)
    assert (summary["truncated"], summary["warnings"]) == (False, [])
    assert 2e9 <= summary["duration_ns"] < 3e9
    said = re.fullmatch(
        r"\S+ s, from (\S+) s to \S+ s of the recording, for periodic .* for a CPU .*",
        summary["dump"],
    )
    assert float(said[1]) > 10 and summary["dump"] in step.err
    delay = folded("runq", dump, "--min-wait", "400ms").of("periodic")
    assert delay.ending("hog").total() == pytest.approx(step.measured("worst_ns"), rel=0.15)
    assert causes(dump)[0][0] == "periodic for a CPU held by hog"
    assert "its end" in info(step.trace)["dump"]


def test_the_flight_recorders_memory_is_flat(guest):
    first, *later = map(int, guest.step("production/spike").text("memory").split())
    assert len(later) == 2 and max(later) < first + 600 < 14000


def test_a_dump_knows_the_target_and_those_who_sleep_throughout(guest):
    dump = guest.step("production/spike").folder / "spike-1.wft"
    assert {line.split(";")[0] for line in folded("offcpu", dump)} == {"periodic", "hog"}
    assert folded("offcpu", dump).of("hog").under("[before trace]", "spike", "do_nanosleep")
    ((line, time),) = folded("offcpu", dump, "--all").of("cat").under("fifo_open").items()
    assert "[before trace]" in line and time == info(dump)["duration_ns"]
    assert wft.Recording(dump.read_bytes()).facts["dump"] == info(dump)["dump"]


def test_a_dump_that_fails_loses_neither_the_others_nor_the_recording(guest):
    step = guest.step("production/dumps", 1)
    assert re.search(
        "cannot write .*t-2.wft: No space left on device; the recording goes on", step.err
    )
    assert step.text("listing").split() == ["t-1.wft", "t-3.wft", "t.wft"]
    assert (step.folder / "t-1.wft").read_bytes() == (step.folder / "first.copy").read_bytes()
    for name, reason in ("t-1", "SIGUSR1"), ("t-3", "the marker 'dump it'"), ("t", "its end"):
        summary = info(step.folder / f"{name}.wft")
        assert summary["dump"].endswith(reason) and not summary["truncated"]
    assert 'text="dump it"' in run("dump", step.folder / "t-3.wft").stdout


def test_markers_bound_a_window_and_show_in_the_report(guest):
    dump = guest.step("production/dumps", 1).folder / "t-1.wft"
    workers = dump, "--comm", "worker", "--by", "thread"
    naps = folded("offcpu", *workers).under("do_nanosleep")
    between = folded("offcpu", *workers, "--from", "before", "--to", "after").under("do_nanosleep")
    last = max((line.split(";")[0] for line in naps), key=lambda name: int(name.split("-")[1]))
    assert between == naps.of(last) != naps and between.total() > 0.19e9
    assert re.search(r'"markers":\[\[\d+,"before"\],\[\d+,"after"\]\]', run("report", dump).stdout)
    assert "no recording is running" in guest.step("production/nobody-listens", 1).err


def test_memory_bounds_a_dump_and_it_says_so(guest):
    step = guest.step("production/small")
    assert step.trace.stat().st_size < 300 * 1024
    assert "--memory" in step.err and "--memory" in run("offcpu", step.trace).stderr


def test_a_quiet_chain_beside_a_storm_has_every_stack(guest):
    trace = guest.step("production/budget").trace
    quiet = "--comm", "^(client|server|worker)$"
    events = wft.Recording(trace.read_bytes()).events
    own = [
        event
        for event in events
        if event["type"] == wft.SWITCH and event["name"] in ("client", "server", "worker")
    ]
    assert len(own) > 600 and all(event["stack"] for event in own)
    assert "of the waiting shown" not in run("offwake", trace, *quiet).stderr
    waits = folded("offwake", trace, *quiet, "--state", "S").of("client").under("pipe_read")
    assert waits.under(*guests.CLIENTS_WAIT) == waits


def counts_against_the_budget(event):
    thread = event["name" if event["type"] == wft.SWITCH else "other_name"]
    return event["stack"] and not thread.startswith(("ksoftirqd/", "ktimers/"))


def test_a_storm_keeps_every_switch_but_few_stacks(guest):
    step = guest.step("production/budget")
    recording = wft.Recording(step.trace.read_bytes())
    events = recording.events
    sleeps = [e for e in events if e["type"] == wft.SWITCH and e["name"] == "stormy"]
    assert len(sleeps) >= step.measured("rounds") and info(step.trace)["lost_events"] == 0
    end = sleeps[step.measured("rounds") - 1]["time"]
    wanted = [e for e in events if e["type"] in (1, 2) and end - 4e9 < e["time"] < end]
    walks = [event for event in wanted if counts_against_the_budget(event)]
    assert len(walks) < 1.2 * 4 * int(recording.facts["budget"]) < len(wanted)
    assert re.search(
        r"skipped the stacks of \d\d\S*% of the waiting",
        run("offcpu", step.trace, "--comm", "stormy").stderr,
    )


def test_a_storms_samples_come_from_its_two_call_sites_three_to_one(guest):
    """A delay of the host can weigh down either, so test_sampling.py judges their time."""
    trace = guest.step("production/budget").trace
    calls = collections.Counter(
        name
        for event in wft.Recording(trace.read_bytes()).events
        if event["type"] == wft.SWITCH and event["name"] == "stormy"
        for _, name in event["stack"]
    )
    assert calls["ksys_read"] / calls["pipe_read"] == pytest.approx(0.75, abs=0.05)
    assert calls["do_readv"] / calls["pipe_read"] == pytest.approx(0.25, abs=0.05)
    # It can also be preempted in pipe_read, and then has no waker.
    waits = folded("offwake", trace, "--state", "S").of("stormy").under("pipe_read")
    assert waits.under("wait_often", "ksys_read") and waits.under("wait_seldom", "do_readv")
    assert not waits.under("wait_often", "do_readv") and not waits.under("wait_seldom", "ksys_read")
    assert waits.under("--", "pipe_write", "partner").total() > 0.95 * waits.total()


def test_full_stacks_come_back_when_the_storm_ends(guest):
    trace = guest.step("production/budget").trace
    events = wft.Recording(trace.read_bytes()).events
    switches = [e for e in events if e["type"] == wft.SWITCH and e["name"] == "stormy"]
    rests = [e for e in switches if any(name == "rest" for _, name in e["user_stack"])]
    assert len(rests) >= 10 and all(e["stack"] for e in switches if e["time"] >= rests[-10]["time"])
    longest = folded("offcpu", trace, "--comm", "stormy", "--state", "S", "--min-wait", "990ms")
    assert longest and longest.under("hrtimer_nanosleep") == longest


def test_a_recording_that_loses_events_suggests_a_budget(guest):
    assert "--budget 5000" in guest.step("faults/overrun").err
    assert "--budget 5000" not in guest.step("recording/chain").err
