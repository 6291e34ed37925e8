"""Names of JIT code that a recording gives, or takes back, at its end."""

import gzip
import pathlib
import random

import pytest

from support import Lines, run, samples, wft

# A location's address is its number, counting from 1.
FRAMES = [
    ("", "[anon]", "perf-9.map#1"),
    ("outdated", "[anon]", "perf-9.map#1"),
    ("kept", "[anon]", "perf-9.map#1"),
    ("", "[anon]", "perf-9.map#2"),
]
LATE = ("perf-9.map#1", 1, "late"), ("perf-9.map#1", 2, ""), ("perf-9.map#1", 4, "elsewhere")
NAMED = {"vm;late": 1, "vm;kept": 1, "vm;[anon]": 2}


def recording(late=wft.late_chunk(*LATE)):
    events = [
        dict(time=100 + number, type=3, tid=9, name="vm", user_stack=frame)
        for number, frame in enumerate(FRAMES)
    ]
    # More than a reader takes in at once.
    padding = b"skip", random.Random(1).randbytes(400_000)
    return wft.assemble([wft.events_chunk(events, 2**64 - 1), padding, late, (b"DONE", b"")])


def save(data):
    pathlib.Path("t.wft").write_bytes(data)
    return "t.wft"


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_file_and_a_stream_give_the_late_names(pack):
    data = pack(recording())
    assert samples(save(data)) == NAMED
    assert Lines.parse(run("oncpu", "-", "-f", "folded", stdin=data).stdout) == NAMED


def test_convert_keeps_them():
    run("convert", "-o", "copy.wft", save(recording()))
    assert samples("copy.wft") == NAMED


def test_a_copy_of_the_map_does_not_name_code_that_was_replaced():
    pathlib.Path("perf-9.map").write_text("1 4 guess\n")
    lines = samples(save(recording()), "--symbols", ".")
    assert lines == {"vm;late": 1, "vm;kept": 1, "vm;[anon]": 1, "vm;guess": 1}


def test_a_copy_that_gives_an_address_to_two_functions_names_neither():
    pathlib.Path("perf-9.map").write_text("4 1 first\n4 1 second\n")
    assert samples(save(recording()), "--symbols", ".") == NAMED


def test_entries_before_a_broken_one_count():
    kind, body = wft.late_chunk(*LATE)
    assert samples(save(recording((kind, body[:-3])))) == NAMED


def test_a_cut_file_has_the_names_as_they_were_stored_and_a_warning():
    done = run("oncpu", save(recording()[:-60]), "-f", "folded")
    assert "cut short" in done.stderr and "vm;outdated" in done.stdout
