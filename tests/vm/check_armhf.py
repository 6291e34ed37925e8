"""The static recorder on a 32-bit ARM kernel. It is part of `make check-matrix`."""

import pytest

from support import causes, folded, info, samples


@pytest.fixture(scope="module")
def small(boot_alone):
    return boot_alone("armhf", ["small"])


def test_a_chain_is_measured_and_followed_to_the_timer(small):
    step = small.step("small/chain")
    summary = info(step.trace)
    assert (summary["arch"], summary["lost_events"], step.instances) == ("armv7l", 0, [])
    chain = folded("chain", step.trace).of("client")
    assert chain.total() == pytest.approx(step.measured("waited_ns"), rel=0.1)
    timer = chain.under("--", "server", "--", "worker", "do_nanosleep", "--")
    assert timer.ending("[irq arch_timer]").total() > 0.8 * step.measured("slept_ns")
    assert "worker ← nanosleep" in causes(step.trace)[0][0]


def test_a_user_stack_is_its_innermost_function_and_is_marked_as_cut(small):
    lines = samples(small.step("small/deep").trace).of("diver").under("hot_minor")
    assert lines and lines.calling("diver", "[truncated]", "hot_minor") == lines
