"""Each fault ends in a readable file or a clear error, true loss counts, and a clean tracefs."""

import re

import pytest

from support import folded, info, run, samples, wft


def test_after_sigkill_the_file_lacks_at_most_two_seconds_and_nothing_stays_armed(guest):
    step = guest.step("faults/killed", 128 + 9)
    summary = info(step.trace)
    assert summary["truncated"]
    assert summary["start_ns"] + summary["duration_ns"] > step.measured("now_ns", "clock") - 2e9
    assert folded("chain", step.trace).of("client").under("server", "worker")
    assert guest.step("faults/watchdog").instances == []


def test_max_size_stops_with_a_whole_file(guest):
    step = guest.step("faults/limited")
    assert 32 << 10 < step.trace.stat().st_size <= 64 << 10
    assert "Stopped at --max-size" in step.err and step.instances == []
    assert not info(step.trace)["truncated"] and folded("offcpu", step.trace).of("ping")


@pytest.mark.parametrize(
    "name, cause", [("full", "No space left on device"), ("closed", "Broken pipe")]
)
def test_an_output_that_fails_is_an_error_and_what_was_written_opens(guest, name, cause):
    step = guest.step(f"faults/{name}", 1)
    assert cause in step.err and step.instances == []
    done = run("offcpu", step.trace, status=(0, 1) if name == "closed" else 0)
    assert "cut short" in done.stderr


@pytest.mark.parametrize("name", ["overrun", "stalled"])
def test_losses_are_counted_as_the_kernel_counts_them(guest, name):
    step = guest.step(f"faults/{name}")
    lost, summary = int(step.text("overruns")), info(step.trace)
    assert summary["lost_events"] == lost > 0
    assert summary["gaps"] > 0 and not summary["truncated"]
    assert f"{lost:,} lost" in step.err and "--buffer-size" in step.err
    assert step.instances == []


def test_a_stalled_reader_does_not_prolong_the_tracing(guest):
    assert info(guest.step("faults/stalled").trace)["duration_ns"] < 12e9


def test_a_loss_invents_no_sleep(guest):
    trace = guest.step("faults/overrun").trace
    events = wft.Recording(trace.read_bytes()).events
    naps = [e for e in events if e["type"] == wft.SWITCH and e["name"] == "worker"]
    naps = sum(any(name == "do_nanosleep" for _, name in event["stack"]) for event in naps)
    assert 0 < folded("offcpu", trace).of("worker").under("do_nanosleep").total() < naps * 35e6


def test_a_signal_ends_a_recording_that_nobody_reads(guest):
    step = guest.step("faults/abandoned", 1)
    assert "its reader has stalled" in step.err and step.instances == []


def test_a_cpu_may_go_offline_and_come_back(guest):
    if guest.machine.cpus == 1:
        pytest.skip("this guest has no second CPU to take offline")
    offline, online = guest.step("faults/offline"), guest.step("faults/online")
    assert folded("offcpu", offline.trace).of("client").total() > 0.15e9
    assert folded("oncpu", online.trace).of("burner").total() > 0.4e9
    burner = samples(online.trace).of("burner")
    assert burner.under("burn").total() > 0.3 * burner.total()
    for step in offline, online:
        assert info(step.trace)["lost_events"] == 0 and step.instances == []


def test_perf_takes_up_a_cpu_that_comes_online(guest):
    if guest.machine.cpus == 1:
        pytest.skip("this guest has no second CPU to take offline")
    step = guest.step("faults/online-only")
    burner = samples(step.trace).of("burner")
    assert burner.under("burn").total() > 0.5 * burner.total() > 0
    assert "CPU 1 came online" in step.err and "larger buffer" not in step.err
    assert samples(guest.step("faults/back-sampled").trace, "--cpu", 1).of("burner").total() > 50


def test_memory_stays_bounded_with_no_cap_on_what_is_recorded(guest):
    step = guest.step("faults/long", 128 + 15)
    assert int(re.search(r"VmHWM:\s+(\d+) kB", step.text("memory"))[1]) * 1024 < 16e6
    assert [kind for kind, _ in wft.chunks(step.trace.read_bytes())].count(b"RSET") >= 2
    assert len(set(re.findall(r'new_name="name\d+"', run("dump", step.trace).stdout))) == 150000
    waits = folded("offcpu", step.trace)
    assert waits.of("worker").under("do_nanosleep") and not waits.under("[no stack]")


def test_memory_stays_bounded_with_user_stacks_of_many_processes(guest):
    step = guest.step("faults/busy", 128 + 15)
    # perf's ring buffers are mapped, so the total would count them.
    assert int(re.search(r"RssAnon:\s+(\d+) kB", step.text("memory"))[1]) * 1024 < 14e6
    assert b"RSET" in [kind for kind, _ in wft.chunks(step.trace.read_bytes())]
    naps = folded("offcpu", step.trace).of("brief").under("do_nanosleep")
    assert naps.under("main", "brief", "usleep") == naps
