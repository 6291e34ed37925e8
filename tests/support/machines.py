"""Constructs the recordings of a host and its guests, from a schedule that is known."""

import collections
import math
import pathlib
import random
import struct

from support import wft

US, MS, SECOND = 10**3, 10**6, 10**9
TICK = 4 * MS
HOST_START = 500 * SECOND
CYCLES_A_NS = 2.5
NO_CPU = -1
SWITCH, SAMPLE, ISSUE, SUBMIT, DONE, WAKING = 1, 3, 12, 13, 14, 2
STEAL_CLOCK, REMAP, ENTRY, EXIT = 30, 31, 32, 33
EDGE, THREAD, TARGET, STEAL, DEVICE, DOMAIN, TSC = 64, 68, 69, 70, 75, 82, 83
IDLE, HOG, BURNER, WRITER = ("swapper", 0), ("hog", 50), ("burner", 11), ("writer", 12)
GUEST_DISK, HOST_DISK = 202 << 20, 254 << 20
RUNNING, RUNNABLE, BLOCKED = range(3)


class Recording:
    def __init__(self, **facts):
        self.events, self.facts = [], dict(sched="1", **facts)

    def add(self, time, kind, thread=IDLE, **fields):
        self.events.append(dict(time=int(time), type=kind, tid=thread[1], **fields))

    def note(self, time, kind, **fields):
        self.add(time, kind, cpu=NO_CPU, **fields)

    def switch(self, time, previous, state, following, cpu=0):
        names = dict(name=previous[0], other=following[1], other_name=following[0])
        self.add(time, SWITCH, previous, detail=ord(state), cpu=cpu, **names)

    def request(self, time, kind, disk, sector, thread=IDLE, sectors=8, **fields):
        self.add(time, kind, thread, other=disk, other_name="W", values=(sector, sectors), **fields)

    def save(self, path, start=0, end=math.inf):
        kept = [event for event in self.events if start <= event["time"] <= end]
        kept.sort(key=lambda event: event["time"])
        pathlib.Path(path).write_bytes(wft.build(kept, **self.facts))
        return path


def steady(time):
    return 0


