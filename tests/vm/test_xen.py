"""A Xen PV guest, recorded by the static recorder."""

import re

import pytest

from support import causes, folded, info, run, samples


@pytest.fixture(scope="module")
def guest(boot_alone):
    return boot_alone("domu", ["xen"])


def test_the_guest_knows_what_it_is(guest):
    summary = info(guest.step("xen/tar").trace)
    assert (summary["hypervisor"], summary["xen_guest"]) == ("xen", "PV")
    assert re.search(
        r"ok +xen +PV guest with \d+ event channels", guest.step("xen/doctor").text("out")
    )


def test_tar_and_gzip_wake_each_other_and_the_disk_wakes_tar(guest):
    lines = folded("offwake", guest.step("xen/tar").trace)
    reading = lines.of("gzip").under("pipe_read", "--")
    assert reading.ending("tar").total() > 0.9 * reading.total() > 0
    assert lines.of("tar").under("--", "pipe_read").ending("gzip")
    disk = lines.of("tar").under("io_schedule", "--")
    assert (
        disk.under("blkif_interrupt", "xen_evtchn_do_upcall").ending("[irq blkif]").total()
        > 0.9 * disk.total()
        > 0
    )


def test_a_wait_for_the_virtual_disk_has_its_name(guest):
    lines = folded("offcpu", guest.step("xen/tar").trace, "--resources")
    disk = lines.of("tar").under("io_schedule")
    assert disk.under("[disk xvda]").total() > 0.9 * disk.total() > 0


def test_timer_wakeups_pass_through_the_upcall(guest):
    naps = folded("offwake", guest.step("xen/demo").trace).of("worker").under("do_nanosleep", "--")
    path = naps.under("hrtimer_wakeup", "xen_timer_interrupt", "xen_evtchn_do_upcall")
    assert path.where(lambda frames: re.fullmatch(r"\[irq timer\d\]", frames[-1])) == naps != {}


@pytest.mark.parametrize("name", ["demo", "line"])
def test_samples_hold_no_frames_of_the_ticks_upcall(guest, name):
    trace = guest.step(f"xen/{name}").trace
    burner = samples(trace).of("burner")
    assert burner.under("burn").total() > 0.8 * burner.total() > 20
    assert not samples(trace, "--all").under("xen_evtchn_do_upcall")
    assert info(trace)["tick"] == (
        "timer interrupt line" if name == "line" else "high-resolution tick"
    )


def test_the_xen_view_has_each_kind_of_channel(guest):
    trace = guest.step("xen/tar").trace
    lines = folded("xen", trace)
    assert lines.of("event").under("blkif", "xen_evtchn_do_upcall")
    assert lines.of("virq").under("timer0") and lines.of("ipi")
    assert (
        lines.total() - lines.of("[steal]").total() == folded("irq", trace).of("[hardirq]").total()
    )


def test_why_gives_the_steal_to_the_threads_that_lost_it(guest):
    trace = guest.step("xen/steal").trace
    assert "burner for the hypervisor" in causes(trace)[0][0] + causes(trace)[0][1]
    stolen = re.search(r"([\d.]+) s  burner waited .* for the hypervisor", run("why", trace).stdout)
    # Each burner always wants its CPU, so it loses all the steal there, running or queued.
    lost = sum(map(int, re.findall(r"stolen_ns (\d+)", guest.step("xen/steal").text("out"))))
    assert float(stolen[1]) * 1e9 == pytest.approx(lost, rel=0.1)
    running, whole = (folded(view, trace).of("burner") for view in ("oncpu", "wall"))
    part = running.total() / whole.total()
    assert running.under("[steal]").total() == pytest.approx(lost * part, rel=0.25)


def test_steal_agrees_with_proc_stat(guest):
    step = guest.step("xen/steal")
    before, after = (
        {row.split()[0]: int(row.split()[8]) for row in step.text(name).splitlines()}
        for name in ("before", "after")
    )
    lines = folded("xen", step.trace)
    # The recording begins before the first count and ends after the second.
    counted = step.measured("now_ns", "end") - step.measured("now_ns", "start")
    uncounted = info(step.trace)["duration_ns"] - counted
    for cpu in range(4):
        stolen = (after[f"cpu{cpu}"] - before[f"cpu{cpu}"]) * 1e7
        assert stolen > 1e9
        assert stolen <= lines[f"[steal];vcpu{cpu}"] <= stolen + max(0.1 * stolen, uncounted)
    assert info(step.trace)["steal_ns"] == lines.of("[steal]").total()


def test_the_kprobe_goes_with_its_recorder(guest):
    assert "from a kprobe on xen_steal_clock" in guest.step("xen/doctor").text("out")
    expected = {"after-end": 0, "while-live": 1, "after-kill": 0, "left": 1, "after-reset": 0}
    assert {when: int(guest.text(f"xen/probes-{when}")) for when in expected} == expected
