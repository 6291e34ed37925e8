"""Ready profiles: folded stacks and pprof."""

import gzip
import pathlib

import pytest

from support import DATA, run, wft
from support.pprof import PROFILE, message
from support.saving import AS_PEOPLE_SAVE

CLEAN = "a;b 5\na;b;caf\u00e9 3\nd 2\n"


def render(data, *options, status=0):
    pathlib.Path("in").write_bytes(data if isinstance(data, bytes) else data.encode())
    return run("render", "in", "-f", "folded", *options, status=status)


@pytest.mark.parametrize("way", AS_PEOPLE_SAVE)
def test_a_file_as_people_save_it_gives_the_same_graph(way):
    expected = render(CLEAN, "-f", "svg").stdout
    done = render(AS_PEOPLE_SAVE[way](CLEAN), "-f", "svg")
    assert (done.stdout, done.stderr) == (expected, "")


def test_order_duplicates_and_whole_fractions_change_nothing():
    assert render("d 2.0\na;b 1.25\na;b;caf\u00e9\t3\na;b   3.75\nzero 0\n").stdout == CLEAN


def test_fractions_are_kept_exactly():
    assert render("a;b 0.001\na;b 0.002\nc 1234.5\n").stdout == "a;b 0.003\nc 1234.5\n"


def test_bad_lines_are_counted_in_a_warning():
    done = render("a;b 5\nno count\na;b;caf\u00e9 3\nx;y 12V.4\nx;y -3\nd 2\n")
    assert done.stdout == CLEAN
    assert "3 lines were not understood and are left out; the first is line 2" in done.stderr


def test_two_counts_are_a_base_and_a_value():
    text = "a;gone 4 0\na;kept 2 3\n"
    assert render(text).stdout == text
    assert "3 samples, was 6" in render(text, "-f", "top").stdout


def test_a_last_frame_may_end_in_a_number():
    once = render("a;thread 123 5\na;b 1\n").stdout
    assert once == "a;b 1\na;thread_123 5\n" == render(once).stdout


def test_a_name_that_looks_like_a_prompt_or_a_comment_is_kept():
    text = "#1;work 2\n100% busy;work 3\n"
    assert render("$ cd x; tool -f 30\n# a;b 1\n" + text).stdout == text


def test_an_empty_waker_has_no_hop():
    text = "a;nap;--; 5\na;nap;--;;; 1\na;nap;-- 1\na;nap;--;wake;;b 2\n"
    assert render(text).stdout == "a;nap 7\na;nap;--;wake;b 2\n"


@pytest.mark.parametrize("view", ["oncpu", "chain"])
def test_our_own_folded_output_reads_back(view):
    text = run(view, DATA / "xen-pv-6.1.dat", "-f", "folded").stdout
    assert render(text).stdout == render(gzip.compress(text.encode())).stdout == text


def test_a_value_that_is_too_large_is_an_error():
    assert "line 2" in render("a;b 1\na;c 99999999999999999999\n", status=1).stderr
    assert "more than 2^64" in render("a;b 18446744073709551615\n" * 2, status=1).stderr


def test_each_command_points_to_the_other():
    render(CLEAN)
    assert "wakeflame render" in run("offcpu", "in", status=1).stderr
    assert "use a view" in run("render", DATA / "demo.wft", status=1).stderr
    assert "not a trace" in render("Chapter 1\nIt was a dark night.\n", status=1).stderr


def test_pprof_with_inlined_calls_and_a_frame_without_a_name():
    expected = "main;[libz.so] 1000000\nmain;outer;inlined 3000000\n"
    assert render(gzip.compress(PROFILE)).stdout == render(PROFILE).stdout == expected
    for options in ("--event", "samples"), ("--unit", "ms"):
        assert render(PROFILE, *options).stdout == expected.replace("000000", "")
    assert "only of: samples, cpu" in render(PROFILE, "--event", "heap", status=1).stderr


def test_a_cut_pprof_is_an_error():
    for size in range(len(PROFILE)):
        assert render(PROFILE[:size], status=1).stderr
    assert "cut short" in render(gzip.compress(PROFILE)[:-9], status=1).stderr


def test_a_pprof_sample_that_is_damaged_or_dangles_is_named():
    for sample, problem in [
        (b"\x0a\x05\x0a", "sample 3 of the profile is damaged"),
        (message((1, 99), (2, 1), (2, 1)), "sample 3 refers to something that the profile lacks"),
        (message((1, 10), (2, 1)), "sample 3 refers to something that the profile lacks"),
    ]:
        assert problem in render(PROFILE + message((2, sample)), status=1).stderr


def fields_of(data):
    cursor = wft.Cursor(data)
    while cursor:
        tag = cursor.varint()
        yield tag >> 3, cursor.block().data if tag & 7 == 2 else cursor.varint()


def exported(*command):
    run(*command, "-o", "out.pprof")
    return list(fields_of(gzip.decompress(pathlib.Path("out.pprof").read_bytes())))


def test_pprofs_locations_are_numbered_without_holes_as_parca_demands():
    pathlib.Path("in.pprof").write_bytes(PROFILE)
    fields = exported("render", "in.pprof")
    numbers = [dict(fields_of(body))[1] for number, body in fields if number == 4]
    assert numbers == [1, 2, 3]


def test_pprof_has_the_windows_start_and_length_and_a_host_only_if_there_is_one():
    def recording(name, host, epoch):
        switch = dict(type=wft.SWITCH, detail=ord("S"), name="a", other_name="a")
        events = [
            dict(time=1000, tid=1, other=2, **switch),
            dict(time=9000, tid=2, other=1, **switch),
        ]
        pathlib.Path(name).write_bytes(wft.build(events, host=host, epoch_ns=str(epoch)))
        return name

    web, db = recording("web.wft", "web-1", 10**18), recording("db.wft", "db-1", 10**17)
    one = exported("offcpu", web, "--unit", "ns", "--from", "2us")
    assert {(9, 10**18 + 3000), (10, 6000), (6, b"host"), (6, b"web-1")} <= set(one)
    pathlib.Path("out.pprof").rename("one.pprof")
    assert {(9, 10**18 + 3000), (10, 6000)} <= set(exported("render", "one.pprof"))
    both = exported("offcpu", web, db, "--unit", "ns")
    assert {(9, 10**17 + 1000), (10, 16000)} <= set(both) and (6, b"host") not in both
