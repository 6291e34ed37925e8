"""Recordings of real kernels against what the workloads measured themselves."""

import re

import pytest

from support import folded, info, run, samples, wft
from support.execs import execs_in, named_rightly


@pytest.mark.parametrize("name", ["chain", "only", "trigger", "option"])
def test_a_chain_is_measured_and_followed_to_the_timer(guest, name):
    step = guest.step(f"recording/{name}")
    offcpu, offwake, chain = (folded(view, step.trace) for view in ("offcpu", "offwake", "chain"))
    assert offcpu.total() == offwake.total() == chain.total()
    assert offcpu.of("client").total() == pytest.approx(step.measured("waited_ns"), rel=0.1)
    through = chain.of("client").under("--", "server", "--", "worker", "do_nanosleep", "--")
    timer = through.under("hrtimer_wakeup").ending("[irq", "[softirq")
    assert timer.total() > 0.8 * step.measured("slept_ns")
    assert {line.split(";")[0] for line in chain} <= {
        "client",
        "server",
        "worker",
        "workload",
    }
    assert not offcpu.under("[no stack]") and not offcpu.under("[before trace]")
    summary = info(step.trace)
    assert (summary["lost_events"], summary["truncated"], summary["warnings"]) == (0, False, [])
    assert summary["stacks"] == ("trigger" if name == "trigger" else "option")
    assert step.instances == []


def test_only_misses_no_switch_of_its_target_on_a_loaded_machine(guest):
    trace = guest.step("recording/only-loaded").trace
    assert info(trace)["warnings"] == [] and not folded("wall", trace).under("[unknown]")


@pytest.mark.parametrize("name", ["execs", "execs-only"])
def test_execs_have_their_arguments(guest, name):
    """These outlive a pause of the host. test_arguments.py has brief ones, in a steady guest."""
    execs = execs_in(guest.step(f"recording/{name}").trace)[1:]
    assert len(execs) == len(named_rightly(execs, 600000)) == 12


def test_the_summary_agrees_with_the_file(guest):
    step = guest.step("recording/chain")
    assert f"Recorded {info(step.trace)['events']:,} events" in step.err and ", 0 lost" in step.err
    assert "Try next: wakeflame why chain.wft" in step.err
    assert "\r" not in step.err and "\x1b" not in step.err


def test_all_shows_other_threads_and_only_has_none(guest):
    assert folded("offcpu", guest.step("recording/chain").trace, "--all").of("init")
    only = guest.step("recording/only").trace
    assert folded("offcpu", only, "--all") == folded("offcpu", only)
    assert "recorded with --only" in run("offcpu", only, "--all").stderr


@pytest.mark.parametrize("name", ["burn", "interrupt"])
def test_samples_match_the_running_time_and_the_tick_rate(guest, name):
    step = guest.step(f"recording/{name}")
    burner, running = samples(step.trace).of("burner"), folded("oncpu", step.trace).of("burner")
    assert running.total() == pytest.approx(step.measured("ran_ns"), rel=0.1)
    sampled = burner.total() * info(step.trace)["tick_ns"]
    # A virtual CPU gets no tick while its host keeps it waiting, so the kernel's count is the rate.
    # test_sampling.py has a guest that never waits.
    ticked = step.measured("ticked_ns")
    assert 0.9 * ticked < sampled < 1.1 * max(ticked, running.total())
    assert burner.under("main", "burn").total() > 0.8 * burner.total()
    sampling = "hrtimer_interrupt|__sysvec_apic_timer|xen_timer_interrupt|arch_timer_handler"
    assert not [line for line in burner if re.search(sampling, line)]
    # A tick may land in the tracing of another event.
    assert burner.where(lambda frames: "trace_" in ";".join(frames)).total() < 0.02 * burner.total()


def test_user_stacks_are_whole_on_samples_switches_and_wakings(guest):
    hot = samples(guest.step("recording/deep").trace).under("hot_minor")
    assert hot and all(f";main;deep;{'descend;' * 40}hot_minor" in line for line in hot)
    waits = folded("offwake", guest.step("recording/lock").trace).of("sleeper")
    both = waits.under("wait_for_lock", "take_lock", "--", "give_lock", "contend", "main")
    assert both.total() > 0.8 * waits.total()


@pytest.mark.parametrize("name", ["burn", "chain"])
def test_a_calm_recording_has_its_stacks_to_the_very_end(guest, name):
    events = wft.Recording(guest.step(f"recording/{name}").trace.read_bytes()).events
    last = [event for event in events if event["type"] == wft.SWITCH and event["tid"]][-20:]
    assert len(last) == 20 and all(event["stack"] for event in last)


