"""A second reader of .wft files, written from docs/format.md, and a way to frame chunks."""

import functools
import struct

import zstandard

from support import info, run

MAGIC = b"\x89WFT\r\n\x1a\n"
HEADER = MAGIC + struct.pack("<I", 2)
FIELDS = "type context tid other other_name stack name detail flags value user_stack mask".split()
VALUES = "value", "second", "third"
SWITCH, WAKING, FORK, EXEC, TCP_SEGMENT = 1, 2, 6, 7, 23
TARGET, SLEEPER, ARGUMENTS, RESOURCE = 69, 72, 73, 74
JIT_ADDRESS = 3


class Cursor:
    def __init__(self, data):
        self.data, self.at = data, 0

    def __bool__(self):
        return self.at < len(self.data)

    def take(self, size):
        self.at += size
        assert self.at <= len(self.data)
        return self.data[self.at - size : self.at]

    def varint(self):
        value = shift = 0
        while True:
            byte = self.take(1)[0]
            value |= (byte & 0x7F) << shift
            shift += 7
            if byte < 0x80:
                return value

    def signed(self):
        value = self.varint()
        return value >> 1 ^ -(value & 1)

    def block(self):
        return Cursor(self.take(self.varint()))

    def string(self):
        return self.block().data.decode("utf-8", "surrogateescape")


def varint(value):
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + varint(value >> 7)


def chunks(data):
    """The type and body of each chunk."""
    file, found, first = Cursor(data), [], 0
    assert file.take(len(HEADER)) in (MAGIC + struct.pack("<I", 1), HEADER)
    while file:
        size, check = struct.unpack("<II", file.take(8))
        assert size ^ check == 0xFFFFFFFF
        content = Cursor(zstandard.ZstdDecompressor().decompress(file.take(size)))
        kind = content.take(4)
        number = content.varint()
        first = number if kind == b"RSET" and not found else first
        assert number == first + len(found)
        found.append((kind, content.data[content.at :]))
    return found


def assemble(pieces):
    data = HEADER
    for number, (kind, body) in enumerate(pieces):
        frame = zstandard.ZstdCompressor(write_checksum=True).compress(kind + varint(number) + body)
        data += struct.pack("<II", len(frame), len(frame) ^ 0xFFFFFFFF) + frame
    return data


def block(data):
    return varint(len(data)) + data


def events_chunk(events, watermark):
    """An event is of its `cpu`, or of CPU 0. A stack is one frame or a list, outermost first.

    A frame is a function, or that with a module, a build id and perhaps an address.
    An event's `values` go into the columns.
    """
    strings, frames, shapes, lanes = {"": 0}, {}, {}, {}

    def string(text):
        return strings.setdefault(text, len(strings))

    def call(caller, given):
        frame = (given, "", "") if isinstance(given, str) else given
        names = tuple(map(string, frame[:3]))
        return frames.setdefault((caller, names, *frame[3:]), len(frames) + 1)

    def locations():
        last = 0
        for _, names, *given in frames:
            step = given[0] - last if given else 1
            last += step
            kind = JIT_ADDRESS if names[1] == strings.get("[anon]") else int(names[1] > 0)
            yield from (abs(step) * 2 - (step < 0), *names, kind)

    def value(name, given):
        if name.endswith("stack"):
            return functools.reduce(call, given if isinstance(given, list) else [given], 0)
        return string(given) if name.endswith("name") else given

    def shape(event):
        event = {**event, "mask": 2 ** len(event["values"]) - 1} if "values" in event else event
        present = [name for name in FIELDS if name in event]
        encoded = varint(sum(1 << FIELDS.index(name) for name in present))
        encoded += b"".join(varint(value(name, event[name])) for name in present)
        return shapes.setdefault(encoded, len(shapes) + 1)

    for event in events:
        lanes.setdefault(event.get("cpu", 0) + 1, []).append(event)
    runs, columns = varint(len(lanes)), [bytearray() for _ in range(3 + len(VALUES))]
    for lane, own in lanes.items():
        runs += b"".join(map(varint, (lane, lane, len(own), own[0]["time"])))
        time, last = own[0]["time"], [0] * len(VALUES)
        for event in own:
            step, time = event["time"] - time, event["time"]
            columns[0] += varint(shape(event))
            columns[1].append(step % 256)
            columns[2] += varint(step >> 8)
            for index, number in enumerate(event.get("values", ())):
                step, last[index] = number - last[index], number
                columns[3 + index] += varint(abs(step) * 2 - (step < 0))
    tables = (
        b"".join(block(text.encode()) for text in strings if text),
        b"".join(map(varint, locations())),
        b"".join(varint(id - 1 - frame[0]) + varint(id) for frame, id in frames.items()),
        b"".join(shapes),
    )
    body = varint(watermark) + b"".join(map(block, tables)) + runs + b"".join(map(block, columns))
    return b"EVTS", body


