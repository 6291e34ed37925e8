"""Names from files on the workstation, for traces that are built by hand."""

import os
import pathlib
import re
import subprocess

import pytest

from support import folded, run, wft
from support.tracedat import IDLE, Trace

KERNEL = """
void __schedule(void);
static inline __attribute__((always_inline)) void wait_inline(void) { __schedule(); }
void pipe_read(void) { wait_inline(); }
static inline __attribute__((always_inline)) void trace_sched_switch(void) { pipe_read(); }
void __schedule(void) { trace_sched_switch(); }
"""
LOADED_AT = 0xFFFFFFFF9A000000
READER = ("reader", 7)


@pytest.fixture
def kernel():
    """Builds a small vmlinux, and gives a trace of it that was loaded elsewhere."""
    pathlib.Path("kernel.c").write_text(KERNEL)
    subprocess.run("gcc -g -O0 -static -nostdlib -e 0 -o vmlinux kernel.c".split(), check=True)
    listing = subprocess.check_output(["objdump", "-d", "vmlinux"], text=True)
    starts = {name: int(at, 16) for at, name in re.findall(r"^(\w+) <(\w+)>:", listing, re.M)}
    after_calls = [int(at, 16) for at in re.findall(r"call .*\n *(\w+):", listing)]
    shift, t = LOADED_AT - starts["pipe_read"], Trace()
    t.symbols = {"_stext": LOADED_AT, **{name: at + shift for name, at in starts.items()}}
    t.symbols = dict(reversed(t.symbols.items()))
    returns = dict(zip(starts, after_calls))
    t.address = lambda name: returns[name] + shift - 8
    t.switch(0, 0, READER, "S", IDLE, "pipe_read;__schedule")
    t.switch(100, 0, IDLE, "R", READER)
    return t


def test_a_vmlinux_adds_inlined_frames_and_lines_but_not_the_tracepoint(kernel):
    trace = kernel.save()
    assert folded("offcpu", trace) == {"reader;pipe_read;__schedule": 100}
    assert folded("offcpu", trace, "--vmlinux", "vmlinux") == {
        "reader;pipe_read;wait_inline;__schedule": 100
    }
    assert list(folded("offcpu", trace, "--vmlinux", "vmlinux", "--lines")) == [
        "reader;pipe_read (kernel.c:4);wait_inline (kernel.c:3);__schedule (kernel.c:6)"
    ]


def test_another_kernels_vmlinux_adds_nothing(kernel):
    kernel.symbols["other_read"] = kernel.symbols.pop("pipe_read")
    kernel.symbols = dict(reversed(kernel.symbols.items()))
    assert folded("offcpu", kernel.save(), "--vmlinux", "vmlinux") == {
        "reader;other_read;__schedule": 100
    }


def test_a_vmlinux_with_another_build_id_is_refused(kernel):
    run("convert", "-o", "t.wft", kernel.save())
    chunks = wft.chunks(pathlib.Path("t.wft").read_bytes())
    pathlib.Path("t.wft").write_bytes(
        wft.assemble([(b"FACT", b"\x0fkernel_build_id\x04abcd")] + chunks)
    )
    done = run("offcpu", "t.wft", "--vmlinux", "vmlinux")
    assert "its build id" in done.stderr and "wait_inline" not in done.stdout


def test_kallsyms_name_a_trace_that_has_none_and_convert_keeps_them(kernel):
    pathlib.Path("kallsyms").write_text(
        "".join(f"{at:x} T {name}\n" for name, at in kernel.symbols.items())
    )
    kernel.symbols = {}
    trace = kernel.save()
    assert "--kallsyms" in run("offcpu", trace).stderr
    run("convert", "--kallsyms", "kallsyms", "-o", "t.wft", trace)
    assert folded("offcpu", "t.wft") == {"reader;pipe_read;__schedule": 100}
    pathlib.Path("zeros").write_text("0000000000000000 T pipe_read\n")
    assert "only zeros" in run("offcpu", trace, "--kallsyms", "zeros", status=1).stderr
    assert "not a copy" in run("offcpu", trace, "--kallsyms", "kernel.c", status=1).stderr


@pytest.mark.parametrize("option", ["--sysroot", "--symbols", "--vmlinux", "--kallsyms"])
def test_a_path_that_does_not_exist_is_wrong_usage(option):
    assert "cannot read nowhere" in run("offcpu", "t.wft", option, "nowhere", status=2).stderr


def test_a_path_in_a_trace_is_opened_only_as_a_regular_file(tmp_path):
    """Opening the pipe for reading would hang, or else let its writer through."""
    os.mkfifo("pipe")
    pathlib.Path("t.wft").write_bytes(
        wft.one_sample(function="", module=str(tmp_path / "pipe"), build_id="abcd")
    )
    with subprocess.Popen(["sh", "-c", "echo >pipe"]) as writer:
        assert run("oncpu", "t.wft", "-f", "folded").stdout == "sampled;[pipe] 1\n"
        assert writer.poll() is None
        writer.kill()


def test_a_name_that_would_expand_without_bound_stays_mangled():
    name = "_Z1fI1AIiiE" + "".join(f"S0_IS{i:X}_S{i:X}_E" for i in range(1, 16)) + "Evv"
    pathlib.Path("t.wft").write_bytes(wft.one_sample(function=name, module="m", build_id=""))
    assert run("oncpu", "t.wft", "-f", "folded").stdout == f"sampled;{name} 1\n"
