"""A kind of event with values of its own, from each input through a .wft to dump."""

import pathlib
import re

import pytest

from support import run, wft
from support.tracedat import IDLE, Trace

WRITER = ("writer", 11)
REQUESTS = [(254, 1, "WS", 2**40 + 8, 16), (259, 70000, "R", 0, 8), (8, 0, "FF", 2**64 - 1, 0)]
DUMPED = r'block_issue tid=11 device=(\d+):(\d+) operation="(\w+)" sector=(\d+) sectors=(\d+)\n'


def binary(requests=REQUESTS):
    t = Trace()
    for at, (major, minor, operation, sector, count) in enumerate(requests):
        values = major << 20 | minor, sector, count, operation
        t.record(at * 1000, 0, 11, "block_rq_issue", *values, stack="fsync;submit_bio")
        t.switch(at * 1000 + 500, 1, IDLE, "R", IDLE)
    return t.save()


def text(line):
    lines = [
        line.format(at, f"{major},{minor} {operation} 4096 (12 00) {sector} + {count}")
        for at, (major, minor, operation, sector, count) in enumerate(REQUESTS)
    ]
    pathlib.Path("trace.txt").write_text("".join(lines))
    return "trace.txt"


def ftrace_text():
    line = " writer-11 [000] ..... 5.00000{0}: block_rq_issue: {1} [writer]\n"
    return text(line + " writer-11 [000] ..... 5.00000{0}: <stack trace>\n => submit_bio\n")


def perf_text():
    line = "writer 11 [000] 5.00000{0}: block:block_rq_issue: {1} be,0,4 [writer]\n"
    return text(line + "\tffffffff81000000 submit_bio ([kernel.kallsyms])\n\n")


@pytest.mark.parametrize("make", [binary, ftrace_text, perf_text])
def test_a_block_request_keeps_its_device_sector_and_stack(make):
    run("convert", make(), "-o", "t.wft")
    dumped = run("dump", make()).stdout
    assert re.findall(DUMPED + r"\t\w+ submit_bio", dumped) == [
        tuple(map(str, request)) for request in REQUESTS
    ]
    assert run("dump", "t.wft").stdout == dumped
    events = wft.Recording(pathlib.Path("t.wft").read_bytes()).events
    stored = [(event["value"], event.get("second", 0)) for event in events if event["type"] == 12]
    assert stored == [request[3:] for request in REQUESTS]


def test_values_that_always_differ_add_no_shapes():
    run("convert", binary([(8, 0, "W", 8 * n + 8, n + 1) for n in range(5000)]), "-o", "t.wft")
    recording = wft.Recording(pathlib.Path("t.wft").read_bytes())
    assert len({event["value"] for event in recording.events if event["type"] == 12}) == 5000
    assert len(recording.shapes) < 10


def test_a_value_column_that_is_too_short_is_damage():
    pathlib.Path("t.wft").write_bytes(wft.build([dict(time=5, type=12, tid=11, mask=1)]))
    assert "an event without its values" in run("dump", "t.wft", status=1).stderr
