"""What stays exact while the stacks of a storm are sampled."""

import pytest

from support import folded, guest as guests, info, run, wft

IN_SOFTIRQ = 1

boot_early = guests.boot_for_storms


def share_with_stacks(events):
    later = events[len(events) // 2 :]
    return sum(bool(event["stack"]) for event in later) / len(later)


def test_a_storm_is_sampled_by_default_and_that_is_said(steady):
    step = steady.step("rationing/default")
    switches = wft.events_of(step.trace, wft.SWITCH)
    assert len(switches) >= 2 * 30000 and info(step.trace)["warnings"] == []
    assert 0 < share_with_stacks(switches) < 0.3
    assert "--budget 0 takes them all" in step.err
    assert "'record --budget 0' takes every stack" in run("offcpu", step.trace).stderr
    waits = folded("offwake", step.trace, "--state", "S")
    assert (
        waits.under("main", "pipe_read", "--", "pipe_write", "main").total() > 0.45 * waits.total()
    )


def test_a_quiet_program_is_not_sampled_by_default(steady):
    step = steady.step("rationing/quiet")
    assert "--budget" not in step.err
    assert "budget" not in run("chain", step.trace).stderr


def test_under_only_a_quiet_chain_beside_a_storm_keeps_its_user_stacks(steady):
    step = steady.step("rationing/only")
    stormy = [event for event in wft.events_of(step.trace, wft.SWITCH) if event["name"] == "stormy"]
    assert 0 < share_with_stacks(stormy) < 0.5
    waits = folded("offwake", step.trace, "--state", "S").of("client").under("pipe_read")
    assert waits.under(*guests.CLIENTS_WAIT) == waits and waits.total() > 1e9
    waits = folded("offcpu", step.trace, "--state", "S").of("stormy").under("pipe_read")
    assert waits.under("wait_often").total() / waits.total() == pytest.approx(0.75, abs=0.05)


def test_under_only_a_thread_that_a_storm_starts_sleeps_with_its_user_stack(steady):
    trace = steady.step("rationing/hiring").trace
    assert "[frames missing]" in run("dump", trace).stdout
    waits = folded("offcpu", trace, "--state", "S").of("hired")
    assert waits.under("await_work") == waits and waits.total() > 4e9


@pytest.mark.parametrize("name", ["volley", "volley-only", "volley-blind"])
def test_a_loopback_packets_sender_is_its_waker_without_a_stack_too(steady, name):
    step = steady.step(f"rationing/{name}")
    waits = folded("offwake", step.trace, "--state", "S").of("client").under("tcp_recvmsg")
    assert waits.ending("server") == waits and waits.total() > 2e8
    wakings = [e for e in wft.events_of(step.trace, wft.WAKING) if e["other_name"] == "client"]
    wakings = [event for event in wakings if event["context"] == IN_SOFTIRQ]
    # Without the packets' events, only a stack shows the sender.
    assert share_with_stacks(wakings) == 1 if "blind" in name else share_with_stacks(wakings) < 0.5


@pytest.mark.parametrize("name", ["volley", "volley-only"])
def test_a_busy_threads_rare_stall_keeps_its_own_stacks(steady, name):
    trace = steady.step(f"rationing/{name}").trace
    stalls = folded("offcpu", trace, "--state", "S", "--min-wait", "79ms").of("server")
    assert stalls.under("stall_rarely", "hrtimer_nanosleep").total() == pytest.approx(
        6 * 80e6, rel=0.1
    )
