"""What the real perf writes in a guest, against what it reads from the same files."""

import collections
import os
import pathlib
import re

import pytest

from support import BUILD, Lines, findings, folded, guest as guests, info, need, output, run


def boot_early():
    programs = [BUILD / "tests" / name for name in ("workload-dynamic", "workload-bare")]
    return guests.boot("two-cpus", ["perf"], ["perf", *programs])


@pytest.fixture
def files(steady, monkeypatch, tmp_path):
    """The guest's build-id cache is the user's own, as after `perf archive`."""
    os.symlink(steady.folder / "perf/cache", tmp_path / ".debug")
    monkeypatch.setenv("HOME", str(tmp_path))
    return lambda name: steady.step(f"perf/{name}").folder / f"{name}.data"


def perf(command, data, *options):
    kallsyms = "--kallsyms", data.parent / "kallsyms"
    return output(need("perf"), command, "-f", "-i", data, *kallsyms, *options)


def as_text(data):
    fields = "--ns", "--show-lost-events", "--no-inline", "-F", "+pid,+ip,+sym,+dso"
    pathlib.Path("perf.txt").write_text(perf("script", data, *fields, "--show-switch-events"))
    return "perf.txt"


def counts(trace, *options):
    return folded("oncpu", trace, "--no-inlines", *options, unit="samples")


def summed(lines, key):
    sums = collections.Counter()
    for line, value in lines.items():
        sums[key(line.split(";"))] += value
    return sums


def is_compared(name):
    """We leave the idle task out, and perf adds a kworker's queue to its name."""
    return not name.startswith(("swapper", "kworker/"))


def reported(data, event):
    """perf report's samples and periods, by thread's name."""
    options = "--stdio --no-children --no-group -g none -F sample,period,comm -w 12,20,16"
    table = perf("report", data, *options.split())
    section = next(part for part in table.split("# Samples: ")[1:] if event in part.split("\n")[0])
    rows = re.findall(r"^ +(\d+) +(\d+) +(.*?) *$", section, re.M)
    return {name: (int(n), int(period)) for n, period, name in rows if is_compared(name)}


@pytest.mark.parametrize(
    "name, event",
    [
        ("chains", "cpu-clock"),
        ("dwarf", "cpu-clock"),
        ("packed", "cpu-clock"),
        ("several", "page-faults"),
        ("several", "syscalls:sys_enter_write"),
        ("group", "cpu-clock"),
        ("group", "page-faults"),
        ("sched", "sched:sched_stat_runtime"),
    ],
)
def test_each_thread_has_the_samples_that_perf_reports(files, name, event):
    data, theirs = files(name), reported(files(name), event)

    def by_name(lines):
        return {k: v for k, v in summed(lines, lambda f: f[0]).items() if is_compared(k)}

    assert by_name(counts(data, "--event", event)) == {k: v[0] for k, v in theirs.items()} != {}
    if len({period / count for count, period in theirs.values()}) > 1:
        weighed = folded("oncpu", data, "--event", event, unit=None)
        assert by_name(weighed) == {k: v[1] for k, v in theirs.items()}


@pytest.mark.parametrize("name", ["chains", "dwarf", "packed"])
def test_the_stacks_are_those_of_perf_script(files, name):
    def own_frames(frames):
        # perf goes on to libc's start, and where a function has several names it picks another.
        return frames[0], *(f for f in frames[1:] if f in ("main", "split") or "hot_" in f)

    ours, theirs = counts(files(name)), counts(as_text(files(name)))
    mine = ours.of("splitter").under("main", "split")
    assert mine.total() > 0.9 * ours.of("splitter").total() > 0
    assert summed(mine.ending("hot_"), own_frames) == summed(
        theirs.of("splitter").ending("hot_"), own_frames
    )
    calls = [lines.under("entry_SYSCALL_64_after_hwframe").total() for lines in (ours, theirs)]
    assert calls[0] == calls[1]


