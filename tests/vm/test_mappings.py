"""JIT code, programs that look like it, and threads that --only would lose."""

import functools
import re

import pytest

from support import folded, guest, run, samples

boot_early = guest.boot_for_small_modules


@pytest.fixture(scope="module")
def by_perf(steady):
    return steady.step("mappings/perf")


@functools.cache
def all_naps(trace):
    return folded("offcpu", trace, "--all").where(
        lambda frames: {"do_nanosleep", "do_sys_poll"} & set(frames)
    )


def naps(step, thread):
    lines = all_naps(step.trace).of(thread)
    assert lines
    return lines


def share(lines, pattern):
    return lines.where(lambda frames: re.search(pattern, ";".join(frames))).total() / lines.total()


@pytest.mark.parametrize("how", ["append", "rewrite"])
@pytest.mark.parametrize("method", ["perf", "ftrace"])
def test_code_that_is_replaced_every_50_ms_has_its_own_name_or_none(steady, how, method):
    lines = naps(steady.step(f"mappings/{method}"), how)
    assert share(lines, r";replace_code;(\[anon\]|even\d+|odd\d+);") > 0.5
    assert not share(lines, r";even\d+;.*do_sys_poll|;odd\d+;.*do_nanosleep")


def test_perf_names_most_of_such_code(by_perf):
    assert share(naps(by_perf, "append"), r";even\d+;nap_evenly|;odd\d+;nap_oddly") > 0.6


@pytest.mark.parametrize("how", ["named-at-exit", "in-child", "in-memfd", "after-file"])
def test_jit_code_has_the_name_in_its_map(by_perf, how):
    assert share(naps(by_perf, how), ";even0;nap_evenly;") == 1


@pytest.mark.parametrize(
    "method, how", [("perf", "protect"), ("perf", "writable"), ("ftrace", "forever")]
)
def test_code_that_was_copied_to_anonymous_memory_keeps_its_names(steady, method, how):
    assert share(naps(steady.step(f"mappings/{method}"), how), ";move_code;moved;") > 0.75


@pytest.mark.parametrize("thread", ["memfd", "deleted"])
def test_a_program_that_is_on_no_disk_or_not_for_long_has_names(by_perf, thread):
    assert share(naps(by_perf, thread), ";main;nap_as;") == 1


def test_only_follows_the_workers_of_io_uring(by_perf):
    workers = samples(by_perf.trace).where(lambda frames: frames[0].startswith("iou-wrk-"))
    assert workers.total() > 20 and share(workers, "urandom_read") > 0.5
    assert "io_uring, is traced only after" in by_perf.text("out")


def test_only_follows_a_set_id_program_and_what_it_starts(by_perf):
    assert share(samples(by_perf.trace).of("splitter"), ";main;split;") > 0.7
    assert share(naps(by_perf, "brief"), ";main;brief;") == 1


def test_an_exec_from_a_thread_is_not_taken_for_set_id(by_perf):
    assert share(naps(by_perf, "not-set-id"), ";main;nap_as;") == 1
    told = set(re.findall(r"(\S+) is set-id", by_perf.text("out")))
    assert told and told <= {"set-id", "splitter"}


def test_jit_sets_the_runtimes_variables_and_keeps_what_they_hold(steady):
    given, plain = (
        dict(line.split("=", 1) for line in steady.text(f"mappings/{name}").splitlines())
        for name in ("environment", "plain-environment")
    )
    assert re.fullmatch("--perf-basic-prof .* --no-warnings", given["NODE_OPTIONS"])
    assert "-XX:+DumpPerfMapAtExit" in given["JAVA_TOOL_OPTIONS"]
    assert (given["PYTHONPERFSUPPORT"], given["DOTNET_PerfMapEnabled"]) == ("0", "1")
    assert "PATH" in plain and "NODE_OPTIONS" not in plain


@pytest.mark.parametrize("words", [("record", "-d", "1"), ("why", "t.wft")])
def test_jit_needs_a_command(words):
    assert "--jit needs a command" in run(*words, "--jit", status=2).stderr
