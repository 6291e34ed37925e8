"""The number and the shares of samples, in a guest that its host cannot delay."""

import re

import pytest

from support import BUILD, folded, guest as guests, info, run, samples


def boot_early():
    return guests.boot("steady", ["sampling"], [BUILD / "tests/workload-dynamic"])


@pytest.mark.parametrize("name", ["hrtimer", "interrupt"])
def test_samples_match_the_running_time_and_the_tick_rate(steady, name):
    step = steady.step(f"sampling/{name}")
    ran = pytest.approx(step.measured("ran_ns"), rel=0.05)
    assert folded("oncpu", step.trace).of("burner").total() == ran
    assert samples(step.trace).of("burner").total() * info(step.trace)["tick_ns"] == ran


def test_the_rate_can_be_chosen(steady):
    trace = steady.step("sampling/frequency").trace
    seconds = folded("oncpu", trace).of("splitter").total() / 1e9
    assert samples(trace).of("splitter").total() / seconds == pytest.approx(997, rel=0.05)
    assert info(trace)["inversions"] == 0


@pytest.mark.parametrize("name", ["perf", "ftrace", "frequency"])
def test_time_in_two_functions_reads_as_75_and_25(steady, name):
    step = steady.step(f"sampling/{name}")
    assert step.measured("major_ns") == pytest.approx(3 * step.measured("minor_ns"), rel=0.05)
    lines = samples(step.trace).of("splitter")
    for function, share in ("hot_major", 0.75), ("hot_minor", 0.25):
        found = lines.calling("main", "split", function)
        assert found.total() / lines.total() == pytest.approx(share, abs=0.05)


def test_under_a_budget_a_storms_two_call_sites_read_three_to_one(steady):
    trace = steady.step("sampling/storm").trace
    assert re.search(r"skipped the stacks of \d\d\S*% of the waiting", run("offcpu", trace).stderr)
    waits = folded("offwake", trace, "--state", "S").of("stormy").under("pipe_read")
    often, seldom = waits.under("wait_often", "ksys_read"), waits.under("wait_seldom", "do_readv")
    assert often.total() / waits.total() == pytest.approx(0.75, abs=0.05)
    assert seldom.total() / waits.total() == pytest.approx(0.25, abs=0.05)
    assert waits.under("--", "pipe_write", "partner").total() > 0.95 * waits.total()


def test_full_stacks_come_back_within_a_second_of_a_storms_end(steady):
    waits = folded("offcpu", steady.step("sampling/storm").trace, "--min-wait", "90ms")
    assert waits.of("stormy").under("storm", "rest", "do_nanosleep").total() > 1.99e9
    assert waits.of("stormy").calling("main", "storm", "sleep").total() > 0.99e9
