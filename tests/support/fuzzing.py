"""Seeds for the fuzzers, made from our own files, and how to start one."""

import bz2
import contextlib
import gzip
import lzma
import os
import pathlib
import struct
import subprocess
import sys
import tempfile
import zlib

import zstandard

from support import BUILD, ROOT, elf_seeds, machines, perfdata, perfetto, pprof, printed, run, wft
from support.saving import zipped
from support.tracedat import HARDIRQ, IDLE, SOFTIRQ, Trace

FUZZ = ROOT / "tests/fuzz"
TARGETS = "wft tracedat ftrace perf folded pprof elf names jitmap proc stack ring any".split()
TARGETS += "debuginfo mangled kcore xentrace pair".split()
TARGETS += "perfdata perfetto systrace bcc bpftrace go perfreport".split()
A, B, C = ("a", 11), ("b b", 12), ("c", 13)
PROGRAM = """
static int step(int n)
{ char room[n]; __builtin_memset(room, 0, 1); return n ? step(n - 1) + room[0] : 0; }
int run(int n) { return step(n) + 1; }
"""


def every_kind_of_event(**options):
    t, timer = Trace(**options), "asm_sysvec_apic_timer_interrupt;hrtimer_wakeup;try_to_wake_up"
    t.switch(0, 0, IDLE, "R", A)
    t.fork(5, 0, A, B)
    t.fork(6, 0, A, C, thread=True)
    t.tick(8, 0, A, "work;asm_sysvec_apic_timer_interrupt;tick_sched_timer")
    t.switch(10, 0, A, "S", B, "ksys_read;pipe_read;schedule;__schedule")
    t.user_stack(10, 0, 11, [0x401000, 0x402000])
    t.record(12, 0, 12, "sched_process_exec", "/bin/b", 12, 12)
    t.record(13, 0, 12, "task_rename", 12, "new")
    t.switch(15, 1, IDLE, "R", C)
    t.switch(20, 0, B, "D", IDLE, "io_schedule;schedule;__schedule")
    t.irq(30, 0, IDLE, 5, "timer0", "exc_xen_hypervisor_callback;xen_evtchn_do_upcall")
    t.waking(31, 0, IDLE, B, timer, HARDIRQ)
    t.irq(32, 0, IDLE, 5)
    t.softirq(33, 1, C, 3, "entry", "__local_bh_enable_ip;handle_softirqs")
    t.waking(34, 1, C, A, "__local_bh_enable_ip;handle_softirqs;process_backlog", SOFTIRQ)
    t.softirq(35, 1, C, 3, "exit")
    t.switch(40, 0, IDLE, "R", B)
    t.marker(45, 0, B, "mark")
    t.lose(1, 3)
    t.switch(50, 1, C, "R+", A)
    t.record(55, 0, 12, "sched_process_exit", *B)
    t.switch(60, 0, B, "Z", IDLE)
    return t


def contents_of(file):
    pieces = enumerate(wft.chunks(file))
    return b"".join(wft.block(kind + wft.varint(number) + body) for number, (kind, body) in pieces)


def binaries():
    pathlib.Path("p.c").write_text(PROGRAM)
    small = "-Wl,-z,max-page-size=16,-z,noseparate-code"
    for flags in "-O1 -shared -fPIC", "-O0 -static -e run -Wl,--build-id=none":
        subprocess.run(["gcc", "-nostdlib", small, *flags.split(), "-o", "p", "p.c"], check=True)
        yield pathlib.Path("p").read_bytes()
    yield elf_seeds.go_program()


def with_late_names():
    frames = [(name, "[anon]", "perf-9.map#1") for name in ("", "outdated")]
    events = wft.events_chunk([dict(time=1, type=3, tid=9, user_stack=frames)], 2**64 - 1)
    late = wft.late_chunk(("perf-9.map#1", 1, "a->b"), ("perf-9.map#1", 2, ""))
    return wft.assemble([events, late, (b"DONE", b"")])


