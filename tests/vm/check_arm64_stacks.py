"""Whole stacks on arm64, with signed return addresses. It is part of `make check-matrix`."""

import pytest

from support import folded, guest, need, output, samples
from support.unwinding import short_share

STYLES = {"bare": "-fomit-frame-pointer", "linked": "-fno-omit-frame-pointer"}
DESCENT = ["descend"] * 20


@pytest.fixture(scope="module")
def trace(boot_alone, tmp_path_factory):
    folder, compiler = tmp_path_factory.mktemp("frames"), need("aarch64-linux-gnu-gcc")
    for build, style in STYLES.items():
        options = "-O2", "-static", "-pthread", "-mbranch-protection=pac-ret", style
        output(compiler, *options, guest.VM / "programs/frames.c", "-o", folder / f"frames-{build}")
    files = {f"bin/{path.name}": path.read_bytes() for path in folder.iterdir()}
    results = boot_alone("arm64-signing", ["signed"], files=files)
    assert "paca" in results.text("signed/features")
    return results.step("signed/all").trace


@pytest.mark.parametrize("build", STYLES)
def test_stacks_are_whole_through_threads_callbacks_and_signals(trace, build):
    name = f"frames-{build}"
    for lines in samples(trace).of(name).under("spin"), folded("offcpu", trace).of(name).under(
        "nap"
    ):
        assert lines.calling("main", "deep", *DESCENT, "spin_and_nap")
        assert lines.calling("start_thread", "in_thread", *DESCENT)
        assert lines.under("main", "deep").calling("compare", "in_thread", *DESCENT)
        assert lines.calling("main", "await_alarm", "__kernel_rt_sigreturn", "on_alarm")
        assert lines.under("task") and not lines.under("main", "task")
        assert short_share(lines) < 0.02


def test_a_new_thread_does_not_get_its_creators_frames(trace):
    assert not folded("wall", trace).under("deep", "ret_from_fork")
