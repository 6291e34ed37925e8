"""The arguments of the target's execs are right or absent, and private."""

import re

import pytest

from support import guest as guests
from support import info, run, wft
from support.execs import execs_in, named_rightly

WITH_A_BYSTANDER = "default only static budget attached attached-only orphan flight".split()

boot_early = guests.boot_for_small_modules


def trace_of(steady, name):
    return steady.step(f"arguments/{name}").trace


def content_of(trace):
    return b"".join(body for _, body in wft.chunks(trace.read_bytes()))


@pytest.mark.parametrize(
    "name, count",
    [("default", 60), ("only", 60)]
    + [(name, 20) for name in ("static", "budget", "attached", "attached-only")],
)
def test_every_process_that_lives_5_ms_is_named_by_its_file(steady, name, count):
    trace = trace_of(steady, name)
    children = [each for each in execs_in(trace) if "hunter2" in (each.arguments or "")]
    assert len(named_rightly(children)) == count
    summary = info(trace)
    assert summary["target_execs"] == summary["execs_with_arguments"] == count + 1
    assert summary["execs_with_subject"] == count


@pytest.mark.parametrize("name", WITH_A_BYSTANDER)
def test_no_other_process_has_its_arguments_in_the_file(steady, name):
    trace = trace_of(steady, name)
    assert b"linger" in content_of(trace) and b"bystanders-secret" not in content_of(trace)
    if not info(trace)["target_only"]:
        assert any(each.arguments is None for each in execs_in(trace))


def test_a_password_is_in_no_shared_output(steady):
    trace = trace_of(steady, "default")
    assert re.search(
        r'arguments tid=(\d+) subject="\1.c" all=".*hunter2', run("dump", trace).stdout
    )
    commands = [["why"], ["why", "--json"], ["threads"], ["threads", "--json"]]
    commands += [["report", "-o", "-"]]
    for view in "critical", "chain", "wall":
        for form in "folded", "svg", "top", "dot":
            commands += [[view, "-f", form], [view, "-f", form, "--by", "executable"]]
    for command in commands:
        done = run(*command, trace)
        assert "workload" in done.stdout and "hunter2" not in done.stdout + done.stderr, command


def test_an_orphan_is_still_the_targets_and_a_temporary_file_is_no_subject(steady):
    (orphan,) = (each for each in execs_in(trace_of(steady, "orphan")) if each.subject)
    assert orphan.arguments.startswith("linger 1000 /tmp/tmp.") and orphan.subject == "input.txt"


def test_a_dump_has_the_arguments_of_an_exec_from_before_it(steady):
    trace = trace_of(steady, "flight")
    assert info(trace)["target_execs"] == info(trace)["execs_with_arguments"] == 0
    assert 'subject="input.txt" all="linger 3000000 input.txt"' in run("dump", trace).stdout


@pytest.mark.parametrize("name", ["without", "no-perf"])
def test_a_recording_does_without_them(steady, name):
    summary = info(trace_of(steady, name))
    assert (summary["target_execs"], summary["execs_with_arguments"]) == (6, 0)


def test_doctor_says_why_they_are_missing(steady):
    report = steady.step("arguments/no-perf-doctor").text("out")
    assert re.search("MISSING +arguments +perf_event_open fails", report)


def test_a_long_list_is_cut_after_a_whole_argument(steady):
    (only,) = execs_in(trace_of(steady, "long"))
    *start, mark = only.arguments.split(" ")
    assert start.pop(202) == only.subject == "input.txt"
    assert start[2:] == [str(10000 + i) for i in range(len(start) - 2)]
    assert mark == "..." and 2000 < len(only.arguments) < 2100


def test_a_late_look_takes_no_title_and_no_later_exec_for_the_arguments(steady):
    by_tid = {}
    for each in execs_in(trace_of(steady, "late")):
        by_tid.setdefault(each.tid, []).append(each)
    _, (retitled,), (first, second), (ended,), *_ = (by_tid[tid] for tid in sorted(by_tid))
    assert retitled.arguments in (None, "retitle ...")
    assert (first.arguments, first.subject) in ((None, None), ("one.sh ...", None))
    assert (second.arguments, second.subject) == ("two.sh ...", "two.sh")
    assert ended.arguments in (None, "linger 0 input.txt ...") and not ended.subject


def test_a_hung_file_system_costs_only_its_own_process_a_subject(steady):
    assert steady.text("arguments/hung.state") == "D\n"
    trace = steady.folder / "arguments/while-hung.wft"
    _, hung, _, *later = execs_in(trace)
    assert hung.arguments in (None, "linger 100000 /tmp/hung/name") and not hung.subject
    assert len(named_rightly(later)) == 10 and not info(trace)["truncated"]
