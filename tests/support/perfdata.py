"""Writes the perf.data files that no perf at hand can: other machines', and later versions'."""

import pathlib
import struct

import zstandard

from support import tracedat

IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD, STREAM_ID, RAW, BRANCHES = (
    1 << bit for bit in range(12)
)
REGISTERS, STACK, IDENTIFIER = 1 << 12, 1 << 13, 1 << 16
USUAL = IDENTIFIER | IP | TID | TIME | CPU | PERIOD | CALLCHAIN
KERNEL, USER = 1, 2
IN_KERNEL, IN_USER = 2**64 - 128, 2**64 - 512
START = 1_000_000_000


def padded(data):
    return data + bytes(-len(data) % 8)


class Recording:
    """Times are nanoseconds after START. A thread is a tid, which is also its process's id."""

    def __init__(self, big_endian=False, long_size=8, arch="x86_64"):
        self.order, self.long_size = ">" if big_endian else "<", long_size
        self.events, self.records, self.build_ids = [], [], b""
        self.features = {3: self.string("far"), 4: self.string("5.4.0"), 6: self.string(arch)}
        self.ftrace = tracedat.Trace(big_endian=big_endian, long_size=long_size)

    def pack(self, codes, *values):
        return struct.pack(self.order + codes, *values)

    def words(self, values):
        return self.pack(f"{len(values)}Q", *values)

    def string(self, text):
        data = padded(text.encode() + b"\0")
        return self.pack("I", len(data)) + data

    def event(self, name, fields=USUAL, kind=0, config=0, **more):
        """Gives its id."""
        self.events.append(dict(name=name, fields=fields, kind=kind, config=config, **more))
        return 100 + len(self.events) - 1

    def tracepoint(self, path, fields=USUAL | RAW):
        return self.event(path, fields, 2, tracedat.IDS[path.split(":")[1]])

    def attributes(self, event):
        dates_all_records = 1 << (63 - 18 if self.order == ">" else 18)
        head = event["kind"], 112, event["config"], 1, event["fields"], 0, dates_all_records
        return self.pack("IIQQQQQ24xQQ24x", *head, event.get("branches", 0), event.get("mask", 0))

    def framed(self, kind, misc, body):
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def present(self, event, parts):
        fields = self.events[event - 100]["fields"]
        return b"".join(data for bit, data in parts if fields & bit)

    def side_band(self, kind, misc, body, time, tid=0, cpu=0):
        """With no `time`, perf made it up."""
        origin = [
            (TID, self.pack("ii", tid, tid)),
            (TIME, self.pack("Q", 0 if time is None else START + time)),
            (ID, self.pack("Q", 100)),
            (STREAM_ID, self.pack("Q", 78)),
            (CPU, self.pack("II", cpu, 0)),
            (IDENTIFIER, self.pack("Q", 100)),
        ]
        self.records.append(self.framed(kind, misc, padded(body) + self.present(100, origin)))

    def name(self, tid, name, time=None, is_exec=False):
        body = self.pack("ii", tid, tid) + name.encode() + b"\0"
        self.side_band(3, is_exec << 13, body, time, tid)

    def fork(self, time, parent, child):
        self.side_band(7, 0, self.pack("4iQ", child, parent, child, parent, 0), time, parent)

    def exit(self, time, tid):
        self.side_band(4, 0, self.pack("4iQ", tid, 1, tid, 1, 0), time, tid)

    def map(self, pid, path, start, size=1 << 20, offset=0, time=None, inode=0, generation=0):
        body = self.pack(
            "iiQQQIIQQII", pid, pid, start, size, offset, 8, 1, inode, generation, 5, 2
        )
        mode = USER if pid > 0 else KERNEL
        self.side_band(10, mode, body + path.encode() + b"\0", time, max(pid, 0))

    def build_id(self, path, text, mode=USER):
        raw = bytes.fromhex(text)
        body = self.pack("i20sB3x", -1, raw, len(raw)) + padded(path.encode() + b"\0") + bytes(4)
        self.build_ids += self.framed(0, mode | 1 << 15, body)

    def switch(self, time, tid, misc, cpu=0):
        self.side_band(14, misc, b"", time, tid, cpu)

    def lose(self, time, cpu, count):
        self.side_band(2, 0, self.pack("QQ", 100, count), time, 0, cpu)

    def sample(self, event, time, tid, user=(), kernel=(), period=1, cpu=0, raw=b"", tail=b""):
        """The addresses come innermost first. `tail` has the fields after the raw data."""
        chain = [*[IN_KERNEL] * bool(kernel), *kernel, *[IN_USER] * bool(user), *user]
        raw += bytes(-(len(raw) + 4) % 8)
        parts = [
            (IDENTIFIER, self.pack("Q", event)),
            (IP, self.pack("Q", [*kernel, *user, 0][0])),
            (TID, self.pack("ii", tid, tid)),
            (TIME, self.pack("Q", (START + time) % 2**64)),
            (ADDR, self.pack("Q", 77)),
            (ID, self.pack("Q", event)),
            (STREAM_ID, self.pack("Q", 78)),
            (CPU, self.pack("II", cpu, 0)),
            (PERIOD, self.pack("Q", period)),
            (CALLCHAIN, self.words([len(chain), *chain])),
            (RAW, self.pack("I", len(raw)) + raw),
        ]
        mode = KERNEL if kernel else USER
        self.records.append(self.framed(9, mode, self.present(event, parts) + tail))

    def traced(self, event, method, time, cpu, current, *arguments, **stacks):
        """Takes its record from that method of a trace.dat."""
        getattr(self.ftrace, method)(time, cpu, current, *arguments)
        raw = self.ftrace.records["", cpu][-1][1]
        self.sample(event, time, current[1], cpu=cpu, raw=raw, **stacks)

    def compress(self, kind, size):
        """Packs the records so far, in pieces that do not respect their bounds."""
        data, packer = b"".join(self.records), zstandard.ZstdCompressor().compressobj()
        self.records = []
        for at in range(0, len(data), size):
            piece = packer.compress(data[at : at + size])
            piece += packer.flush(zstandard.COMPRESSOBJ_FLUSH_BLOCK)
            body = piece if kind == 81 else padded(self.pack("Q", len(piece)) + piece)
            self.records += [self.framed(kind, 0, body), self.framed(68, 0, b"")]

    def all_features(self):
        names = self.pack("II", len(self.events), 112)
        for number, event in enumerate(self.events, 100):
            names += self.attributes(event) + self.pack("I", 1)
            names += self.string(event["name"]) + self.pack("Q", number)
        features = {**self.features, 12: names, 2: self.build_ids}
        if any(event["kind"] == 2 for event in self.events):
            features[1] = self.ftrace.start(6) + b"".join(self.ftrace.sections())
        return dict(sorted(features.items()))

    def magic(self):
        return b"PERFILE2" if self.order == "<" else b"2ELIFREP"

    def as_pipe(self):
        data = self.magic() + self.pack("Q", 16)
        for number, event in enumerate(self.events, 100):
            data += self.framed(64, 0, self.attributes(event) + self.pack("Q", number))
        for feature, body in self.all_features().items():
            if feature == 1:
                data += self.framed(66, 0, self.pack("II", len(padded(body)), 0)) + padded(body)
            else:
                data += self.framed(80, 0, self.pack("Q", feature) + padded(body))
        return data + b"".join(self.records)

    def as_file(self):
        count, data, features = len(self.events), b"".join(self.records), self.all_features()
        table = b"".join(
            self.attributes(event) + self.pack("QQ", 104 + 8 * at, 8)
            for at, event in enumerate(self.events)
        )
        start, width = 104 + 8 * count + len(table), 8 * self.long_size
        bits = sum(1 << feature for feature in features)
        code = "Q" if width == 64 else "I"
        bitmap = b"".join(self.pack(code, (bits >> at) % 2**width) for at in range(0, 256, width))
        head = self.words([104, 128, 104 + 8 * count, len(table), start, len(data), 0, 0])
        places, at = b"", start + len(data) + 16 * len(features)
        for body in features.values():
            places, at = places + self.pack("QQ", at, len(body)), at + len(body)
        ids = self.words(range(100, 100 + count))
        parts = self.magic(), head, bitmap, ids, table, data, places, *features.values()
        return b"".join(parts)

    def save(self, path="perf.data", form="as_file"):
        pathlib.Path(path).write_bytes(getattr(self, form)())
        return path