def with_found_resources():
    """What only the recorder can tell: objects of calls, cgroups and their limits."""
    events = [dict(type=77, tid=9, other_name="/a/b"), dict(type=76, other=80)]
    for kind in range(1, 7):
        events += [
            dict(type=1, tid=9, other=8, detail=83, stack="futex_wait"),
            dict(type=74, tid=9, detail=kind, name="::1", other_name="/f", value=80 << 16 | 9),
            dict(type=2, tid=8, other=9),
            dict(type=78 + kind % 2 * 2, other_name="/a", value=5),
            dict(type=79, value=1),
            dict(type=1, tid=8, other=9, detail=82),
        ]
    return wft.build([dict(event, time=1000 * n) for n, event in enumerate(events, 1)])


def pair_seeds():
    """Steal under KVM and under Xen, and a disk. Each is just long enough to be joined."""

    def seed(guest, host, xentrace=b""):
        files = [pathlib.Path(guest.save("guest.wft")), pathlib.Path(host.save("host.wft"))]
        pathlib.Path("xen.bin").write_bytes(xentrace)
        run("info", "guest.wft", "--host", "host.wft", *["--xentrace", "xen.bin"] * bool(xentrace))
        return b"".join(wft.block(contents_of(file.read_bytes())) for file in files) + xentrace

    turns = machines.schedule(1, 1.0)
    guest, kvm, xen = machines.Guest(), machines.KvmHost(3), machines.Dom0(3)
    machines.burn(guest, turns)
    kvm.run(kvm.add_domain("web", 100), turns)
    xen.run(1, turns)
    writer, dom0 = machines.Guest(), machines.Dom0(2)
    machines.write(writer, dom0, ("1.xvda-0", 60), 1, count=30)
    return [seed(guest, kvm), seed(writer, dom0), seed(guest, xen, xen.xentrace())]


def xentrace_seed():
    host = machines.Dom0(2)
    host.run(1, machines.schedule(1, 0.05))
    loss = struct.pack("<IQ4I", 1 << 31 | 4 << 28 | 0x1F001, 9, 3, 0, 8, 0)
    return host.xentrace() + machines.stretch(loss, cpu=1)


def stack_seed(code):
    """Linked frames in the fuzzer or in libc; recorder.c says what the words mean."""

    def word(kind, value):
        return struct.pack("<Q", value << 2 | kind)

    calls = [word(code, 4099 * n) for n in range(8)]
    frames = b"".join(word(3, 16 * n) + call for n, call in enumerate(calls[1:], 1))
    return word(0, 8) + word(3, 0) + word(0, 0) + b"".join(calls) + frames


def perf_records():
    """A sample with a tracepoint and a stack, a mapping, a fork, an exec and a loss.

    Then the sample of an exec, with the arguments on its stack.
    """

    def record(kind, misc, layout, *fields):
        return struct.pack(f"<IHH2i{layout}", kind, misc, 0, 7, 8, *fields)

    chain = 2**64 - 128, 1, 2**64 - 512, 2, 3
    yield record(9, 0, "2Q5QI12s5Q16sQ", 1, 5, *chain, 12, b"", 2, 3, 1, 1, 16, b"", 8)
    yield record(10, 1 << 14, "3Q24s2I8s2Q", 1, 2, 3, b"\x04\0\0\0abcd", 5, 2, b"/bin/a", 7, 1)
    for kind, misc in (7, 0), (3, 1 << 13), (2, 0):
        yield record(kind, misc, "3Q", 1, 7, 1)
    tracepoint = struct.pack("<4x4I8s", 7, 8 << 16 | 20, 7, 7, b"/bin/cc")
    stack = struct.pack("<8Q16s", 3, 1064, 1067, 1070, 0, 1074, 0, 0, b"cc\0-c\0a.c\0A=b\0")
    yield record(9, 0, "QI28s3Q80sQ", 1, 28, tracepoint, 2, 1000, 80, stack, 80)


