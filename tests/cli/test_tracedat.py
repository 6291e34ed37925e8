"""trace.dat in all its forms."""

import collections
import gzip
import pathlib
import random
import re
import struct
import subprocess

import pytest

from support import DATA, answers, folded, info, need, run
from support.tracedat import HARDIRQ, IDLE, MODERN_STATES, START, Trace

A, B = ("a", 11), ("b", 12)
TINY = DATA / "tiny-6.12.dat"


def convert(trace, *options):
    command = [need("trace-cmd"), "convert", *options, "-i", trace, "-o", "converted.dat"]
    subprocess.run(command, check=True, capture_output=True)
    return pathlib.Path("converted.dat")


@pytest.mark.parametrize("name", answers.NAMES)
def test_every_figure_matches_from_version_6(name):
    expected = answers.expected(name)
    assert (
        answers.measured(convert(DATA / f"{name}.dat", "--file-version", "6"), expected) == expected
    )


def test_version_7_without_compression():
    trace, expected = convert(TINY, "--compression", "none"), answers.expected("tiny-6.12")
    assert b"none" in trace.read_bytes()[:32]
    assert answers.measured(trace, expected) == expected


def test_on_standard_input():
    assert run("chain", "-", stdin=TINY.read_bytes()).stdout == run("chain", TINY).stdout


def one_wait(t):
    t.switch(0, 0, A, "D", B, "read;schedule")
    t.irq(1 << 30, 0, B, 5, "disk")
    t.waking(1 << 30, 0, B, A, "bystander;asm_common_interrupt;done", HARDIRQ)
    t.switch((1 << 30) + 5, 0, B, "Z", A)
    return t


ONE_WAIT = {"a;read;schedule;--;done;asm_common_interrupt;[irq disk]": (1 << 30) + 5}


@pytest.mark.parametrize("big_endian", [False, True])
@pytest.mark.parametrize("kernel_long, user_long", [(8, 8), (4, 4), (8, 4)])
def test_either_byte_order_and_word_size(big_endian, kernel_long, user_long):
    t = one_wait(Trace(big_endian=big_endian, long_size=kernel_long))
    t.user_long_size = user_long
    assert folded("offwake", t.save()) == ONE_WAIT


@pytest.mark.parametrize("big_endian", [False, True])
def test_version_7_with_zlib(big_endian):
    """Debian's trace-cmd cannot write this."""
    assert folded("offwake", one_wait(Trace(big_endian=big_endian)).save_with_zlib()) == ONE_WAIT


def test_unknown_options_are_passed_over():
    t = one_wait(Trace())
    t.options = [(999, b"later"), (8, b"1 2\n3 4\n5 6\n\0")]
    assert folded("offwake", t.save()) == ONE_WAIT
    assert info(t.save())["cpus"] == 2


def test_time_offsets_and_cycles_become_nanoseconds():
    t = one_wait(Trace(clock="x86-tsc"))
    assert "does not count nanoseconds" in run("info", t.save(), status=1).stderr
    t.options = [(14, struct.pack("<IIQ", 3, 1, 0)), (7, b"-500\0"), (1, b"0x10\0")]
    assert info(t.save())["start_ns"] == START * 3 // 2 - 500 + 16000
    assert folded("offcpu", t.save()).total() == ((1 << 30) + 5) * 3 // 2


def test_instances_are_merged():
    t = Trace()
    t.switch(0, 0, A, "S", B, "nap")
    t.switch(30, 0, B, "Z", A)
    t.instance = "wakings"
    t.waking(20, 0, B, A, "wake")
    assert folded("offwake", t.save()) == {"a;nap;--;wake;b": 30}
    assert info(t.save())["warnings"] == []


def test_an_event_that_two_instances_have_counts_once_and_with_its_stack():
    t = Trace()
    for t.instance, stack in ("", None), ("second", "nap"):
        t.switch(0, 0, A, "S", IDLE, stack)
        t.switch(30, 0, IDLE, "R", A)
    assert folded("offcpu", t.save()) == {"a;nap": 30}
    assert "the same kind of event" in run("offcpu", t.save()).stderr


@pytest.mark.parametrize("order", ["kernel user", "user kernel", "kernel user kernel"])
def test_stacks_by_option_or_trigger_with_a_user_stack(order):
    t = Trace()
    t.switch(0, 0, A, "S", IDLE)
    for kind in order.split():
        t.stack(1, 0, A[1], "nap") if kind == "kernel" else t.user_stack(1, 0, A[1], [0x10, 0x20])
    t.switch(30, 0, IDLE, "R", A)
    assert folded("offcpu", t.save()) == {"a;0x10;0x20;nap": 30}