def unsteady(time):
    """Xen's clock gains 4 ms in one second, and loses them in the next."""
    return max(4 * MS - abs(time - HOST_START - 3 * SECOND) * 4 // 1000, 0)


class Guest(Recording):
    """It takes times on the host's clock, from which its own wanders by up to `drift`."""

    def __init__(self, drift=0.0005, hypervisor="kvm", error=steady, **facts):
        super().__init__(hypervisor=hypervisor, tick_ns=str(TICK), cpus="1", **facts)
        self.drift, self.error = drift, error

    def clock(self, time):
        wander = self.drift * SECOND * math.sin((time - HOST_START) / SECOND)
        return time - HOST_START + 7 * SECOND + wander + self.error(time)

    def add(self, time, *arguments, **fields):
        super().add(self.clock(time), *arguments, **fields)


def schedule(seed, seconds, holders=(HOG,), longest=20 * MS, start=HOST_START + SECOND):
    """A vCPU's turns: when it gets its CPU, when it loses it, when it next gets it, and to whom."""
    chance, time, turns = random.Random(seed), start, []
    while time < start + seconds * SECOND:
        lost = time + chance.randrange(2 * MS, longest)
        turns.append((time, lost, lost + chance.randrange(2 * MS, longest), chance.choice(holders)))
        time = turns[-1][2]
    return turns + [(time, time + TICK, time + TICK, IDLE)]


def stolen_by(turns):
    sums = collections.Counter()
    for _, lost, back, holder in turns:
        sums[holder[0]] += back - lost
    return sums


def burn(guest, turns, thread=BURNER, has_kprobe=True):
    """The thread runs throughout. A tick that falls due while its vCPU is away comes after that."""
    stolen, counted, start, end = 0, 0, turns[0][0], turns[-1][1]
    guest.note(start, TARGET, thread=thread)
    guest.switch(start, IDLE, "R", thread)
    due = reading = start + US
    for got, lost, back, _ in turns:
        while (time := max(due, got + 5 * US)) < lost:
            guest.add(time, SAMPLE, thread, context=2, user_stack="spin")
            if has_kprobe:
                guest.add(time + US, STEAL_CLOCK, thread, context=2, values=(SECOND + stolen,))
            if time >= reading or back == end:
                step = (stolen - counted) // (10 * MS) * 10 * MS
                guest.note(time + 2 * US, STEAL, values=(step,))
                counted, reading = counted + step, time + SECOND // 2
            due = time + TICK - (time - start) % TICK
        stolen += back - lost
    guest.switch(end, thread, "Z", IDLE)


class KvmHost(Recording):
    def __init__(self, seconds, **facts):
        super().__init__(**facts)
        for time in HOST_START, HOST_START + seconds * SECOND:
            self.note(time, EDGE)

    def add_domain(self, name, pid):
        """Returns its vCPU's thread."""
        self.note(HOST_START, THREAD, thread=("", pid + 1), name="CPU 0/KVM", other=pid)
        self.note(HOST_START, DOMAIN, thread=("", pid), other_name=name)
        return "CPU 0/KVM", pid + 1

    def run(self, vcpu, turns, cpu=0):
        previous = IDLE
        for got, lost, _, holder in turns:
            self.switch(got - 4 * US, previous, "R", vcpu, cpu)
            self.add(got - 2 * US, ENTRY, vcpu, cpu=cpu)
            self.add(lost + 2 * US, EXIT, vcpu, cpu=cpu)
            self.switch(lost + 4 * US, vcpu, "S" if holder == IDLE else "R", holder, cpu)
            previous = holder


def cycles(time):
    return int((time - HOST_START + 40 * SECOND) * CYCLES_A_NS)


class Dom0(Recording):
    """Its one vCPU runs `hog` whenever it has the CPU."""

    def __init__(self, seconds, error=steady, **facts):
        super().__init__(hypervisor="xen", xen_guest="PV dom0", **facts)
        self.records, self.error = b"", error
        for time in range(HOST_START, HOST_START + seconds * SECOND + 1, SECOND // 2):
            self.note(time, TSC, values=(cycles(time), time + error(time)))
        for number, name in (1, "web"), (2, "db"):
            self.note(HOST_START, DOMAIN, other=number, other_name=name)
        self.note(HOST_START, THREAD, thread=HOG, name=HOG[0], other=HOG[1])

    def add(self, time, *arguments, **fields):
        super().add(time + self.error(time), *arguments, **fields)

    def change(self, time, domain, old, new):
        head = 1 << 31 | 1 << 28 | 0x21001 | old << 8 | new << 4
        self.records += struct.pack("<IQI", head, cycles(time), domain << 16)

    def run(self, domain, turns):
        """A holder is HOG, or a domain's name and number."""
        self.change(turns[0][0], domain, BLOCKED, RUNNING)
        for _, lost, back, holder in turns[:-1]:
            other = 0 if holder == HOG else holder[1]
            self.change(lost, domain, RUNNING, RUNNABLE)
            self.change(lost, other, RUNNABLE, RUNNING)
            if holder == HOG:
                self.switch(lost + 10 * US, IDLE, "R", HOG)
                self.switch(back - 10 * US, HOG, "R", IDLE)
            self.change(back, other, RUNNING, RUNNABLE)
            self.change(back, domain, RUNNABLE, RUNNING)
        self.change(turns[-1][1], domain, RUNNING, BLOCKED)

    def xentrace(self):
        return stretch(self.records)


def stretch(records, cpu=0):
    return struct.pack("<3I", 2 << 28 | 0x1F003, cpu, len(records)) + records


def write(guest, host, backend, seed, disk=HOST_DISK, behind="disk", count=100):
    """`writer` writes pages, mostly behind `hog` at the disk or the CPU. Returns that time."""
    chance, time, delayed = random.Random(seed), HOST_START + SECOND, 0
    guest.note(time, TARGET, thread=WRITER)
    guest.switch(time, IDLE, "R", WRITER)
    host.note(HOST_START, DEVICE, other=disk, other_name="sda")
    host.switch(time, IDLE, "R", backend)
    host.switch(time + US, backend, "S", HOG)
    for sector in range(0, 8 * count, 8):
        time += chance.randrange(MS, 3 * MS)
        delay = chance.randrange(5 * MS, 20 * MS) if sector % 80 else 50 * US
        guest.request(time, SUBMIT, GUEST_DISK, sector, WRITER)
        guest.request(time, ISSUE, GUEST_DISK, sector, WRITER)
        guest.switch(time + US, WRITER, "D", IDLE)
        host.add(time + 20 * US, WAKING, HOG, context=2, other=backend[1])
        if behind == "disk":
            host.request(time + 25 * US, SUBMIT, disk, 10**6, HOG, sectors=8000)
            host.request(time + 25 * US, ISSUE, disk, 10**6, HOG, sectors=8000)
            host.request(time + delay, DONE, disk, 10**6, HOG, sectors=8000, context=2)
        started = time + (30 * US if behind == "disk" else delay)
        host.switch(started, HOG, "R", backend)
        host.add(started + US, REMAP, backend, other=disk, values=(sector + 2048, sector, 9))
        host.request(started + 2 * US, SUBMIT, disk, sector + 2048, backend)
        host.request(started + 3 * US, ISSUE, disk, sector + 2048, backend)
        host.switch(started + 4 * US, backend, "S", HOG)
        time += delay + 100 * US
        delayed += delay
        host.request(time, DONE, disk, sector + 2048, HOG, context=2)
        guest.request(time + 50 * US, DONE, GUEST_DISK, sector, context=2)
        guest.add(time + 51 * US, WAKING, context=2, other=WRITER[1])
        guest.switch(time + 52 * US, IDLE, "R", WRITER)
    guest.switch(time + MS, WRITER, "Z", IDLE)
    return delayed
