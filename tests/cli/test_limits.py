"""Past a limit, an input is refused by name, and before it has used much memory or time."""

import bz2
import gzip
import lzma
import pathlib
import resource
import struct
import zipfile
import zlib

import pytest
import zstandard

from support import perfdata, perfetto, pprof, run, wft
from support.tracedat import IDLE, Trace

MEMORY, CPU_SECONDS = 256 << 20, 20
FTRACE = "  a-1  [{cpu:03}] d..2.  1.000000: sched_waking: comm=b pid=2 prio=120 target_cpu=000\n"
FTRACE_STACK = "  a-1  [000] d..2.  1.000001: <stack trace>\n"
PERF = "a 1 [{cpu:03}] 1.000000: 1 cpu-clock:\n"


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))


def read(data, command, status):
    pathlib.Path("input").write_bytes(data if isinstance(data, bytes) else data.encode())
    return run(*command.split(), "input", status=status, preexec_fn=cap)


def wft_with_stack(depth):
    locations = b"".join(map(wft.varint, (2, 1, 0, 0, 0)))
    stacks = (wft.varint(0) + wft.varint(1)) * depth
    body = wft.varint(2**64 - 1) + b"".join(
        map(wft.block, (wft.block(b"f"), locations, stacks, b""))
    )
    sample = wft.chunks(wft.one_sample("f", "", ""))[1]
    return wft.assemble([sample, (b"RSET", b""), (b"EVTS", body + bytes(4)), (b"DONE", b"")])


def wft_with_chunks(size, count):
    return wft.assemble([(b"note", bytes(size))] * count + wft.chunks(wft.one_sample("f", "", "")))


def tracedat_with_cpus(cpus):
    trace = Trace(cpus=cpus)
    trace.switch(1, 0, IDLE, "R", ("a", 1))
    return pathlib.Path(trace.save()).read_bytes()


def perf_data_with_events(count):
    file = perfdata.Recording()
    file.event("cycles")
    file.sample(100, 1, 11)
    return file.as_pipe()[:16] + b"".join(
        [file.framed(64, 0, file.attributes(file.events[0]) + file.words([100]))] * count
        + file.records
    )


def perfetto_with_cpus(cpus):
    return perfetto.packets(perfetto.whole(cpus - 1, *perfetto.EVENTS))


@pytest.mark.parametrize(
    "command, limit, build, message",
    [
        ("info", 4096, wft_with_stack, "more than 4096 frames"),
        (
            "info",
            4096,
            lambda n: FTRACE.format(cpu=0) + FTRACE_STACK + " => f\n" * n,
            "more than 4096 frames",
        ),
        ("info", 4096, lambda n: PERF.format(cpu=0) + "\t1 f (m)\n" * n, "more than 4096 frames"),
        ("render", 65536, lambda n: "f;" * (n - 1) + "f 1\n", "more than 65536 frames"),
        ("render", 65536, pprof.with_stack, "more than 65536 frames"),
        ("info", 8192, lambda n: FTRACE.format(cpu=n - 1), "more than 8192 CPUs"),
        ("info", 8192, lambda n: PERF.format(cpu=n - 1), "more than 8192 CPUs"),
        ("info", 8192, tracedat_with_cpus, "more than 8192 CPUs"),
        ("info", 8192, perfetto_with_cpus, "more than 8192 CPUs"),
        ("info", 16384, perf_data_with_events, "more than 16384 kinds of event"),
        ("render", 65536, lambda n: "@[\n" + "  f\n" * n + "]: 1\n", "more than 65536 frames"),
        ("render", 4 << 20, lambda n: "a 1\n" + "f" * (n - 3) + " 1\n", "longer than 4 MiB"),
    ],
)
def test_the_limit_itself_is_read_and_far_more_is_refused(command, limit, build, message):
    assert read(build(limit), command, 0).stdout
    for size in limit + 2, limit * 4:
        done = read(build(size), command, 1)
        assert message in done.stderr and not done.stdout


@pytest.mark.parametrize(
    "compress",
    [gzip.compress, lambda data: lzma.compress(data, preset=1), zstandard.compress, bz2.compress],
)
def test_a_file_that_unpacks_without_end_is_refused(compress):
    once = compress(b"a 1\n" + b"\n" * (16 << 20))
    done = read(compress(once * 1000), "render", 1)
    assert "expands more than 1000 times" in done.stderr and not done.stdout


def test_so_is_a_zip():
    with zipfile.ZipFile("input", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("a", b"a 1\n" + b"\n" * (32 << 20))
    done = run("render", "input", status=1, preexec_fn=cap)
    assert "expands more than 1000 times" in done.stderr and not done.stdout


def test_so_is_a_layer_that_unpacks_to_padding_for_the_next():
    padding = struct.pack("<II", 0x184D2A50, 32 << 20) + bytes(32 << 20)
    layer = zstandard.compress(zstandard.compress(b"a 1\n") + padding)
    assert "expands more than 1000 times" in read(layer * 10, "render", 1).stderr


def test_so_is_a_recording():
    assert read(wft_with_chunks(1 << 20, 4), "info", 0).stdout
    assert "expands more than 1000 times" in read(wft_with_chunks(8 << 20, 20), "info", 1).stderr


def test_a_chunk_that_claims_gigabytes_is_not_allocated():
    stored = wft.HEADER + struct.pack("<II", 3 << 30, (3 << 30) ^ 0xFFFFFFFF) + bytes(64)
    for data in stored, wft_with_chunks(65 << 20, 1):
        assert "larger than 64 MiB" in read(data, "info", 1).stderr


def test_perfs_and_perfettos_own_compression_has_limits_too():
    file = perfdata.Recording()
    file.event("cycles")
    packer = zstandard.ZstdCompressor().compressobj()
    record = b"\x10\0\0\0\0\0\x08\0"
    packed = packer.compress(record * (16 << 20)) + packer.flush()
    file.records = [file.framed(81, 0, packed)] * 100
    assert "8000 times" in read(file.as_file(), "info", 1).stderr
    bomb = perfetto.packets({50: zlib.compress(bytes(80 << 20))})
    assert "which is the limit" in read(bomb, "info", 1).stderr
    assert "over 64 MiB" in read(b"\x0a" + wft.varint(1 << 30) + bytes(9), "info", 1).stderr


def long_text(cpus, by_cpu):
    """400,000 switches, which took 19 MB when all were held."""
    switch = "x-1 [{:03}] {:.6f}: sched_switch: {}:{} [120] S ==> {}:{} [120]\n".format
    times, turns = range(1, 400000 // cpus + 1), (("a", 100, "b", 200), ("b", 200, "a", 100))
    order = [(at, cpu) for at in times for cpu in range(cpus)]
    for at, cpu in sorted(order, key=lambda row: row[1]) if by_cpu else order:
        left, tid, came, other = turns[at % 2]
        yield switch(cpu, at / 1e6, left, tid + cpu, came, other + cpu)


@pytest.mark.parametrize("by_cpu", [False, True])
def test_a_long_text_is_put_in_order_in_little_memory(by_cpu):
    pathlib.Path("input").write_text("".join(long_text(4, by_cpu)))

    def small():
        resource.setrlimit(resource.RLIMIT_DATA, (12 << 20, 12 << 20))

    done = run("offcpu", "input", "-f", "folded", preexec_fn=small)
    assert done.stdout == "a;[no stack] 199996\nb;[no stack] 200000\n"
    assert "set TMPDIR" in run("offcpu", "input", status=1, env={"TMPDIR": "/nowhere"}).stderr