def perf_data_seeds():
    for machine in dict(), dict(big_endian=True, long_size=4):
        file = perfdata.of_every_kind(**machine)
        yield from (file.as_file(), file.as_pipe())
    file.compress(83, 300)
    yield file.as_file()
    file, usual = perfdata.Recording(), perfdata.USUAL
    copying = file.event("cs", usual | perfdata.REGISTERS | perfdata.STACK, mask=0x1C2)
    calls = file.event("cs", usual | perfdata.BRANCHES, branches=1 << 11)
    waits = file.event("offcpu-time", usual | perfdata.RAW)
    file.name(11, "a", 0, is_exec=True)
    for path, start in ("/opt/app", 0x1000), ("//anon", 0x2000), ("[vdso]", 0x3000):
        file.map(11, path, start, 0x1000)
    file.map(-1, "/lib/modules/a-b.ko", 0x9000)
    file.sample(
        waits, 1, 0, raw=file.pack("ii", 11, 11) + file.words([9, 2, 2**64 - 512, 0x1010])
    )
    stack = 2, 0, 0x8000, 0x8000, 0x2010, 16, 0x8010, 0x3010, 16
    file.sample(copying, 2, 11, tail=file.words(stack))
    file.sample(calls, 3, 11, [0x1010], tail=file.words([1, 0x1020, 0x1000, 0]))
    yield file.as_file()
    file.switch(4, 11, 1 << 13)
    file.lose(5, 0, 3)
    file.switch(6, 11, 0)
    file.exit(7, 11)
    yield file.as_pipe()


def perfetto_seeds():
    p = perfetto
    about = p.kernel("4.9.1"), p.processes((11, 2, "/bin/a"), threads=[(12, 11)]), {35: {1: {3: 1}}}
    yield p.packets(
        *about, p.whole(0, *p.EVENTS), {42: 1, **p.compact(1, *p.EVENTS[:6], flags=[9])}
    )
    yield p.packets(*about, p.deflated(p.compact(0, *p.EVENTS)), p.zstd_packed(p.whole(1)))


def printed_seeds(tool):
    return [text.encode() for name, (text, _) in printed.EXAMPLES.items() if name.startswith(tool)]