def test_without_the_cache_names_come_from_the_options_and_never_from_a_namesake(
    files, monkeypatch, tmp_path
):
    data, whole = files("chains"), counts(files("chains"))
    monkeypatch.setenv("HOME", "/nonexistent")
    bare = run("oncpu", data, "-f", "folded", "--unit", "samples")
    assert "its kernel's names were not found" in bare.stderr and "workload-dynamic" in bare.stderr
    assert Lines.parse(bare.stdout).of("splitter").total() == whole.of("splitter").total()
    assert "hot_" not in bare.stdout and "do_syscall_64" not in bare.stdout
    assert counts(data, "--symbols", data.parent / "cache") == whole

    (tmp_path / "root/bin").mkdir(parents=True)
    given = "--sysroot", tmp_path / "root", "--kallsyms", data.parent / "kallsyms"
    os.symlink(BUILD / "tests/workload-bare", tmp_path / "root/bin/workload-dynamic")
    assert "its build id is not that of the file" in run("oncpu", data, *given).stderr
    assert not counts(data, *given).ending("hot_")
    os.unlink(tmp_path / "root/bin/workload-dynamic")
    os.symlink(BUILD / "tests/workload-dynamic", tmp_path / "root/bin/workload-dynamic")
    assert counts(data, *given).ending("hot_").total() == whole.ending("hot_").total() > 0
    assert counts(data, *given).under("do_syscall_64")


def waits_in(text):
    """Each tid's time from a switch-out to its next switch-in, straight from the text."""
    left, sums = {}, collections.Counter()
    pattern = r" (\d+)\.(\d{9}): +sched:sched_switch: .*prev_pid=(\d+) .* next_pid=(\d+)"
    for seconds, ns, previous, following in re.findall(pattern, pathlib.Path(text).read_text()):
        left[previous] = int(seconds + ns)
        if following in left:
            sums[int(following)] += int(seconds + ns) - left.pop(following)
    return sums


def tid_of(data, name, *options):
    (line,) = summed(folded("wall", data, "--by", "thread", *options), lambda f: f[0]).keys() & {
        f"{name}-{tid}" for tid in range(1000)
    }
    return int(line.rsplit("-", 1)[1])


@pytest.mark.parametrize("name", ["sched", "piped"])
def test_the_schedulers_events_give_every_view(files, name):
    data = files(name)
    options = "--kallsyms", data.parent / "kallsyms"
    tid = tid_of(data, "client", *options)
    waits = folded("offcpu", data, "--tid", tid, "--state", "all", "--complete", *options)
    assert waits.total() == waits_in(as_text(data))[tid] > 10 * 20e6
    chains = folded("chain", data, *options).of("client")
    assert chains.under("pipe_read", "--", "server", "worker", "do_nanosleep").total() > 10 * 19e6
    assert any("nanosleep" in each["text"] for each in findings(data, *options))
    run("report", data, *options, "-o", "report.html")
    run("convert", data, *options, "-o", "t.wft")
    assert folded("chain", "t.wft").of("client") == chains


@pytest.mark.parametrize("name", ["switches", "all-switches"])
def test_switch_records_give_the_waits(files, name):
    data = files(name)
    waits = folded("offcpu", data, "--state", "S", "--complete").of("worker")
    assert 10 * 19e6 < waits.total() and "switches are missing" not in str(info(data)["warnings"])
    theirs = folded("offcpu", as_text(data), "--state", "S", "--complete").of("worker")
    assert waits.total() == theirs.total()
    if name == "switches":
        assert waits.under("main", "clock_nanosleep", "do_nanosleep").total() > 10 * 19e6


def test_losses_are_perfs_own(files):
    data = files("lossy")
    lost = re.findall(r"PERF_RECORD_LOST lost (\d+)", pathlib.Path(as_text(data)).read_text())
    assert info(data)["lost_events"] >= sum(map(int, lost)) > 0
    assert info(data)["switches"] == info("perf.txt")["switches"]
    assert "time is unknown" in run("offcpu", data).stderr


@pytest.mark.parametrize("name", ["chains", "packed", "piped"])
def test_a_cut_file_gives_its_start_with_a_warning_or_an_error(files, name):
    whole, summary = files(name).read_bytes(), info(files(name))
    parts = []
    for length in range(13, len(whole), len(whole) // 24):
        pathlib.Path("cut.data").write_bytes(whole[:length])
        done = run("info", "cut.data", status=(0, 1))
        # A pipe that ends between two records cannot be told from a whole one.
        assert "cut short" in done.stderr or name == "piped"
        parts += [info("cut.data")["events"]] if not done.returncode else []
    assert parts == sorted(parts) and 0 < parts[-1] <= summary["events"]