OLD = dict(S=1, D=2, T=4, t=8, Z=16, X=32, x=64, K=128, W=256)
ENCODINGS = {
    "3.4": (OLD, {512: "R", 0: "R", 1: "S", 130: "D", 132: "T", 64: "X"}),
    "3.10": ({**OLD, "P": 512}, {1024: "R", 512: "P", 2: "D", 16: "Z"}),
    "4.4": ({**OLD, "P": 512, "N": 1024}, {0x800: "R", 1026: "I", 130: "D", 64: "X"}),
    "4.14": (MODERN_STATES, {0x1000: "R", 1: "S", 2: "D", 3: "T", 4: "t", 6: "Z", 7: "P", 8: "I"}),
    "4.19": (MODERN_STATES, {1: "R", 2: "S", 4: "D", 8: "T", 0x40: "Z", 0x100: "R"}),
    "5.4": (MODERN_STATES, {0x100: "R", 0: "R", 1: "S", 2: "D", 8: "t", 0x20: "Z", 0x80: "I"}),
}


@pytest.mark.parametrize("kernel", ENCODINGS)
def test_the_state_of_every_generation_of_kernels(kernel):
    letters, expected = ENCODINGS[kernel]
    t = Trace(states=letters)
    for time, value in enumerate(expected):
        t.switch(time, 0, A, value, IDLE)
    t.switch(99, 0, IDLE, 1 if kernel == "4.19" else 0, A)
    states = [line.split("state=")[1][0] for line in run("dump", t.save()).stdout.splitlines()]
    assert states == [*expected.values(), "R"]


def test_a_trace_without_stacks_gives_times_and_says_what_to_record():
    t = Trace()
    t.switch(0, 0, A, "S", B)
    t.waking(20, 0, B, A)
    t.switch(30, 0, B, "Z", A)
    assert folded("offwake", t.save()) == {"a;[no stack];--;b": 30}
    assert "-e sched_switch -R stacktrace" in run("offcpu", t.save()).stderr
    assert "-e hrtimer_expire_entry" in run("oncpu", t.save(), status=1).stderr
    assert "-e irq" in run("irq", t.save(), status=1).stderr


def test_sched_wakeup_alone_gives_only_the_wakers_that_it_can_show():
    t = Trace()
    t.switch(0, 0, A, "S", B, "first")
    t.waking(20, 0, B, A, "wake", event="sched_wakeup")
    t.switch(30, 1, IDLE, "R", A)
    t.switch(40, 1, A, "S", IDLE, "second")
    t.waking(45, 1, IDLE, A, "sched_ttwu_pending", HARDIRQ, event="sched_wakeup")
    t.switch(47, 1, IDLE, "R", A)
    assert folded("chain", t.save()) == {
        "a;first;--;wake;b;[running]": 20,
        "a;first;[runqueue]": 10,
        "a;second;[no waker]": 5,
        "a;second;[runqueue]": 2,
    }
    assert "-e sched_waking" in run("chain", t.save()).stderr


def test_a_trace_without_scheduler_events_says_what_to_record():
    t = Trace()
    t.tick(0, 0, A, "asm_sysvec_apic_timer_interrupt")
    t.other(100, 0, A)
    assert "no scheduler events" in run("offcpu", t.save(), status=1).stderr
    assert "no scheduler events" in run("oncpu", t.save(), "--unit", "us", status=1).stderr
    assert "holds no events" in run("info", Trace().save(), status=1).stderr


def test_a_cut_version_6_file_gives_what_is_whole_and_nothing_more():
    whole = convert(DATA / "x86-6.12.dat", "--file-version", "6").read_bytes()
    exact = folded("offcpu", "converted.dat", *answers.EXACT)
    pathlib.Path("cut.dat").write_bytes(whole[:-200_000])
    part = folded("offcpu", "cut.dat", *answers.EXACT)
    assert 0 < part.total() < exact.total() and part <= exact
    assert f"the file ends at byte {len(whole) - 200_000}" in run("offcpu", "cut.dat").stderr
    assert info("cut.dat")["truncated"]


def test_a_cut_compressed_stream_is_named():
    pathlib.Path("cut.gz").write_bytes(gzip.compress(TINY.read_bytes())[:-5000])
    assert "gzip data is cut short at byte" in run("info", "cut.gz", status=1).stderr


PAGE, PAGES_IN_A_CHUNK = 4096, 10
Reading = collections.namedtuple("Reading", "refused warning events")


def read(data):
    """Each event is its line of `dump`, in order. A refusal must name the file and a cause."""
    pathlib.Path("damaged.dat").write_bytes(data)
    done = run("dump", "damaged.dat", status=(0, 1))
    assert not done.returncode or re.search(r"wakeflame: damaged.dat: \w+ \w+", done.stderr)
    events = re.findall(r"^\d\S+ \[\d+\] \S+ +(?!gap_)\w.*", done.stdout, re.M)
    return Reading(done.returncode != 0, done.stderr, events)