def test_interrupt_time_is_recorded_by_default(guest):
    lines = folded("irq", guest.step("recording/burn").trace)
    timer = lines.where(lambda frames: frames[0] == "[hardirq]" and "timer" in frames[1])
    assert timer and all(line.count(";") > 2 for line in timer)
    assert lines.of("[softirq]")


def test_exec_from_a_thread_keeps_the_target(guest):
    step = guest.step("recording/exec")
    assert folded("offcpu", step.trace).of("client").total() == pytest.approx(
        step.measured("waited_ns"), rel=0.2
    )
    assert (info(step.trace)["threads"], info(step.trace)["warnings"]) == (4, [])


def test_record_exits_as_the_command_did(guest):
    assert info(guest.step("recording/status", status=7).trace)["switches"] > 0


def test_a_stream_holds_none_of_the_commands_output(guest):
    step = guest.step("recording/stream")
    assert "from the command" in step.err
    assert wft.chunks(step.trace.read_bytes())[-1][0] == b"DONE"
    assert folded("offcpu", step.trace).of("client")


@pytest.mark.parametrize("name", ["attached", "attached-only"])
def test_a_running_process_is_followed_with_its_threads_and_descendants(guest, name):
    trace = guest.step(f"recording/{name}").trace
    lines, duration = folded("offcpu", trace), info(trace)["duration_ns"]
    assert {line.split(";")[0] for line in lines} == {"parent", "sibling", "old-child", "new-child"}
    assert 0.7 * duration < lines.of("sibling").total() <= duration
    assert 0.99e9 < duration < 3e9


def test_a_thread_that_sleeps_throughout_has_its_stack_from_proc(guest):
    trace = guest.step("recording/attached").trace
    ((line, time),) = folded("offcpu", trace, "--all").of("cat").items()
    assert line.startswith("cat;[before trace];") and "fifo_open" in line
    assert time == info(trace)["duration_ns"]
    assert not folded("offcpu", trace, "--all", "--complete").of("cat")


def test_a_time_limit_ends_the_command(guest):
    assert 1.49e9 < info(guest.step("recording/timed").trace)["duration_ns"] < 4e9


def test_the_static_recorder_needs_no_other_file(guest):
    step = guest.step("recording/bare")
    assert "mounted tracefs" in step.err
    assert info(step.folder / "bare.out")["switches"] > 0


def test_doctor_finds_nothing_missing(guest):
    report = guest.step("recording/doctor").text("out")
    assert {"tracefs", "stacks", "symbols", "sched", "tick", "irq"} <= set(
        re.findall(r"^ok +(\S+)", report, re.M)
    )
    # The tiny kernel has no sockets, no cgroups and no events of system calls.
    lacking = {"tcp", "stalls", "descriptors"} if guest.machine.kernel == "linux-tiny" else set()
    assert set(re.findall(r"^MISSING +(\S+) .*needs", report, re.M)) == lacking
    assert set(re.findall(r"^MISSING +(\S+)", report, re.M)) == lacking


@pytest.mark.parametrize("name, status", [("INT", 0), ("TERM", 128 + 15), ("HUP", 0)])
def test_recorders_run_side_by_side_and_stop_cleanly_on_a_signal(guest, name, status):
    trace = guest.step(f"stopping/{name}", status).trace
    assert not info(trace)["truncated"]
    assert folded("offwake", trace, "--all").of("client").ending("server").total() > 0.15e9


@pytest.mark.parametrize("moment", ["after-signals", "after-reset", "after-next"])
def test_tracefs_is_as_it_was_with_other_peoples_settings(guest, moment):
    before = guest.text("stopping/before")
    assert "stacktrace:unlimited" in before and "sched:sched_process_exec" in before
    assert guest.text(f"stopping/{moment}") == before


def test_reset_and_the_next_recording_remove_only_what_the_dead_left(guest):
    assert len(guest.step("stopping/reset-while-live").instances) == 1 + 3 * 2
    for killed, cleaner in ("first-kill", "reset"), ("second-kill", "next"):
        left = set(guest.step(f"stopping/{killed}", 128 + 9).instances) - {"wakeflame-theirs"}
        said = guest.step(f"stopping/{cleaner}").err
        assert len(left) == 2 and all(f"removed the instance {name}" in said for name in left)