def make_seeds():
    def read(path):
        return pathlib.Path(path).read_bytes()

    traces = [every_kind_of_event(), every_kind_of_event(big_endian=True, long_size=4)]
    dats = [read(t.save()) for t in traces] + [read(traces[0].save_with_zlib())]
    run("convert", "-o", "t.wft", traces[0].save())
    run("chain", "t.wft", "-o", "t.pprof")
    run("convert", "-o", "resources.wft", FUZZ / "resources.txt")
    ftrace, perf = read(FUZZ / "ftrace.txt"), read(FUZZ / "perf.txt")
    lines = run("chain", "t.wft", "-f", "folded", "--unit", "ns").stdout.encode()
    budget = [
        dict(time=1, type=69, tid=9),
        dict(
            time=2,
            type=1,
            tid=9,
            other=8,
            detail=83,
            stack="s",
            user_stack=("_ZN1a1bEv", "/m", "ab"),
        ),
        dict(time=3, type=2, tid=8, other=9, flags=32),
        dict(time=4, type=1, tid=8, other=9, detail=83, flags=32),
        dict(time=5, type=72, tid=8, stack="s"),
        dict(time=6, type=70, value=4),
        dict(time=7, type=71, other=5, name="n", other_name="virq"),
        *wft.exec_with(8, 9, "/bin/cc1", "-O2 a.c", "a.c"),
    ]
    return dict(
        wft=[
            contents_of(read("t.wft")),
            contents_of(wft.build(budget, budget="1", hypervisor="xen")),
            contents_of(with_late_names()),
            contents_of(read("resources.wft")),
            contents_of(with_found_resources()),
        ],
        tracedat=dats,
        ftrace=[ftrace, read(FUZZ / "resources.txt")],
        perf=[perf],
        perfdata=list(perf_data_seeds()),
        perfetto=list(perfetto_seeds()),
        systrace=[
            b'<html>\n<script class="trace-data">\n' + ftrace + b"</script>\n",
            b'<html>\n<!-- BEGIN TRACE -->\nvar linuxPerfData = "\\\n'
            + ftrace.replace(b"\n", b"\\n\\\n"),
        ],
        bcc=printed_seeds("bcc"),
        bpftrace=printed_seeds("bpftrace"),
        go=printed_seeds("go")
        + [b"heap profile: 1: 8 [2: 9] @ heap/64\n1: 8 [2: 9] @ 0x1\n#\t0x1\n"],
        perfreport=printed_seeds("perfreport"),
        folded=[lines, b"a;b 1.5 2\r\na;--;c_[w] 0 3\r\n"],
        pprof=[pprof.PROFILE, gzip.decompress(read("t.pprof"))],
        elf=list(binaries()),
        debuginfo=list(elf_seeds.debug_files()),
        mangled=[
            b"_ZN4shop5tableIJiRT_NS_3rowIS1_EEEE4scanEv@plt",
            b"_ZN3app22gr$uf6$$udf$e$LT$a..b$17h0123456789abcdefE",
            b"_RNvMs_NtCs1234_4shop6basketINtB4_6BaskethE5weigh",
        ],
        kcore=[elf_seeds.kernel_core(), b"[<0>] caller+0x10/0x100 [module]\n"],
        names=[
            b"ffff1000 T foo.isra.0\nffff2000 t bar\t[mod]\nffff3000 T _etext\n",
            b"1000 20 JS:f\n",
            b"1.5ms",
            b"1,4-7",
        ],
        jitmap=[
            b"\x031000 20 f\n2000 900 g\n\0\x061008 8 h\n\0\x011000 20 i\r\n\0\x020x2000 0x9 j\n"
        ],
        proc=[
            b"400000-401000 r-xp 00001000 fe:01 12   /bin/a b",
            b"7 (kworker/0:1-ev) S 2 0 0 0 -1 69238880" + b" 0" * 12 + b" 5 0 0 0 0",
            b"Name:\tkworker/0:1-a\\n\nState:\tI (idle)\nPPid:\t2\nThreads:\t1\n",
            b"[<0>] pipe_read+0x1c/0x40\n[<0>] ext4_sync+0x1/0x4 [ext4]\n",
            b"  9:  12  0  xen-dyn  -event  blkif\n",
            b"3:memory:/a\n2:cpu,cpuacct:/b\n0::/c\n",
            b"1 2 0:3 / /a rw - cgroup cgroup rw,cpu\n4 2 0:5 /b /c rw - cgroup2 none rw\n",
            b"#subsys_name\nnet_cls\t2\t1\t1\nnet_prio\t2\t3\t1\n",
            b" #0: <01>, sched_cfs_period_timer, S:01\n # expires at 12-12 nsecs\n",
            b"qemu\0-name\0guest=a,,b,debug-threads=on\0-xen-domid\0" b"7\0",
            b"sl local\n 0: 00000000:0050 00000000:0000 0A 0\n 1: 0100007F:0050 0:1 01 0\n",
        ],
        xentrace=[xentrace_seed()],
        pair=pair_seeds(),
        stack=[stack_seed(kind) for kind in (1, 2)],
        ring=list(perf_records()),
        any=[
            read("t.wft"),
            gzip.compress(lines),
            lzma.compress(perf),
            zstandard.compress(ftrace),
            bz2.compress(lines),
            b"TRACE:\n" + zlib.compress(ftrace),
            zipped({"a": lines}),
            lines.decode().encode("utf-16"),
        ],
    )


def write_seeds(folder):
    """Into a folder for each target."""
    folder = pathlib.Path(folder)
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        seeds = make_seeds()
    for target, files in seeds.items():
        (folder / target).mkdir(parents=True, exist_ok=True)
        for number, data in enumerate(files):
            (folder / target / f"seed{number}").write_bytes(data)


def fuzz(target, *arguments, **options):
    environment = {**os.environ, "WF_FUZZ_TARGET": target}
    limits = ["-timeout=10", "-rss_limit_mb=2048", "-max_len=32768"]
    return subprocess.run(
        [BUILD / "fuzz/tests/fuzz", *limits, *map(str, arguments)], env=environment, **options
    )


if __name__ == "__main__":
    name, seconds = sys.argv[1:]
    corpus = BUILD / "fuzz/corpus"
    write_seeds(corpus)
    with open(BUILD / f"fuzz/{name}.log", "w+") as log:
        done = fuzz(
            name,
            f"-max_total_time={seconds}",
            f"-artifact_prefix={BUILD}/fuzz/{name}-",
            corpus / name,
            stderr=log,
        )
        log.seek(0)
        print(
            f"{name}: {log.readlines()[-1].strip() if not done.returncode else 'see ' + log.name}"
        )
    sys.exit(done.returncode)