def flipped(data, at, bit):
    return data[:at] + bytes([data[at] ^ 1 << bit]) + data[at + 1 :]


def time_of(event):
    return int(event.split()[0].replace(".", ""))


def differing(events, others):
    return list((collections.Counter(events) - collections.Counter(others)).elements())


class Version6:
    """The tiny trace, with the places of its one CPU's table entry and pages."""

    def __init__(self):
        self.data = convert(TINY, "--file-version", "6").read_bytes()
        self.events = read(self.data).events
        self.table = self.data.index(b"flyrecord\0") + 10
        start, size = struct.unpack_from("<QQ", self.data, self.table)
        self.pages = range(start, start + size, PAGE)
        self.times = [struct.unpack_from("<Q", self.data, page)[0] for page in self.pages]

    def outside(self, first, last):
        """The events that are not in these pages."""
        return [
            e for e in self.events if not self.times[first] <= time_of(e) < self.times[last + 1]
        ]


@pytest.mark.parametrize("form", ["6", "7"])
def test_a_cut_gives_an_error_or_all_events_or_a_warning_and_the_first_events(form):
    whole, choose = convert(TINY, "--file-version", form).read_bytes(), random.Random(form)
    clean, partial = read(whole).events, 0
    assert len(clean) > 9000
    for size in [*choose.sample(range(len(whole)), 30), len(whole) - 1, len(whole) - PAGE]:
        got = read(whole[:size])
        if not got.refused and got.events != clean:
            assert f"the file ends at byte {size}" in got.warning
            assert got.events and got.events == clean[: len(got.events)]
            partial += 1
    assert (partial > 10) if form == "6" else (partial == 0)


def test_a_changed_table_of_cpus_is_noticed():
    file = Version6()
    for byte in 0, 1, 2, 3, 7, 8, 9, 10, 11, 15:
        for bit in range(8) if byte in (9, 10) else (0, 4):
            got = read(flipped(file.data, file.table + byte, bit))
            assert got.refused or got.warning or got.events == file.events
            if byte >= 8:  # A wrong size cannot add events.
                assert got.events == file.events[: len(got.events)]


@pytest.mark.parametrize("page", [0, 16, 17, 100])
def test_a_page_with_a_damaged_header_is_all_that_is_lost(page):
    """The reader takes 17 pages at a time, so page 16 ends a read."""
    file = Version6()
    late, too_full = "a page is dated after the next one", "a page claims more data"
    for byte, bit, cause in (4, 2, late), (7, 7, late), (9, 5, too_full):
        got = read(flipped(file.data, file.pages[page] + byte, bit))
        assert f"CPU 0 is damaged near byte {file.pages[page]}: {cause}" in got.warning
        assert got.events == file.outside(page, page)


def test_a_changed_record_that_goes_unnoticed_changes_only_its_own_page():
    file, choose = Version6(), random.Random(6)
    unnoticed = 0
    for _ in range(60):
        page = choose.randrange(len(file.pages) - 1)
        at = file.pages[page] + choose.randrange(PAGE)
        got = read(flipped(file.data, at, choose.randrange(8)))
        assert not got.refused
        kept, events = file.outside(page, page), got.events
        if got.warning:  # A wrong time may then have delayed later events.
            kept, events = ([e.split(" ", 1)[1] for e in some] for some in (kept, events))
        assert not differing(kept, events)
        unnoticed += not got.warning
    assert unnoticed > 30


@pytest.mark.parametrize("form", ["6", "7"])
def test_damage_anywhere_that_goes_unnoticed_moves_or_loses_no_more_than_a_chunk(form):
    """Neither the formats nor trace-cmd's zstd have a checksum, so only times can be held to."""
    whole, choose = convert(TINY, "--file-version", form).read_bytes(), random.Random(form)
    clean = [time_of(event) for event in read(whole).events]
    file = Version6()
    in_a_chunk = max(
        sum(start <= time < end for time in clean)
        for start, end in zip(file.times, file.times[PAGES_IN_A_CHUNK:])
    )
    outcomes = collections.Counter()
    for _ in range(60):
        damaged = bytearray(whole)
        reach, changes = choose.choice([64, 30000, len(whole)]), choose.choice([1, 20])
        for _ in range(changes):
            damaged[choose.choice([1, -1]) * choose.randrange(reach)] = choose.randrange(256)
        got = read(damaged)
        done = run("chain", "-", stdin=damaged, status=(0, 1))
        assert done.stdout or done.stderr
        if got.refused or got.warning:
            assert done.stderr
        else:
            times = [time_of(event) for event in got.events]
            assert len(differing(clean, times)) <= changes * in_a_chunk
            assert len(differing(times, clean)) <= changes * in_a_chunk
        outcomes["refused" if got.refused else "warned" if got.warning else "unnoticed"] += 1
    assert len(outcomes) == 3
