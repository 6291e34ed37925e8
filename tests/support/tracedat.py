"""Builds small trace.dat files, record by record, as a kernel would fill its pages."""

import collections
import pathlib
import struct
import zlib

PAGE_SIZE = 4096
START = 1_000_000_000
TASK, SOFTIRQ, HARDIRQ = 0, 0x10, 0x08
IDLE = ("swapper", 0)
MODERN_STATES = dict(S=1, D=2, T=4, t=8, X=0x10, Z=0x20, P=0x40, I=0x80)
CODES = dict(comm="16s", int="i", long="l", string="I")

EVENTS = {
    "ftrace/kernel_stack": "int size, long caller",
    "ftrace/user_stack": "int tgid, long caller",
    "sched/sched_switch": "comm prev_comm, int prev_pid, long prev_state, comm next_comm, "
    "int next_pid",
    "sched/sched_waking": "comm comm, int pid",
    "sched/sched_wakeup": "comm comm, int pid",
    "sched/sched_process_exec": "string filename, int pid, int old_pid",
    "sched/sched_process_exit": "comm comm, int pid",
    "task/task_newtask": "int pid, comm comm, long clone_flags",
    "task/task_rename": "int pid, comm newcomm",
    "timer/hrtimer_expire_entry": "long function",
    "irq/irq_handler_entry": "int irq, string name",
    "irq/irq_handler_exit": "int irq",
    "irq/softirq_entry": "int vec",
    "irq/softirq_exit": "int vec",
    "irq_vectors/local_timer_entry": "int vector",
    "irq_vectors/local_timer_exit": "int vector",
    "power/cpu_idle": "int state",
    "ftrace/print": "long ip, comm buf",
    "block/block_rq_issue": "int dev, long sector, int nr_sector, comm rwbs",
}
IDS = {path.split("/")[1]: number for number, path in enumerate(EVENTS, 1)}
FIELDS = {
    path.split("/")[1]: [field.split() for field in text.split(", ")]
    for path, text in EVENTS.items()
}


def encode(text):
    return text.encode("utf-8", "surrogateescape")


