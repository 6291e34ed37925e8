"""With default settings a user stack is whole, however its program was built."""

import re

import pytest

from support import folded, guest, run, samples
from support.unwinding import events, is_whole, peers_stacks, short_share

BUILDS = pytest.mark.parametrize("build", guest.FRAMES_BUILDS)
DESCENT = ["descend"] * 20
boot_early = guest.boot_for_programs


@pytest.fixture(scope="module")
def step(steady):
    return lambda name: steady.step(f"stacks/{name}")


def spins_and_naps(step, build):
    trace, name = step("all").trace, f"frames-{build}"
    return samples(trace).of(name).under("spin"), folded("offcpu", trace).of(name).under("nap")


@BUILDS
def test_a_deep_stack_is_whole_in_main_in_a_thread_and_in_a_callback(step, build):
    for lines in spins_and_naps(step, build):
        descents = lines.under("descend")
        in_main = descents.calling("main", "deep", *DESCENT, "spin_and_nap")
        in_callback = descents.under("main", "deep").calling("compare", "in_thread", *DESCENT)
        in_thread = descents.calling("in_thread", *DESCENT).where(lambda line: "main" not in line)
        assert in_main and in_callback and in_thread
        assert in_main + in_callback + in_thread == descents and short_share(descents) == 0


@BUILDS
def test_a_handler_is_called_by_the_function_that_its_signal_interrupted(step, build):
    for lines in spins_and_naps(step, build):
        handled = lines.under("on_alarm")
        assert handled and all(
            re.search(";main;await_alarm;[^;]+;on_alarm;", line) for line in handled
        )


@BUILDS
def test_a_parent_in_vfork_has_its_caller_or_a_mark(step, build):
    waits = folded("offcpu", step("all").trace, "--state", "D").of(f"frames-{build}")
    waits = waits.under("kernel_clone")
    # The other libraries keep the return address in registers that are not recorded.
    callers = r"\[truncated\]" if build in ("musl", "i386") else "main;launch"
    assert waits and all(re.search(rf";{callers};\w*vfork;", line) for line in waits)


@pytest.mark.parametrize("build", ["bare", "linked"])
def test_a_coroutine_starts_with_its_own_function(step, build):
    for lines in spins_and_naps(step, build):
        tasks = lines.under("task")
        assert tasks and all(line.split(";")[1] == "task" for line in tasks)


def test_a_plt_stub_has_its_caller(step):
    stubs = samples(step("library").trace).under("pthread_getspecific@plt")
    assert stubs and stubs.calling("main", "call_library", "pthread_getspecific@plt") == stubs


def naps_of(trace):
    """The names of each one's frames, and "estimated" if the outer ones are."""
    waits = (event for event in events(trace) if "state=S" in event.fields)
    naps = (
        {name for _, name in wait.frames} | ({"estimated"} if "inferred" in wait.fields else set())
        for wait in waits
    )
    return [names for names in naps if "nap" in names]


def test_a_storm_has_whole_stacks_and_says_that_some_are_estimated(step):
    before_any_stall = naps_of(step("stall").trace)[:7000]
    assert sum("left_twin" in names for names in before_any_stall) > 0.98 * 7000
    assert "estimated from like stacks" in run("offcpu", step("stall").trace).stderr
    assert "estimated" not in run("offcpu", step("hung").trace, "--comm", "frames").stderr


def test_a_report_says_that_once(step):
    said = run("report", step("stall").trace, "-o", "report.html").stderr
    assert said.count("of the waiting shown, the outer user frames") == 1


def test_a_long_wait_in_a_storm_gets_its_own_caller(step):
    waits = folded("offcpu", step("stall").trace, "--min-wait", "200ms").under("nap")
    assert waits.total() > 0.6e9 and waits.calling("storm", "right_twin", *DESCENT) == waits


def test_a_change_of_caller_in_a_storm_ends_the_estimates(step):
    naps = naps_of(step("change").trace)
    assert len(naps) > 11000 and all(names & {"main", "[truncated]"} for names in naps)
    assert not [names for names in naps[:7000] if "right_twin" in names]
    # Until the next large copy shows the change, an estimate can be wrong, and is flagged.
    assert all("estimated" in names for names in naps[8000:] if "left_twin" in names)
    assert not [names for names in naps[8500:] if "left_twin" in names]


@pytest.mark.parametrize(
    "name, build",
    [*(("hung", build) for build in ("bare", "linked", "musl", "i386")), ("hung-ftrace", "bare")],
)
def test_threads_that_slept_throughout_show_where_they_deadlocked(step, name, build):
    waits = folded("offcpu", step(name).trace).of(f"frames-{build}")
    one, other = waits.calling("main", "deadlock", *DESCENT, "backwards"), waits.under("forwards")
    assert one and other and one + other == waits and short_share(waits) == 0


@pytest.mark.parametrize("build", ["bare", "linked"])
def test_their_stacks_are_those_that_eu_stack_finds(step, build):
    ours = {event.tid: event.frames for event in events(step("hung").trace)}
    peers = peers_stacks(step(f"peer-{build}").text("out"))
    assert len(peers) == 2 and all(is_whole(ours[tid], peers[tid]) for tid in peers)
