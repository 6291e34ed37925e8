"""Filters, groups, several files, and differences."""

import json
import pathlib
import re

import pytest

from support import DATA, folded, info, run, samples
from support.tracedat import HARDIRQ, IDLE, START, Trace

MAIN, HELPER, OTHER = ("main", 10), ("helper", 11), ("other", 20)
DEMO = DATA / "demo.wft"


def scene(path="trace.dat", extra=0):
    t = Trace()
    t.switch(0, 0, IDLE, "R", MAIN)
    t.switch(0, 1, IDLE, "R", OTHER)
    t.fork(0, 0, MAIN, HELPER, thread=True)
    t.switch(100, 0, MAIN, "S", HELPER, "read;pipe")
    t.switch(150, 0, HELPER, "D", IDLE, "read;disk")
    t.waking(170, 1, OTHER, HELPER, "done")
    t.switch(170, 0, IDLE, "R", HELPER)
    t.switch(200, 1, OTHER, "S", IDLE, "nap")
    t.waking(400, 0, HELPER, MAIN, "write")
    t.switch(400, 0, HELPER, "X", MAIN)
    t.other(1000 + extra, 0, MAIN)
    return t.save(path)


PIPE, DISK, NAP = "main;read;pipe", "helper;read;disk", "other;nap"


@pytest.mark.parametrize(
    "options, expected",
    [
        ("--pid 10", {PIPE: 300, DISK: 20}),
        ("--tid 11,20", {DISK: 20, NAP: 800}),
        ("--comm ^(m|o)", {PIPE: 300, NAP: 800}),
        ("--cpu 1", {NAP: 800}),
        ("--from 160ns --to 300ns", {PIPE: 140, DISK: 10, NAP: 100}),
        (f"--from @{START + 390}ns", {PIPE: 10, NAP: 610}),
        ("--min-wait 300ns --to 110ns", {PIPE: 10}),
        ("--max-wait 299ns --from 160ns --to 200ns", {DISK: 10}),
        ("--complete --from 390ns", {PIPE: 10}),
        ("--focus ^read$", {PIPE: 300, DISK: 20}),
        ("--ignore disk|other", {PIPE: 300}),
        ("--hide read|nap", {"main;pipe": 300, "helper;disk": 20, "other": 800}),
        ("--hide . --tid 20", {"[hidden]": 800}),
        ("--by thread --pid 10", {"main-10;read;pipe": 300, "helper-11;read;disk": 20}),
        ("--by process --pid 10", {"main-10;read;pipe": 300, "main-10;read;disk": 20}),
        ("--by cpu --state S", {f"cpu0;{PIPE}": 300, f"cpu1;{NAP}": 800}),
    ],
)
def test_each_filter_and_grouping(options, expected):
    assert folded("offcpu", scene(), *options.split()) == expected


def test_filters_never_remove_wakers():
    lines = folded("chain", scene(), "--comm", "main", "--cpu", "0", "--state", "S")
    assert lines["main;read;pipe;--;write;helper;read;disk;--;done;other;[running]"] == 20


@pytest.mark.parametrize(
    "view", ["oncpu", "offcpu", "offwake", "wakeup", "chain", "runq", "wall", "irq", "xen"]
)
def test_cpus_and_threads_divide_every_view(view):
    # In that one view, steal is a vCPU's and no thread's.
    options = ["--all"] + ["--ignore", r"\[steal\]"] * (view == "xen")
    whole, by_cpu = folded(view, DEMO, *options), folded(view, DEMO, *options, "--by", "cpu")
    assert by_cpu.total() == whole.total() > 0
    assert folded(view, DEMO, *options, "--cpu", 1).total() == by_cpu.of("cpu1").total()
    halves = [folded(view, DEMO, "--all", "--tid", tids).total() for tids in ("0-149", "150-9999")]
    assert sum(halves) == whole.total() and all(halves)


@pytest.mark.parametrize(
    "options, message",
    [
        ("--comm sever", "no thread matches --comm 'sever'; the nearest names are 'server'"),
        ("--comm ^init$", "add --all"),
        ("--tid 99999", "no thread matches"),
        ("--cpu 9", "has CPUs 0 to 3"),
        ("--from 1h", "the window is empty: the trace lasts"),
        ("--to @1", "the window is empty"),
    ],
)
@pytest.mark.parametrize("view", ["oncpu", "chain", "threads", "why"])
def test_a_filter_that_matches_nothing_says_so(view, options, message):
    done = run(view, DEMO, *options.split(), status=1)
    assert message in done.stderr and not done.stdout


