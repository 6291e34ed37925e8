"""The number and the shares of samples, in a guest that its host cannot delay."""

import pytest

from support import BUILD, folded, guest as guests, info, samples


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
