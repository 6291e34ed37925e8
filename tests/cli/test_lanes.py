"""The data behind the report's timeline. tests/browser/test_timeline.py has the drawing."""

import json

import pytest

from support import DATA, pair, run
from support.lanes import Lanes
from support.tracedat import IDLE, Trace


def threads_of(*arguments):
    rows = json.loads(run("threads", "--json", *arguments).stdout)["threads"]
    return {(row["tid"], row["name"]): row for row in rows}


@pytest.mark.parametrize(
    "arguments",
    [
        [DATA / "demo.wft"],
        [DATA / "lossy-6.1.dat"],
        [DATA / "field/slow-backend.wft", "--from", "1s", "--to", "2.5s"],
        [DATA / "field/hot-row.wft"],
    ],
)
def test_each_lane_adds_up_to_its_row_of_the_table(arguments):
    page, rows = Lanes(*arguments), threads_of(*arguments)
    chosen = [lane for lane in page.lanes if lane["role"] == 1]
    assert len(chosen) > 3 and not page.data["shortestExact"]
    for lane in chosen:
        row, times = rows[lane["tid"], page.name(lane)], page.times(lane)
        assert times["running"] == row["running_ns"] - row["running_steal_ns"]
        assert times["steal"] == row["running_steal_ns"] + row["runnable_steal_ns"]
        assert times["blocked"] == row["blocked_ns"]


def test_a_large_trace_keeps_its_linked_waits_exact_and_its_shares_near():
    page, rows = Lanes(DATA / "busy-6.12.dat"), threads_of(DATA / "busy-6.12.dat")
    assert page.data["shortestExact"] and len(page.page) < 3e6 and page.links()
    for lane, start, end in page.links():
        inside = [piece for piece in page.pieces(lane) if piece[1] > start and piece[0] < end]
        assert (inside[0][0], inside[-1][1]) == (start, end)
        assert all(code > 0 for _, _, code in inside)
    for lane in (lane for lane in page.lanes if lane["role"] == 1):
        row = rows[lane["tid"], page.name(lane)]
        life = row["running_ns"] + row["runnable_ns"] + row["blocked_ns"]
        assert page.times(lane)["blocked"] == pytest.approx(row["blocked_ns"], abs=life / 30)


def test_only_the_chosen_threads_and_their_wakers_have_lanes():
    page = Lanes(DATA / "xen-domu-6.1.dat", "--comm", "^worker$")
    roles = {page.name(lane): lane["role"] for lane in page.lanes}
    assert (roles["worker"], roles["server"]) == (1, 2) and "gzip" not in page.data["names"]


@pytest.mark.parametrize("host, cpu", [("xen", "dom0 cpu"), ("kvm", "host cpu")])
def test_the_hosts_lanes_show_the_thief_while_the_guest_has_steal(host, cpu):
    page = Lanes(*pair.files(DATA / "pairs" / host, "cpu"))
    names, paths, states = (page.data[key] for key in ("names", "paths", "states"))
    _, start, end = page.links()[0]
    of_hog = sum(
        max(min(to, end) - max(since, start), 0)
        for lane in page.lanes
        if page.name(lane).startswith(cpu)
        for since, to, code in page.pieces(lane)
        if code > 0 and names[paths[3 * states[code][1] + 1]] == "hog"
    )
    assert of_hog > 0.7 * (end - start)


@pytest.mark.parametrize(
    "trace", sorted((DATA / "field").glob("*.wft")), ids=lambda path: path.stem
)
def test_every_link_of_a_real_programs_report_is_a_stretch_of_its_lane(trace):
    page = Lanes(trace)
    assert page.page.count('<a class="finding"') == page.page.count(">One wait<")
    for lane, start, end in page.links():
        edges = {edge for piece in page.pieces(lane) for edge in piece[:2]}
        assert start < end and {start, end} <= edges


def test_a_thread_that_one_view_never_met_still_has_a_report():
    trace = DATA / "field/hot-row.wft"
    assert "no thread matches" in run("xen", trace, "--comm", "^pgbench$", status=1).stderr
    page = Lanes(trace, "--comm", "^pgbench$")
    assert page.links() and "in critical: several threads match" in page.page
    assert "no thread matches" in run("report", trace, "--comm", "^absent$", status=1).stderr


def test_another_threads_stacks_show_only_while_it_holds_a_chosen_one_up():
    t, a, b, c = Trace(), ("a", 11), ("b", 12), ("c", 13)
    t.switch(0, 0, IDLE, "R", a)
    t.switch(100, 1, b, "S", c, "main;private_errand")
    t.waking(200, 1, c, b, "main;private_waking")
    t.switch(300, 1, c, "S", b, "main;private_rest")
    t.switch(400, 0, a, "S", IDLE, "main;ask")
    t.switch(500, 1, b, "S", IDLE, "main;shared_nap")
    t.switch(600, 1, IDLE, "R", b)
    t.waking(700, 1, b, a, "main;reply")
    t.switch(800, 0, IDLE, "R", a)
    page = Lanes(t.save(), "--comm", "^a$")
    assert [page.name(lane) for lane in page.lanes if lane["role"] == 2] == ["b"]
    assert "shared_nap" in page.data["names"] and "private" not in " ".join(page.data["names"])