def test_other_filters_that_leave_nothing_say_so():
    assert "no frame matches --focus" in run("chain", DEMO, "--focus", "nowhere", status=1).stderr
    assert "the filters leave none" in run("chain", DEMO, "--min-wait", "1h").stderr


def test_several_files_are_summed_or_kept_under_their_names():
    files = scene("a.dat"), scene("b.dat", extra=50)
    assert folded("offcpu", *files) == {PIPE: 600, DISK: 40, NAP: 1650}
    assert folded("offcpu", *files, "--by-file", "--tid", 20) == {
        f"a.dat;{NAP}": 800,
        f"b.dat;{NAP}": 850,
    }


def test_a_warning_names_its_file_and_a_thread_may_be_in_only_some():
    done = run("offcpu", scene(), DATA / "lossy-6.1.dat", "--comm", "worker$")
    assert "lossy-6.1.dat: 16,679 events were lost" in done.stderr
    assert "trace.dat: no thread matches" in done.stderr


def test_a_view_against_a_base_as_folded_and_as_a_table():
    options = scene("new.dat", extra=200), "--base", scene("old.dat"), "--unit", "ns"
    assert (
        run("offcpu", *options, "-f", "folded").stdout
        == f"{DISK} 20 20\n{PIPE} 300 300\n{NAP} 800 1000\n"
    )
    first = run("offcpu", *options).stdout.split("name\n")[1].splitlines()[0]
    assert first.split() == ["800", "1000", "+200", "800", "1000", "+200", "nap"]


def test_render_against_a_base_can_normalise_and_filter():
    pathlib.Path("old").write_text("a;gone 10\na;kept 30\n")
    pathlib.Path("new").write_text("a;kept 2.5\na;fresh 1.5\n")
    options = "render", "new", "--base", "old", "-f", "folded"
    assert run(*options).stdout == "a;fresh 0 1.5\na;gone 10 0\na;kept 30 2.5\n"
    assert run(*options, "--normalize").stdout == "a;fresh 0 1.5\na;gone 1 0\na;kept 3 2.5\n"
    assert run(*options, "--focus", "kept", "--hide", "^a$").stdout == "kept 30 2.5\n"


def rows(*arguments):
    return json.loads(run("threads", "--json", *arguments).stdout)["threads"]


def test_the_table_of_threads():
    t = Trace()
    for i in range(1, 201):
        t.switch(1000 * i, 0, MAIN, "S", OTHER, "nap")
        t.waking(1000 * i + 300, 0, OTHER, MAIN)
        t.switch(1000 * i + 300 + i, 0, OTHER, "R", MAIN)
    (row,) = rows(t.save(), "--tid", 10)
    assert row == dict(
        name="main",
        tid=10,
        pid=10,
        running_ns=199 * 700 - 19900,
        runnable_ns=20100,
        blocked_ns=60000,
        unknown_ns=0,
        running_steal_ns=0,
        runnable_steal_ns=0,
        throttled_ns=0,
        throttle=None,
        cgroup=None,
        switches=200,
        delay_median_ns=100,
        delay_p99_ns=198,
        delay_max_ns=200,
        main_waker="other",
    )
    assert run("threads", t.save(), "--tid", 10).stdout.splitlines()[-1].split()[:4] == [
        "10",
        "main",
        "119",
        "us",
    ]


def test_the_table_by_executable_counts_runs():
    t = Trace(cpus=1)
    t.switch(0, 0, IDLE, "R", MAIN)
    for i in range(3):
        child, at = ("cc", 30 + i), 100 * i
        t.fork(at, 0, MAIN, child)
        t.switch(at + 10, 0, MAIN, "S", child)
        t.record(at + 15, 0, child[1], "sched_process_exec", "/bin/cc", child[1], child[1])
        t.switch(at + 55, 0, child, "Z", MAIN)
    table = {row["name"]: row for row in rows(t.save(), "--by", "executable")}
    assert (table["/bin/cc"]["runs"], table["/bin/cc"]["running_ns"]) == (3, 120)
    assert table["main"]["runs"] == 0


