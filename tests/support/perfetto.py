"""Writes Perfetto's packets, by the field numbers of its own .proto files."""

import itertools
import pathlib
import zlib

import zstandard

from support import wft

START = 1_000_000_000


def field(number, value):
    """A list gives the field once for each item, and a tuple gives it packed."""
    if isinstance(value, list):
        return b"".join(field(number, item) for item in value)
    if isinstance(value, int):
        return wft.varint(number << 3) + wft.varint(value % 2**64)
    if isinstance(value, tuple):
        value = b"".join(wft.varint(item % 2**64) for item in value)
    elif isinstance(value, dict):
        value = message(value)
    return wft.varint(number << 3 | 2) + wft.block(value.encode() if type(value) is str else value)


def message(fields):
    return b"".join(itertools.starmap(field, fields.items()))


def packets(*contents):
    return field(1, [{10: 2, **content} for content in contents])


def deflated(*contents):
    return {50: zlib.compress(packets(*contents))}


def zstd_packed(*contents):
    return {133: zstandard.compress(packets(*contents))}


def save(*contents, path="trace.pftrace"):
    pathlib.Path(path).write_bytes(packets(*contents))
    return path


def switch(time, previous, state, following):
    fields = {1: previous[0], 2: previous[1], 3: 120, 4: state, 5: following[0], 6: following[1]}
    return {1: START + time, 2: previous[1], 4: fields}


def waking(time, current, woken):
    return {1: START + time, 2: current[1], 20: {1: woken[0], 2: woken[1], 3: 120, 5: 0}}


def event(time, current, kind, fields):
    return {1: START + time, 2: current[1], kind: fields}


def whole(cpu, *events, more={}):
    return {1: {1: cpu, 2: list(events), **more}}


def compact(cpu, *events, flags=(), more={}):
    """The same events, with the switches and wakings in columns."""
    switches, wakings = [e for e in events if 4 in e], [e for e in events if 20 in e]
    names = sorted({e[4][5] for e in switches} | {e[20][1] for e in wakings})

    def steps(rows):
        times = [0] + [row[1] for row in rows]
        return tuple(later - earlier for earlier, later in zip(times, times[1:]))

    columns = {
        5: names,
        1: steps(switches),
        2: tuple(e[4][4] for e in switches),
        3: tuple(e[4][6] for e in switches),
        4: (120,) * len(switches),
        6: tuple(names.index(e[4][5]) for e in switches),
        7: steps(wakings),
        8: tuple(e[20][2] for e in wakings),
        11: tuple(names.index(e[20][1]) for e in wakings),
        12: tuple(flags),
    }
    others = [e for e in events if 4 not in e and 20 not in e]
    return whole(cpu, *others, more={4: columns, **more})


def processes(*rows, threads=()):
    """A row is a pid, its parent and its command's words. A thread is a tid and its pid."""
    members = [{1: tid, 3: pid} for tid, pid in threads]
    return {
        2: {1: [{1: pid, 2: parent, 3: list(words)} for pid, parent, *words in rows], 2: members}
    }


def kernel(release):
    return {45: {1: {1: "Linux", 3: release, 4: "aarch64"}}}


A, B, IDLE = ("a", 11), ("b", 12), ("swapper/0", 0)
# `a` waits 4200 ns for `b`, and then 1000 ns for an interrupt.
EVENTS = [
    switch(0, IDLE, 0, A),
    event(50, A, 3, {2: "begin\n"}),
    event(60, A, 13, {1: 0, 2: 0}),
    switch(100, A, 1, B),
    waking(4100, B, A),
    switch(4300, B, 256, A),
    switch(5000, A, 2, B),
    event(5500, B, 36, {1: 9, 2: "ufs"}),
    waking(5600, B, A),
    event(5700, B, 37, {1: 9, 2: 1}),
    event(5800, B, 24, {1: 3}),
    event(5850, B, 25, {1: 3}),
    event(5900, B, 235, {1: 13, 2: "b", 3: 0x10000, 4: -1000}),
    event(5950, B, 236, {1: 13, 2: "b", 3: "c"}),
    switch(6000, B, 1, A),
]
