"""perf.data from other machines and versions. tests/vm/test_perf_data.py has the real perf's."""

import gzip
import os
import pathlib
import platform

import pytest

from support import binaries, folded, info, perfdata as d, run, samples
from support.perfdata import USUAL, Recording

LOADED = 0x7F0000000000
SWITCHED_OUT, PREEMPTED = 1 << 13, 3 << 13
PROGRAM = """
#define OWN __attribute__((noinline, noclone))
OWN void inner(void) { __builtin_ia32_pause(); }
OWN void outer(void) { inner(); __asm__("cld"); }
int main(void) { outer(); __asm__("std"); }
"""


@pytest.fixture(autouse=True)
def own_home(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))


def with_kallsyms(file):
    rows = file.ftrace.symbols.items()
    pathlib.Path("kallsyms").write_text("".join(f"{at:x} T {name}\n" for name, at in rows))
    return "--kallsyms", "kallsyms"


def check_every_kind(file, trace):
    options = with_kallsyms(file)
    assert samples(trace, *options) == {"a;[app];[app];work": 3, "a;[app]": 4}
    assert folded("offwake", trace, *options).of("a") == {"a;nap;schedule;--;wake;b": 4200}


@pytest.mark.parametrize("form", ["as_file", "as_pipe"])
@pytest.mark.parametrize("long_size", [4, 8])
@pytest.mark.parametrize("big_endian", [False, True])
def test_every_kind_of_machine_in_either_form(big_endian, long_size, form):
    file = d.of_every_kind(big_endian=big_endian, long_size=long_size, arch="ppc")
    check_every_kind(file, file.save(form=form))
    summary = info("perf.data")
    assert (summary["format"], summary["kernel"], summary["arch"]) == ("perfdata", "5.4.0", "ppc")


@pytest.mark.parametrize("kind", [81, 83])
def test_compressed_records_may_span_their_wrappings(kind):
    file = d.of_every_kind()
    file.compress(kind, 100)
    check_every_kind(file, file.save())
    file.records[-2:] = []
    assert "damaged near byte" in " ".join(info(file.save())["warnings"])


def test_it_may_be_gzipped_piped_and_in_any_order():
    file = d.of_every_kind()
    file.records.reverse()
    check_every_kind(file, file.save())
    piped = run("oncpu", "-", "-f", "folded", stdin=gzip.compress(file.as_file()))
    assert piped.stdout == run("oncpu", "perf.data", "-f", "folded").stdout != ""


def test_both_kinds_of_core_count_and_other_events_are_named():
    file = Recording()
    names = "cpu_core/cycles/P", "cpu_atom/cycles/P", "cpu_core/instructions/", "dummy:u"
    events = [file.event(name, USUAL & ~d.IDENTIFIER | d.ID) for name in names]
    file.name(11, "a")
    for period, event in enumerate(events[:3], 1):
        file.sample(event, period, 11, period=10**period)
    assert samples(file.save()).total() == 110
    assert samples("perf.data", "--event", "cpu_atom/cycles").total() == 1
    assert "'cpu_core/instructions/', which are left out" in run("oncpu", "perf.data").stderr
    error = run("oncpu", "perf.data", "--event", "branches", status=1).stderr
    assert f"no event 'branches', only: {', '.join(names[:3])}\n" in error


@pytest.fixture
def program():
    """Gives the stack of a thread that is in `inner`."""
    binaries.shell("gcc -O1 -fno-omit-frame-pointer -fPIE -pie -o app p.c", p_c=PROGRAM)
    return [LOADED + binaries.address_of("app", mark) for mark in ("pause", "cld", "std")]


def sampling(program, fields=USUAL, **identity):
    file = Recording()
    event = file.event("cycles", fields)
    file.name(11, "a")
    file.map(11, os.path.abspath("app"), LOADED, **identity)
    file.sample(event, 1, 11, program)
    return file


WHOLE, NAMELESS = {"a;main;outer;inner": 1}, {"a;[app];[app];[app]": 1}


def leaves(trace, *options):
    return {line.rsplit(";", 1)[1] for line in samples(trace, *options)}


def test_a_program_is_used_only_if_it_is_the_one_that_ran(program):
    path, inode = os.path.abspath("app"), os.stat("app").st_ino
    assert leaves(sampling(program, inode=inode).save()) == {"inner"}
    assert info("perf.data")["warnings"] == []
    os.utime("app", (2**33, 2**33))
    assert samples("perf.data") == NAMELESS
    assert samples(sampling(program, inode=inode + 1).save()) == NAMELESS
    assert "frames in app have no names" in info("perf.data")["warnings"][0]
    assert leaves("perf.data", "--sysroot", "/") == {"inner"}
    assert "is used unchecked" in run("oncpu", "perf.data", "--symbols", ".").stderr
    for build_id, leaf in (binaries.build_id("app"), "inner"), ("ab" * 20, "[app]"):
        file = sampling(program, inode=inode)
        file.build_id(path, build_id)
        assert leaves(file.save(), "--sysroot", "/") == {leaf}


