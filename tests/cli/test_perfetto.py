"""Perfetto's traces."""

import pathlib

import pytest

from support import folded, info, perfetto as p, run
from support.perfetto import A, B, EVENTS, IDLE, compact, save, switch, waking, whole

C = "c", 13
WAITS = {"a;[no stack];--;b": 4200, "a;[no stack];--;[irq ufs]": 1000}


def waits(trace, *options):
    return folded("offwake", trace, "--complete", *options)


@pytest.mark.parametrize("wrap", [lambda *all: all[0], p.deflated, p.zstd_packed])
@pytest.mark.parametrize("form", [whole, compact])
def test_every_form_gives_the_same_waits_interrupts_and_markers(form, wrap):
    trace = save({33: "a configuration"}, wrap(form(0, *EVENTS)), {77: {1: "unknown"}})
    assert waits(trace).of("a") == WAITS
    assert sorted(folded("irq", trace).values()) == [50, 200]
    assert waits(trace, "--from", "begin", "--to", "1us").of("a").total() == 900
    assert (info(trace)["format"], info(trace)["switches"]) == ("perfetto", 5)
    assert folded("oncpu", trace, "--event", "sched_switch", unit=None).of("a").total() == 2


def test_a_compact_switch_goes_on_from_the_last_bundle_in_any_order_of_cpus():
    first, second = compact(0, *EVENTS[:4]), compact(0, *EVENTS[4:])
    other = compact(1, switch(10, IDLE, 0, C), switch(5500, C, 1, IDLE))
    for order in (first, second, other), (other, first, second), (first, other, second):
        assert waits(save(*order)).of("a") == WAITS
        assert folded("oncpu", "trace.pftrace").of("c").total() == 5490


def test_a_wakings_flags_show_an_interrupt():
    trace = save(compact(0, *EVENTS[:6], flags=[0x09]))
    assert waits(trace).of("a") == {"a;[no stack];--;[irq]": 4200}
    assert "neither flags nor a stack" not in run("offwake", trace).stderr
    assert "neither flags nor a stack" in run("offwake", save(compact(0, *EVENTS[:6]))).stderr


@pytest.mark.parametrize(
    "before, state, waker", [([], 1, "[unknown]"), ([], 0, "[irq]"), ([EVENTS[2]], 1, "a")]
)
def test_who_had_a_cpu_before_its_first_compact_switch_is_never_guessed(before, state, waker):
    sleeper = compact(1, switch(0, IDLE, 0, C), switch(10, C, 1, IDLE), switch(90, IDLE, 0, C))
    events = [waking(40, A, C), *before, switch(100, A, state, B), switch(110, B, 1, A)]
    trace = save(sleeper, compact(0, *events))
    assert waits(trace).of("c") == {f"c;[no stack];--;{waker}": 80}
    assert info(trace)["warnings"] == []


def test_a_process_has_its_whole_name_its_threads_and_none_of_its_arguments():
    app, helper = ("mple.photobooth", 11), ("helper", 12)
    tree = p.processes((11, 1, "com.example.photobooth", "--key=hunter2"), threads=[(12, 11)])
    events = switch(0, IDLE, 0, app), switch(10, app, 1, helper), switch(30, helper, 1, app)
    trace = save(compact(0, *events, switch(70, app, 1, IDLE)), tree)
    assert folded("oncpu", trace) == {
        "com.example.photobooth;[no samples]": 50,
        "helper;[no samples]": 20,
    }
    (line,) = folded("oncpu", trace, "--by", "process")
    assert line.startswith("com.example.photobooth") and "hunter2" not in run("dump", trace).stdout


def test_kthreadds_children_are_the_kernels():
    events = switch(0, A, 1, B), switch(10, B, 1, IDLE), switch(30, IDLE, 0, A), switch(40, A, 1, B)
    tree = p.processes((2, 0, "kthreadd"), (12, 2, "b"), (11, 1, "/bin/a"))
    assert set(folded("offcpu", save(tree, whole(0, *events)))) == {"a;[no stack]"}


@pytest.mark.parametrize(
    "release, state, letter",
    [("5.10.107", 128, "I"), ("5.10.107", 256, "R"), ("4.9.1", 1026, "I"), ("4.9.1", 130, "D")]
    + [("4.4.88", 2048, "R"), ("3.18.0", 64, "X")],
)
def test_a_state_is_read_by_the_kernels_release(release, state, letter):
    trace = save(whole(0, switch(0, A, state, B)), p.kernel(release))
    assert f" state={letter} " in run("dump", trace).stdout


@pytest.mark.parametrize("kind", ["kernel", "packet"])
@pytest.mark.parametrize("form", [whole, compact])
def test_a_loss_makes_the_time_unknown(form, kind):
    later = form(0, *EVENTS[5:], more={3: 1} if kind == "kernel" else {})
    trace = save({42: 1, **form(0, *EVENTS[:4])}, {42: int(kind == "packet"), **later})
    assert waits(trace).of("a") == {"a;[no stack];--;[irq ufs]": 1000}
    assert "an unknown number of events were lost in 1 gap" in info(trace)["warnings"]


@pytest.mark.parametrize("told", [{10: p.START + 4400}, {9: p.START + 4400}, {}])
def test_a_ring_buffers_trace_starts_where_every_cpu_has_its_events(told):
    late = compact(1, switch(4400, IDLE, 0, C), more=told)
    trace = save(compact(0, *EVENTS), late, {35: {1: {3: int(not told)}}})
    assert waits(trace).of("a") == {"a;[no stack];--;[irq ufs]": 1000}
    assert "its first 4.40 us are left out" in info(trace)["warnings"][0]


def test_what_is_not_read_is_said():
    trace = save(whole(0, *EVENTS), {66: {1: 0}}, {98: 7, **whole(0, switch(9, C, 1, B))})
    assert waits(trace).of("a") == WAITS
    assert (
        "other machines" in info(trace)["warnings"][0] and "traceconv" in info(trace)["warnings"][1]
    )
    assert "no scheduler events" in run("info", save({11: {23: "slice"}}), status=1).stderr


def test_a_cut_or_damaged_trace_gives_its_whole_packets():
    start = p.packets(p.kernel("6.1.0"), p.kernel("6.1.0"), compact(0, *EVENTS[:6]))
    rest, columns = p.packets(compact(0, *EVENTS[6:])), compact(0, *EVENTS[6:])
    columns[1][4][6] = (0, 9)
    packed = p.packets({50: p.deflated(compact(0, *EVENTS[6:]))[50][:-3]})
    for end in rest[:1], rest[:-1], b"\x12" + rest[1:], p.packets(columns), packed:
        pathlib.Path("trace").write_bytes(start + end)
        assert waits("trace").of("a") == {"a;[no stack];--;b": 4200}
        assert (
            f"at byte {len(start)}: " in info("trace")["warnings"][0] and info("trace")["truncated"]
        )


@pytest.mark.parametrize("count, is_drawn", [(1000, True), (1001, False)])
def test_a_report_draws_all_markers_or_none(count, is_drawn):
    markers = [p.event(9000 + i, A, 3, {2: "B|11|frame\n"}) for i in range(count - 1)]
    run("report", save(whole(0, *EVENTS, *markers)), "-o", "r.html")
    assert ("markers are too many" not in pathlib.Path("r.html").read_text()) == is_drawn