class Trace:
    """Times are nanoseconds after START, threads are (name, tid), and stacks are strings of
    frames with ';' between, outermost first."""

    def __init__(self, cpus=2, big_endian=False, long_size=8, states=MODERN_STATES, clock="mono"):
        self.cpus, self.long_size, self.states, self.clock = cpus, long_size, states, clock
        self.order = ">" if big_endian else "<"
        self.user_long_size = long_size
        self.instance = ""
        self.records = collections.defaultdict(list)
        self.symbols = {}
        self.options = []

    def pack(self, codes, *values):
        codes = codes.replace("l", "Q" if self.long_size == 8 else "I")
        return struct.pack(self.order + codes, *values)

    def address(self, function):
        base = 0xFFFFFFFF81000000 if self.long_size == 8 else 0xC1000000
        return self.symbols.setdefault(function, base + 0x100 * len(self.symbols))

    def raw(self, time, cpu, data):
        self.records[self.instance, cpu].append((START + time, data + bytes(-len(data) % 4)))

    def record(self, time, cpu, tid, event, *values, context=TASK, stack=None):
        fields = FIELDS[event]
        size = 8 + sum(len(self.pack(CODES[k], b"" if k == "comm" else 0)) for k, _ in fields)
        data, strings = self.pack("HBBi", IDS[event], context, 0, tid), b""
        for (kind, _), value in zip(fields, values):
            if kind == "string":
                strings = encode(value) + b"\0"
                value = len(strings) << 16 | size
            data += self.pack(CODES[kind], encode(value) if kind == "comm" else value)
        self.raw(time, cpu, data + strings)
        if stack:
            self.stack(time, cpu, tid, stack, context)

    def stack(self, time, cpu, tid, frames, context=TASK):
        addresses = [self.address(frame) + 8 for frame in reversed(frames.split(";"))]
        header = self.pack("HBBii", IDS["kernel_stack"], context, 0, tid, len(addresses))
        self.raw(time, cpu, header + self.pack("l" * len(addresses), *addresses))

    def user_stack(self, time, cpu, tid, addresses):
        slots = (addresses[::-1] + [0] * 8)[:8]
        self.raw(time, cpu, self.pack("HBBii" + "l" * 8, IDS["user_stack"], 0, 0, tid, tid, *slots))

    def switch(self, time, cpu, previous, state, following, stack=None):
        if isinstance(state, str):
            state = {"R": 0, "R+": 0x100, **self.states}[state]
        self.record(
            time, cpu, previous[1], "sched_switch", *previous, state, *following, stack=stack
        )

    def waking(self, time, cpu, current, woken, stack=None, context=TASK, event="sched_waking"):
        self.record(time, cpu, current[1], event, *woken, context=context, stack=stack)

    def fork(self, time, cpu, parent, child, thread=False):
        self.record(time, cpu, parent[1], "task_newtask", child[1], child[0], 0x10000 * thread)

    def tick(self, time, cpu, current, stack, function="tick_sched_timer"):
        callback = self.address(function)
        self.record(
            time, cpu, current[1], "hrtimer_expire_entry", callback, context=HARDIRQ, stack=stack
        )

    def irq(self, time, cpu, current, number, name=None, stack=None):
        """An entry if it has a name, otherwise an exit."""
        event = "irq_handler_entry" if name else "irq_handler_exit"
        self.record(time, cpu, current[1], event, number, name, context=HARDIRQ, stack=stack)

    def softirq(self, time, cpu, current, vector, edge, stack=None):
        self.record(time, cpu, current[1], f"softirq_{edge}", vector, context=SOFTIRQ, stack=stack)

    def marker(self, time, cpu, current, text):
        self.record(time, cpu, current[1], "print", 0, text + "\n")

    def other(self, time, cpu, current=IDLE):
        self.record(time, cpu, current[1], "cpu_idle", 0)

    def lose(self, cpu, count):
        """Events are lost before this CPU's next record. A count of 0 is an unknown one."""
        self.records[self.instance, cpu].append((None, count))

    def record_header(self, kind, delta):
        return self.pack("I", kind << 27 | delta if self.order == ">" else delta << 5 | kind)

    def framed(self, delta, data):
        extend = b""
        if delta >> 27:
            extend = self.record_header(30, delta % (1 << 27)) + self.pack("I", delta >> 27)
            delta = 0
        if len(data) <= 112:
            return extend + self.record_header(len(data) // 4, delta) + data
        return extend + self.record_header(0, delta) + self.pack("I", len(data) + 4) + data

    def pages(self, records):
        pages, lost, last = [], None, None
        for time, data in records:
            if time is None:
                lost = data
                continue
            fits = pages and len(pages[-1][2]) + len(data) < PAGE_SIZE - 64
            if lost is not None or not fits or time < last:
                pages.append([time, lost, b""])
                lost, last = None, time
            pages[-1][2] += self.framed(time - last, data)
            last = time
        return b"".join(self.page(*page) for page in pages)

    def page(self, time, lost, body):
        flags = 0 if lost is None else 1 << 31 | bool(lost) << 30
        page = self.pack("Ql", time, len(body) | flags) + body + self.pack("l", lost or 0)
        return page.ljust(PAGE_SIZE, b"\0")

    def format(self, event):
        text = f"name: {event}\nID: {IDS[event]}\nformat:\n"
        text += "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
        text += "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
        offset = 8
        for kind, name in FIELDS[event]:
            size = dict(comm=16, long=self.long_size).get(kind, 4)
            forms = dict(comm=f"char {name}[16]", string=f"__data_loc char[] {name}")
            text += f"\tfield:{forms.get(kind, f'{kind} {name}')};"
            text += f"\toffset:{offset};\tsize:{size};\tsigned:0;\n"
            offset += size
        pairs = ", ".join(f'{{ {value:#x}, "{letter}" }}' for letter, value in self.states.items())
        return text + f'\nprint fmt: "%s", __print_flags(REC->prev_state, "|", {pairs})\n'

    def sized(self, code, text):
        return self.pack(code, len(encode(text))) + encode(text)

    def formats(self, system):
        events = [path.split("/")[1] for path in EVENTS if path.startswith(system + "/")]
        return self.pack("I", len(events)) + b"".join(
            self.sized("Q", self.format(e)) for e in events
        )

    def start(self, version):
        sizes = self.pack("BBI", self.order == ">", self.user_long_size, PAGE_SIZE)
        return b"\x17\x08\x44tracing%d\0" % version + sizes

    def sections(self):
        data_offset = 8 + self.long_size
        page_header = (
            "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
            f"\tfield: local_t commit;\toffset:8;\tsize:{self.long_size};\tsigned:1;\n"
            f"\tfield: char data;\toffset:{data_offset};\tsize:{PAGE_SIZE - data_offset};\n"
        )
        systems = sorted({path.split("/")[0] for path in EVENTS} - {"ftrace"})
        formats = b"".join(encode(system) + b"\0" + self.formats(system) for system in systems)
        return [
            b"header_page\0"
            + self.sized("Q", page_header)
            + b"header_event\0"
            + self.sized("Q", ""),
            self.formats("ftrace"),
            self.pack("I", len(systems)) + formats,
            self.sized("I", "".join(f"{at:x} T {name}\n" for name, at in self.symbols.items())),
            self.sized("I", ""),
            self.sized("Q", ""),
        ]

    def buffer(self, instance, offset):
        pages = [self.pages(self.records[instance, cpu]) for cpu in range(self.cpus)]
        clock = self.sized("Q", f"local [{self.clock}]\n")
        offset += 10 + 16 * self.cpus + len(clock)
        table = b"flyrecord\0"
        for data in pages:
            table += self.pack("QQ", offset, len(data))
            offset += len(data)
        return table + clock + b"".join(pages)

    def save(self, path="trace.dat"):
        instances = sorted({name for name, _ in self.records} - {""})
        head = (
            self.start(6) + b"".join(self.sections()) + self.pack("I", self.cpus) + b"options  \0"
        )
        head += b"".join(self.pack("HI", id, len(data)) + data for id, data in self.options)
        start = len(head) + sum(6 + 8 + len(name) + 1 for name in instances) + 2
        body = self.buffer("", start)
        for name in instances:
            head += self.pack("HIQ", 3, 8 + len(name) + 1, start + len(body)) + encode(name) + b"\0"
            body += self.buffer(name, start + len(body))
        pathlib.Path(path).write_bytes(head + self.pack("H", 0) + body)
        return path

    def save_with_zlib(self, path="trace.dat"):
        def block(data):
            return self.pack("II", len(zlib.compress(data)), len(data)) + zlib.compress(data)

        def section(id, data):
            return self.pack("HHIQ", id, 1, 0, len(data)) + data

        head = self.start(7) + b"zlib\0001.2\0"
        base, body, options = len(head) + 8, b"", b""
        for id, data in enumerate(self.sections(), 16):
            options += self.pack("HIQ", id, 8, base + len(body))
            body += section(id, block(data))
        chunks = self.pack("I", 1) + block(self.pages(self.records["", 0]))
        table = self.pack("IIIQQ", PAGE_SIZE, 1, 0, base + len(body) + 16, len(chunks))
        buffer = self.pack("Q", base + len(body)) + b"\0mono\0" + table
        options += self.pack("HI", 3, len(buffer)) + buffer + self.pack("HIQ", 0, 8, 0)
        body += section(3, chunks)
        pathlib.Path(path).write_bytes(
            head + self.pack("Q", base + len(body)) + body + section(0, block(options))
        )
        return path