def test_the_table_agrees_with_the_views():
    table = rows(DEMO, "--all", "--by", "name")
    assert sum(row["running_ns"] for row in table) == folded("oncpu", DEMO, "--all").total()
    assert (
        sum(row["runnable_ns"] for row in table)
        == folded("runq", DEMO, "--all", "--state", "all").total()
    )
    assert 0 < sum(row["switches"] for row in table) < info(DEMO)["switches"]


def test_a_window_selects_samples():
    halves = samples(DEMO, "--to", "0.5") + samples(DEMO, "--from", "0.5")
    assert halves == samples(DEMO) != samples(DEMO, "--to", "0.5")


def test_only_the_samples_taken_meanwhile_share_a_wakers_time_on_the_critical_path():
    t, tick = Trace(), "asm_sysvec_apic_timer_interrupt"
    t.switch(0, 0, IDLE, "R", MAIN)
    t.switch(0, 1, IDLE, "R", OTHER)
    t.tick(50, 0, MAIN, f"own;{tick}")
    t.tick(50, 1, OTHER, f"unrelated;{tick}")
    t.switch(100, 0, MAIN, "S", IDLE, "ask")
    for time, work in (200, "parse"), (300, "parse"), (350, "send"):
        t.tick(time, 1, OTHER, f"{work};{tick}")
    t.waking(400, 1, OTHER, MAIN, "answer")
    t.switch(410, 0, IDLE, "R", MAIN)
    assert folded("critical", t.save(), "--comm", "main") == {
        "main;[running];own": 100,
        "main;ask;--;answer;other;[running];parse": 200,
        "main;ask;--;answer;other;[running];send": 100,
        "main;ask;[runqueue]": 10,
    }
    assert "several threads match" in run("critical", t.save(), "--comm", ".").stderr


@pytest.fixture(scope="module")
def long_recording(tmp_path_factory):
    """Short sleeps for 3 s. One wait spans 1 s and ends at 2 s; a thread first shows at 1.5 s."""
    t, second = Trace(cpus=3), 10**9
    for i in range(40000):
        t.switch(75000 * i, 0, ("busy", 21), "S", IDLE, "nap")
        t.waking(75000 * i + 50000, 0, IDLE, ("busy", 21), "timer", HARDIRQ)
        t.switch(75000 * i + 60000, 0, IDLE, "R", ("busy", 21))
    t.switch(second // 2, 1, ("slow", 22), "D", IDLE, "disk")
    t.waking(2 * second, 1, IDLE, ("slow", 22), "done", HARDIRQ)
    t.switch(2 * second, 1, IDLE, "R", ("slow", 22))
    t.switch(3 * second // 2, 2, IDLE, "R", ("late", 23))
    t.switch(3 * second // 2 + 9, 2, ("late", 23), "S", IDLE, "nap")
    folder = tmp_path_factory.mktemp("long")
    run("convert", "-o", folder / "long.wft", t.save(folder / "trace.dat"))
    return folder / "trace.dat", folder / "long.wft"


@pytest.mark.parametrize(
    "command, least, most",
    [
        ("offcpu", 1.5, 1.9),
        ("offcpu --min-wait 1s", 2, 2.3),
        ("offwake", 2, 2.3),
        ("chain", 2, 2.3),
        ("wall", 2, 2.3),
        ("runq", 2, 2.3),
        ("chain --comm busy", 1.5, 1.9),
        ("critical --comm busy", 1.5, 1.9),
        ("critical --comm slow", 2, 2.3),
    ],
)
def test_reading_stops_once_the_rest_can_change_nothing(long_recording, command, least, most):
    (whole, stoppable), (view, *options) = long_recording, command.split() + ["--to", "1s"]
    assert folded(view, stoppable, *options) == folded(view, whole, *options) != {}
    assert (
        least
        <= float(re.search(r" of (\S+) s read", run(view, stoppable, *options).stdout, re.M)[1])
        < most
    )


@pytest.mark.parametrize("view", "oncpu offcpu offwake wakeup chain wall runq irq".split())
def test_stopping_early_changes_no_result_of_a_real_trace(view):
    trace, window = DATA / "xen-pv-6.1.dat", ("--from", "0.3", "--to", "0.9")
    run("convert", "-o", "t.wft", trace)
    assert folded(view, "t.wft", *window) == folded(view, trace, *window)