def facts_chunk(**facts):
    return b"FACT", b"".join(block(text.encode()) for pair in facts.items() for text in pair)


def late_chunk(*entries):
    """Each entry is a map's name, an address and a function."""
    return b"late", b"".join(
        block(map_name.encode()) + varint(address) + block(function.encode())
        for map_name, address, function in entries
    )


def build(events, **facts):
    return assemble([facts_chunk(**facts), events_chunk(events, 2**64 - 1), (b"DONE", b"")])


def as_command(trace, path, tid, command):
    """Writes any trace as the recording of a command that had this tid."""
    run("convert", "-o", path, trace)
    target = events_chunk([dict(time=info(trace)["start_ns"], type=TARGET, tid=tid)], 0)
    start = [facts_chunk(command=command, sched="1"), target, (b"RSET", b"")]
    path.write_bytes(assemble(start + chunks(path.read_bytes())))
    return path


def exec_with(time, tid, file, arguments, subject=""):
    """The two events, for build(), of an exec whose arguments were recorded."""
    return [
        dict(time=time, type=EXEC, tid=tid, other=tid, other_name=file),
        dict(time=time, type=ARGUMENTS, tid=tid, name=subject, other_name=arguments),
    ]


def one_sample(function, module, build_id):
    return build(
        [dict(time=100, type=3, tid=9, name="sampled", user_stack=(function, module, build_id))]
    )


class Recording:
    def __init__(self, data):
        self.facts, self.events, self.watermark = {}, [], 0
        self.reset()
        for kind, body in chunks(data):
            body = Cursor(body)
            if kind == b"RSET":
                self.reset()
            elif kind == b"EVTS":
                self.read_events(body)
            while kind == b"FACT" and body:
                key = body.string()
                self.facts[key] = body.string()
        self.events = [event for event in self.events if event["time"] < self.watermark]
        self.events.sort(key=lambda event: event["time"])

    def reset(self):
        self.strings, self.locations, self.stacks, self.shapes = [""], [None], [()], [None]
        self.address = 0

    def read_definitions(self, body):
        strings, locations, stacks, shapes = (body.block() for _ in range(4))
        while strings:
            self.strings.append(strings.string())
        while locations:
            self.address = (self.address + locations.signed()) % 2**64
            function = self.strings[locations.varint()]
            for _ in "module", "build id", "kind of address":
                locations.varint()
            self.locations.append((self.address, function))
        while stacks:
            caller = self.stacks[len(self.stacks) - 1 - stacks.varint()]
            self.stacks.append((self.locations[stacks.varint()],) + caller)
        while shapes:
            mask = shapes.varint()
            shape = {
                name: shapes.varint() if mask >> bit & 1 else 0 for bit, name in enumerate(FIELDS)
            }
            for name in "name", "other_name":
                shape[name] = self.strings[shape[name]]
            for name in "stack", "user_stack":
                shape[name] = self.stacks[shape[name]]
            self.shapes.append(shape)

    def read_events(self, body):
        self.watermark = body.varint()
        self.read_definitions(body)
        runs = [[body.varint() for _ in range(4)] for _ in range(body.varint())]
        shapes, low, high = (body.block() for _ in range(3))
        columns = [body.block() for _ in VALUES if body]
        for _lane, cpu, count, time in runs:
            last = dict.fromkeys(VALUES, 0)
            for _ in range(count):
                time = (time + (high.varint() << 8 | low.take(1)[0])) % 2**64
                event = dict(self.shapes[shapes.varint()], time=time, cpu=cpu - 1)
                for bit, name in enumerate(VALUES):
                    if event["mask"] >> bit & 1:
                        event[name] = last[name] = (last[name] + columns[bit].signed()) % 2**64
                self.events.append(event)


def events_of(path, *kinds):
    return [event for event in Recording(path.read_bytes()).events if event["type"] in kinds]
