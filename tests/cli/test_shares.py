"""A share is of the whole time, and time that is not the program's is not given to it."""

import gzip
import json
import pathlib

import pytest

from support import DATA, causes, findings, folded, info, run, wft
from support.tracedat import HARDIRQ, IDLE, Trace

MS = 1_000_000
A, B, HIDDEN = ("a", 11), ("b", 12), ("hidden", 13)


def short_and_long_waits():
    """`a` runs for 20 ms, and waits for 50 ms in short naps and for 30 ms in one."""
    t, at = Trace(), 0
    for nap in [5] * 10 + [30]:
        t.switch(at * MS, 0, IDLE, "R", A)
        at += 2 if nap == 5 else 0
        t.switch(at * MS, 0, A, "D", IDLE, f"__x64_sys_nap{nap};schedule")
        at += nap
        t.waking(at * MS, 0, IDLE, A, "asm_common_interrupt;done", HARDIRQ)
    t.switch(at * MS, 0, IDLE, "R", A)
    return t.save()


@pytest.mark.parametrize("options", ["--min-wait 20ms", "--max-wait 1ms", "--state S", "--cpu 1"])
def test_a_filter_leaves_a_threads_whole_time_as_it_is(options):
    trace, options = short_and_long_waits(), options.split()
    text = run("why", trace, *options).stdout
    assert "100 ms, of which 20% running, 0% waiting for a CPU, 80% blocked" in text
    assert "Most of it" not in text
    assert folded("critical", trace, "--comm", "a", *options).total() == 100 * MS


def test_what_a_filter_leaves_out_keeps_its_width():
    trace, options = short_and_long_waits(), ("--min-wait", "20ms", "--comm", "a")
    assert "a waited 30% of its time in nap30" in run("why", trace, *options).stdout
    assert folded("critical", trace, *options)["a;[filtered out]"] == 50 * MS
    assert folded("wall", trace, *options)["a;[blocked];[filtered out]"] == 50 * MS


@pytest.mark.parametrize(
    "command",
    ["why", "threads", "threads --json", "report"]
    + [f"offcpu -f {name}" for name in "top svg html pprof dot".split()],
)
def test_every_output_states_its_filters(command):
    options = "--tid 11,20-22 --to 90ms --min-wait 1500us --state D --complete"
    run(*command.split(), short_and_long_waits(), *options.split(), "-o", "out")
    data = pathlib.Path("out").read_bytes()
    assert options.encode() in (gzip.decompress(data) if "pprof" in command else data)


def test_sums_and_ready_profiles_state_their_filters_too():
    pathlib.Path("f").write_text("a;b 1\n")
    assert "filters: --focus 'b'" in run("render", "f", "--focus", "b").stdout
    assert (
        "filters: --comm 'a'" in run("offcpu", *[short_and_long_waits()] * 2, "--comm", "a").stdout
    )


def save(events, **facts):
    pathlib.Path("t.wft").write_bytes(wft.build(events, sched="1", **facts))
    return "t.wft"


def switch(ms, previous, state, following):
    names = dict(tid=previous[1], name=previous[0], other=following[1], other_name=following[0])
    return dict(time=ms * MS, type=1, detail=ord(state), **names)


def steal(ms, stolen_ms):
    return dict(time=ms * MS, type=70, value=stolen_ms * MS)


def test_steal_goes_to_whoever_ran_while_it_was_taken():
    events = [dict(time=1000 * MS, type=69, tid=A[1]), switch(1000, IDLE, "R", A), steal(1500, 250)]
    events += [switch(1700, A, "Z", B), switch(1900, B, "S", IDLE), steal(2000, 200)]
    text = run("why", save(events + [steal(2500, 30)], cpus="1", hypervisor="xen")).stdout
    assert "700 ms, of which 50% running, 50% steal, 0% waiting" in text and "Most of" not in text
    assert "a waited 50% of its time for the hypervisor" in text and "estimated" in text
    assert "The hypervisor took 480 ms, 32% of all the CPUs' time" in text
    # The idle CPU may have lost up to a tick as well.
    lost = {f["group"]: f["ns"] for f in findings("t.wft", "--all") if f["resource"] == "[steal]"}
    assert lost == pytest.approx(dict(a=350 * MS, b=100 * MS), abs=2 * MS)


def test_a_guest_that_lost_half_of_its_cpu_is_told_so_first():
    trace = DATA / "cpu-neighbour.wft"
    assert causes(trace)[0][0].startswith("burner for the hypervisor")
    assert "Most of it is running time" not in run("why", trace).stdout


@pytest.mark.parametrize("only", ["0", "1"])
def test_the_recorders_child_is_not_the_target_until_its_exec(only):
    child = ("wakeflame", 11)
    events = [dict(time=MS, type=69, tid=11, flags=64), switch(2, IDLE, "R", child)]
    events += [switch(3, child, "D", IDLE), switch(5, IDLE, "R", child)]
    events += [dict(time=6 * MS, type=8, tid=11, other_name="a")]
    events += [dict(time=7 * MS, type=7, tid=11, other=11, other_name="/bin/a")]
    trace = save(events + [switch(10, A, "Z", IDLE)], target_only=only)
    assert folded("wall", trace) == {"a;[running];[no samples]": 3 * MS}
    assert info(trace)["warnings"] == []


def test_a_missing_switch_in_costs_only_the_time_around_it():
    t = Trace()
    t.switch(0, 0, A, "S", IDLE, "nap")
    t.switch(0, 1, IDLE, "R", B)
    t.waking(100, 1, B, A, "wake")
    t.switch(110, 0, IDLE, "R", HIDDEN)
    for at in 130, 500:
        t.tick(at, 0, A, "work;asm_sysvec_apic_timer_interrupt")
    t.switch(1000, 0, A, "Z", IDLE)
    assert folded("wall", t.save()).of("a") == {
        "a;[blocked];nap": 100,
        "a;[unknown]": 30,
        "a;[running];work": 870,
    }
    assert folded("offwake", t.save()).of("a") == {"a;nap;--;wake;b": 100}
    assert folded("wall", t.save()).of("hidden")["hidden;[unknown]"] == 890
    assert "missing in 1 place" in info(t.save())["warnings"][0]


def test_a_wait_that_only_perfs_events_cause_is_not_the_programs():
    t = Trace()
    t.switch(0, 0, A, "S", IDLE, "__x64_sys_wait4;do_wait;schedule")
    t.switch(0, 1, B, "D", IDLE, "do_exit;perf_event_exit_task;perf_trace_destroy;schedule")
    t.switch(300, 1, IDLE, "R", B)
    t.waking(300, 1, B, A, "do_exit;wake")
    t.switch(301, 0, IDLE, "R", A)
    assert [cause for cause in sum(causes(t.save()), []) if "CPU" not in cause] == []
    own = run("why", t.save()).stdout.partition("Tracing's own cost")[2]
    assert "b waited 100%" in own and "Longest" not in own
    assert folded("chain", t.save()).under("[tracing]").total() == 600


def test_threads_has_a_key_for_filters_only_when_there_are_any():
    table = json.loads(run("threads", "--json", short_and_long_waits(), "--comm", "a").stdout)
    assert table["filters"] == "--comm 'a'"
    assert "filters" not in run("threads", "--json", short_and_long_waits()).stdout