@pytest.mark.parametrize("name", ["/elf", ""])
def test_perfs_cache_has_a_program_that_is_gone(program, name):
    build_id, file = binaries.build_id("app"), sampling(program)
    file.build_id(os.path.abspath("app"), build_id)
    os.renames("app", f".debug/.build-id/{build_id[:2]}/{build_id[2:]}{name}")
    assert leaves(file.save()) == {"inner"}


def test_a_converted_file_can_still_get_its_names(program):
    file = sampling(program)
    file.build_id(os.path.abspath("app"), binaries.build_id("app"))
    os.renames("app", "elsewhere/app")
    run("convert", "-o", "t.wft", file.save())
    assert samples("t.wft") == NAMELESS and samples("t.wft", "--symbols", "elsewhere") == WHOLE


def test_a_sample_is_named_by_what_was_mapped_at_its_time(program):
    file = sampling(program, USUAL & ~d.CALLCHAIN, inode=os.stat("app").st_ino)
    for time, tid in (20, 12), (40, 12), (50, 11):
        file.sample(100, time, tid, program)
    file.fork(10, 11, 12)
    file.name(12, "b", 30, is_exec=True)
    file.map(12, "/opt/other", LOADED, time=31)
    assert samples(file.save()) == {"a;inner": 3, "b;[other]": 1}


def test_a_stack_of_branches(program):
    file = Recording()
    event = file.event("cycles", USUAL | d.BRANCHES, branches=1 << 11 | 1 << 17)
    file.name(11, "a")
    file.map(11, os.path.abspath("app"), LOADED, inode=os.stat("app").st_ino)
    calls = program[1] - 5, program[0], 0, program[2] - 5, program[1], 0
    file.sample(event, 1, 11, program[:1], tail=file.words([2, 0, *calls]))
    assert samples(file.save()) == WHOLE


def test_a_copy_of_a_stack_that_cannot_be_unwound_gives_its_innermost_frame_and_says_so():
    file = Recording(long_size=4, arch="armv7l")
    event = file.event("cycles", USUAL | d.REGISTERS | d.STACK, mask=0xFFFF)
    file.name(11, "a")
    file.map(11, "/opt/app", 0x10000)
    file.sample(event, 1, 11, tail=file.words([1, *[7] * 15, 0x10010, 8, 0, 8]))
    assert samples(file.save()) == {"a;[truncated];[app]": 1}
    assert "cannot be unwound here" in info("perf.data")["warnings"][0]


def test_jit_code_is_named_by_a_map_that_is_pointed_at():
    file = Recording()
    file.event("cycles")
    file.name(11, "node")
    file.map(11, "//anon", 0x5000)
    file.sample(100, 1, 11, [0x5010, 0x5110])
    for lines in "5000 100 JS:inner\n", "5000 100 JS:inner\n5100 100 JS:outer\n":
        pathlib.Path("perf-11.map").write_text(lines)
        assert leaves(file.save(), "--symbols", ".") == {"JS:inner"}
    assert samples("perf.data") == {"node;[anon];[anon]": 1}


def kernel_sample(base, module):
    file = Recording()
    file.event("cycles")
    file.name(11, "a")
    file.map(-1, "[kernel.kallsyms]_text", base, offset=base)
    file.map(-1, "/lib/modules/fat-fs.ko.xz", module)
    file.side_band(17, 0, file.pack("QIHH", base - 0x900, 0x40, 1, 0) + b"bpf_prog_1\0", None)
    file.sample(100, 1, 11, kernel=[base - 0x8F0, module + 0x10, base + 0x110])
    return file


def test_the_kernels_names_are_moved_to_where_that_boot_had_it():
    base, module = 0xFFFFFFFF9A000000, 0xFFFFFFFFC0700000
    file = kernel_sample(base, module)
    file.build_id("[kernel.kallsyms]", "cd" * 20, d.KERNEL)
    copy = pathlib.Path(".debug/[kernel.kallsyms]", "cd" * 20, "kallsyms")
    copy.parent.mkdir(parents=True)
    copy.write_text(
        "ffffffff81000000 T _text\nffffffff81000100 T vfs_read\nffffffff81000200 T _etext\n"
        "ffffffffc0100000 t fat_read\t[fat_fs]\nffffffffc0100100 t fat_write\t[fat_fs]\n"
    )
    assert samples(file.save()) == {"a;vfs_read;fat_read;bpf_prog_1": 1}
    assert "from the same boot" in run("oncpu", "perf.data", "--kallsyms", copy, status=1).stderr