def of_every_kind(**machine):
    """`a` runs, and waits 4200 ns for `b`. The kernel's functions are 0x100 apart from `base`."""
    file = Recording(**machine)
    base, a, b = file.ftrace.address("_text"), ("a", 11), ("b", 12)
    cycles = file.event("cycles:P", USUAL | ADDR | STREAM_ID)
    switch, waking = file.tracepoint("sched:sched_switch"), file.tracepoint("sched:sched_waking")
    at = {name: file.ftrace.address(name) + 8 for name in "schedule nap wake work".split()}
    file.map(-1, "[kernel.kallsyms]_text", base, offset=base)
    file.name(11, "a")
    file.map(11, "/opt/app", 0x10000)
    file.build_id("/opt/app", "ab" * 20)
    file.fork(5, 11, 12)
    file.name(12, "b", 6, is_exec=True)
    file.sample(cycles, 1, 11, [0x10010, 0x10020], [at["work"]], period=3)
    file.sample(cycles, 2, 11, [0x10010], period=4)
    file.traced(switch, "switch", 100, 0, a, "S", b, kernel=[at["schedule"], at["nap"]])
    file.traced(waking, "waking", 4100, 0, b, a, kernel=[at["wake"]])
    file.traced(switch, "switch", 4300, 0, b, "R+", a, kernel=[at["schedule"]])
    return file
