"""convert -o OUT.pftrace, by protoc's own decoder and by reading it back."""

import collections
import os
import pathlib
import re
import subprocess

import pytest

from support import DATA, Lines, folded, info, need, run, wft
from support.tracedat import IDLE, Trace

# Only what `--decode_raw` would take for a message is declared: names that happen to be valid ones.
NAMES = """syntax = "proto2";
message Text { optional uint64 _1 = 1; optional string _2 = 2; }
message Tables { repeated Text _5 = 5; }
message Packet { optional Tables _12 = 12; }
message File { repeated Packet _1 = 1; }
"""


def convert(trace):
    run("convert", "-o", "t.pftrace", trace)
    return "t.pftrace"


def decode(*options):
    """The packets. A message is a dict of lists, by the fields' numbers."""
    with open("t.pftrace") as file:
        text = subprocess.check_output([need("protoc"), *options], stdin=file, text=True)
    path = [collections.defaultdict(list)]
    for line in text.splitlines():
        number, value = re.fullmatch(r" *_?(\d*):? ?(.*)", line).groups()
        if value == "{":
            path.append(collections.defaultdict(list))
            path[-2][int(number)].append(path[-1])
        elif number:
            path[-1][int(number)].append(int(value) if value.isdigit() else value.strip('"'))
        else:
            path.pop()
    return path[0][1]


def stacks_by_source():
    with open("names.proto", "w") as file:
        file.write(NAMES)
    tables, sources, found = collections.defaultdict(dict), {}, collections.defaultdict(Lines)
    for packet in decode("--decode=File", "names.proto"):
        (sequence,) = packet[10] or [0]
        for defaults in packet[59]:
            assert packet[13] == [1]
            sources[sequence] = defaults[12][0][1][0][10][0]
        for kind, rows in (item for new in packet[12] for item in list(new.items())):
            tables[sequence, kind].update({row[1][0]: row for row in rows})
        for sample in packet[66]:
            frames = [tables[sequence, 6][id] for id in tables[sequence, 7][sample[4][0]][2]]
            assert all(frame[3][0] in tables[sequence, 19] for frame in frames)
            names = [tables[sequence, 5][frame[2][0]][2][0] for frame in frames]
            found[sources[sequence]][";".join(names)] += 1
    return found


def test_protoc_finds_each_field_where_perfettos_protos_have_it():
    t, a, b = Trace(), ("a", 11), ("b", 12)
    t.switch(100, 1, a, "D", b, "main;io_schedule")
    t.marker(200, 1, b, "begin")
    t.waking(300, 1, b, a, "main;unlock")
    t.switch(400, 1, b, "R", a, "main;preempted")
    t.switch(500, 1, a, "S", IDLE, "main;rest")
    convert(t.save())
    (bundle,) = [bundle for packet in decode("--decode_raw") for bundle in packet[1]]
    switch, marker, waking, preemption, _ = bundle[2]
    assert bundle[1] == [1] and waking[1][0] - switch[1][0] == 200
    assert [switch[4][0][number][0] for number in (1, 2, 4, 5, 6)] == ["a", 11, 2, "b", 12]
    assert preemption[4][0][4] == [0] and marker[3][0][2] == [r"I|12|begin\n"]
    assert (waking[2], waking[20][0][2], waking[5]) == ([12], [11], [0])
    assert stacks_by_source()["sched_waking"] == {"[waking];main;unlock": 1}
    assert (
        folded("offcpu", "t.pftrace", "--from", "begin", "--comm", "^a$", unit="ns").total() == 200
    )
    assert os.stat("t.pftrace").st_mode & 0o777 == 0o600


def test_the_samples_and_the_waits_keep_their_stacks():
    convert(DATA / "demo.wft")
    found, expected = stacks_by_source(), Lines()
    for line, count in folded("oncpu", DATA / "demo.wft", "--all", unit=None).items():
        expected[line.partition(";")[2]] += count * (not line.startswith("swapper"))
    assert found["cpu-clock"] == {line: count for line, count in expected.items() if count}
    assert found["sched_switch"].under("pipe_read").total() > 100


@pytest.mark.parametrize("name", ["xen-domu-6.1.dat", "arm64-6.1.dat", "field/wal-fsync.wft"])
def test_read_back_it_has_the_same_waits_wakers_and_interrupts(name):
    def waits(trace):
        sums = Lines()
        for line, ns in folded(
            "offwake", trace, "--complete", "--all", "--state", "all", unit="ns"
        ).items():
            thread, *_, waker = line.split(";")
            waker = "nobody" if ";--;" not in line else "an interrupt" if waker[0] == "[" else waker
            sums[thread, waker] += ns
        return sums

    trace, back = DATA / name, convert(DATA / name)
    assert dict(waits(back)) == dict(waits(trace))
    assert info(back)["switches"] == info(trace)["switches"]
    assert folded("irq", back, unit="ns").total() == folded("irq", trace, unit="ns").total()


@pytest.mark.parametrize("time", [500, 5000], ids=["before the first record", "after the last"])
def test_a_loss_at_either_end_is_kept(time):
    switch = dict(type=wft.SWITCH, detail=ord("S"))
    events = [
        dict(time=time, type=65, value=7),
        dict(time=time + 1, type=66),
        dict(time=1000, tid=11, name="a", other=12, other_name="b", **switch),
        dict(time=2000, tid=12, name="b", other=11, other_name="a", **switch),
    ]
    pathlib.Path("t.wft").write_bytes(wft.build(sorted(events, key=lambda event: event["time"])))
    assert info(convert("t.wft"))["gaps"] == 1


def test_a_loss_stays_a_loss():
    assert "lost" in run("offcpu", convert(DATA / "lossy-6.1.dat")).stdout


def test_it_names_the_kernel_by_which_perfetto_reads_the_states():
    trace = DATA / "demo.wft"
    back = convert(trace)
    assert info(back)["kernel"] == info(trace)["kernel"]
    idle = "offcpu", "--all", "--complete", "--state", "I"
    assert folded(idle[0], back, *idle[1:]).total() == folded(idle[0], trace, *idle[1:]).total() > 0