def test_a_vmlinux_names_only_its_own_build():
    source = "_text: .skip 0x100\n.type vfs_read,@function\nvfs_read: .skip 0x100\n_etext:\n"
    binaries.shell("gcc -nostdlib -static -Wl,--build-id,-e,0 -o vmlinux k.s", k_s=source)
    for build_id, root in (binaries.build_id("vmlinux"), "vfs_read"), ("cd" * 20, "0xffff"):
        file = kernel_sample(0xFFFFFFFF9A000000, 0xFFFFFFFFC0700000)
        file.build_id("[kernel.kallsyms]", build_id, d.KERNEL)
        (line,) = samples(file.save(), "--vmlinux", "vmlinux")
        assert line.startswith(f"a;{root}")


def test_this_machines_kernel_names_no_other_kernel_of_its_release():
    file = kernel_sample(0xFFFFFFFF80001000, 0xFFFFFFFFC0700000)
    file.features.update({4: file.string(platform.release()), 6: file.string(platform.machine())})
    assert "kernel's names were not found" in run("oncpu", file.save()).stderr


@pytest.mark.parametrize("is_wrapped", [False, True])
def test_sums_of_waits_give_offcpu_alone(program, is_wrapped):
    file = sampling(program, inode=os.stat("app").st_ino)
    event = file.event("offcpu-time", USUAL | d.RAW * is_wrapped, 1, 10)
    for time, ns in (5, 9 * 10**9), (2**64 - 2**32 - d.START, 10**9):
        raw = file.pack("ii", 11, 11) + file.words([ns, 4, d.IN_USER, *program, 0])
        if is_wrapped:
            file.sample(event, time, 0, raw=raw)
        else:
            file.sample(event, time, 11, program, period=ns)
    run("convert", "-o", "t.wft", file.save())
    for trace in "perf.data", "t.wft":
        waits = folded("offcpu", trace)
        assert waits.of("a").ending("inner").total() == waits.total() == 10**10
        assert samples(trace).total() == 1 and info(trace)["duration_ns"] <= 4
        assert "only the sums" in run("offcpu", trace, "--min-wait", "1s", status=1).stderr
        assert "no scheduler events" in run("chain", trace, status=1).stderr
        assert "'wakeflame offcpu' draws them" in run("report", trace, "-o", "r.html").stderr
        assert "Off-CPU" not in pathlib.Path("r.html").read_text()


@pytest.mark.parametrize("fields", [USUAL, USUAL & ~d.CPU])
def test_the_switch_records_of_one_command(fields):
    file = Recording()
    file.event("cycles", fields)
    file.name(11, "a", 0, is_exec=True)
    file.fork(10, 11, 12)
    for time, tid, misc, cpu in [
        (30, 12, 0, 1),
        (100, 11, SWITCHED_OUT, 0),
        (200, 12, PREEMPTED, 1),
        (250, 12, 0, 1),
        (1100, 11, 0, 0),
    ]:
        file.switch(time, tid, misc, cpu)
    file.side_band(4, 0, file.pack("4iQ", 12, 11, 12, 11, 0), 900, 12, 1)
    file.exit(1200, 11)
    assert folded("offcpu", file.save(), "--state", "S") == {"a;[no stack]": 1000}
    assert folded("oncpu", "perf.data", "--tid", 12).total() == 170 + 650
    assert folded("runq", "perf.data").total() == 20 + 50
    assert ("--sample-cpu" in run("offcpu", "perf.data").stderr) == (fields != USUAL)


def test_a_loss_is_a_gap_and_counts_once():
    file = d.of_every_kind()
    later = file.records[-2:]
    del file.records[-2:]
    file.lose(4000, 0, 7)
    file.records += later
    file.side_band(13, 0, file.pack("Q", 9), None)
    file.side_band(5, 0, file.pack("3Q", 0, 0, 0), 4400)
    assert not folded("offcpu", file.save(), "--complete").of("a")
    assert info("perf.data")["lost_events"] == 9
    assert "paused the sampling" in " ".join(info("perf.data")["warnings"])


def test_a_file_that_perf_did_not_finish_gives_its_samples():
    file = d.of_every_kind()
    whole = file.as_file()
    end = whole.index(file.records[-1]) + len(file.records[-1])
    pathlib.Path("killed").write_bytes(whole[:48] + bytes(8) + whole[56:end])
    assert samples("killed").total() == 7
    warnings = " ".join(info("killed")["warnings"])
    assert "perf did not finish it" in warnings and "have no format" in warnings


@pytest.mark.parametrize(
    "feature, message", [(19, "perf stat report"), (24, "--threads"), (129, "stackcollapse.py")]
)
def test_relatives_are_refused_by_name(feature, message):
    file = d.of_every_kind()
    file.features[feature] = bytes(8)
    assert message in run("oncpu", file.save(), status=1).stderr
