"""The .wft file: its definition, and what happens to one that is not whole."""

import json
import pathlib
import random
import re

import pytest

from support import DATA, folded, info, run, wft


@pytest.fixture(scope="module")
def demo():
    return (DATA / "demo.wft").read_bytes()


def save(data):
    pathlib.Path("t.wft").write_bytes(data)
    return "t.wft"


def test_a_reader_written_from_the_manual_sees_the_same_events(demo):
    recording = wft.Recording(demo)
    dumped = []
    for line in run("dump", save(demo)).stdout.splitlines():
        if line.startswith("\t"):
            address, name = line.split()
            dumped[-1][2].append((int(address, 16), name))
        else:
            seconds, nanoseconds, cpu = re.match(r"(\d+)\.(\d+) \[(...)\]", line).groups()
            dumped.append((int(seconds + nanoseconds), -1 if cpu == "---" else int(cpu), []))
    read = [(event["time"], event["cpu"], list(event["stack"])) for event in recording.events]
    assert sorted(read) == sorted(dumped)
    summary = info("t.wft")
    assert recording.facts["kernel"] == summary["kernel"]
    assert (
        sum(event["type"] == wft.SWITCH for event in recording.events) == summary["switches"] > 100
    )


def test_a_cut_file_gives_its_whole_chunks_with_a_warning_or_a_clear_error(demo):
    whole, opened = run("dump", save(demo)).stdout, 0
    for size in [*range(40), *range(40, len(demo), len(demo) // 60), len(demo) - 1]:
        done = run("dump", save(demo[:size]), status=(0, 1))
        assert ("cut short at byte" if size else "it is empty") in done.stderr
        assert whole.startswith(done.stdout)
        if done.returncode == 0:
            assert info("t.wft")["truncated"]
            assert "cut short" in run("offcpu", "t.wft", "-f", "svg").stdout
            opened += 1
    assert opened > 20


def test_a_changed_byte_never_gives_another_result_in_silence(demo):
    whole, choose = run("chain", save(demo)).stdout, random.Random(1)
    for at in [*range(40), *choose.sample(range(len(demo)), 200)]:
        changed = bytearray(demo)
        changed[at] ^= 1 << choose.randrange(8)
        done = run("chain", save(changed), status=(0, 1))
        assert done.stdout == whole or re.search("damaged|version|not a trace", done.stderr)


def test_no_cut_and_no_change_at_any_byte_goes_unnoticed():
    events = [
        dict(time=n * 100, type=1, tid=8 + n % 2, other=9 - n % 2, detail=83, stack="s")
        for n in range(6)
    ]
    data = wft.build(events, kernel="k")
    whole = run("offcpu", save(data), "-f", "folded", "--unit", "ns")
    assert whole.stdout and not whole.stderr
    for at in range(len(data)):
        for broken in data[:at], data[:at] + bytes([data[at] ^ 1 << at % 8]) + data[at + 1 :]:
            done = run("offcpu", save(broken), "-f", "folded", "--unit", "ns", status=(0, 1))
            noticed = re.search("damaged|cut short|version|not a trace|is empty", done.stderr)
            assert noticed or (len(broken) == len(data) and done.stdout == whole.stdout)


def test_a_missing_chunk_is_noticed(demo):
    pieces = wft.chunks(demo)
    start, end = len(wft.assemble(pieces[:3])), len(wft.assemble(pieces[:4]))
    whole = wft.assemble(pieces)
    assert "out of sequence" in run("info", save(whole[:start] + whole[end:])).stderr


def test_an_unknown_optional_chunk_is_skipped_and_a_required_one_refused_by_name(demo):
    pieces, expected = wft.chunks(demo), folded("chain", save(demo))
    assert folded("chain", save(wft.assemble([(b"note", b"later"), *pieces]))) == expected
    done = run("chain", save(wft.assemble([*pieces[:3], (b"NEED", b""), *pieces[3:]])), status=1)
    assert "'NEED' chunks; use a newer wakeflame" in done.stderr


def test_a_later_version_is_refused(demo):
    assert "format version 3" in run("info", save(wft.MAGIC + b"\3" + demo[9:]), status=1).stderr


def test_a_second_recording_appended_to_a_file_is_pointed_out(demo):
    assert "what follows it was ignored" in run("info", save(demo + demo)).stderr


def test_a_recording_is_read_from_a_pipe(demo):
    assert json.loads(run("info", "--json", "-", stdin=demo).stdout) == info(save(demo))


def test_converting_a_cut_file_keeps_the_warning(demo):
    run("convert", "-o", "again.wft", save(demo[:-200]))
    assert info("again.wft") == info("t.wft")
    assert info("again.wft")["truncated"]
