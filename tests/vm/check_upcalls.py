"""Xen's PVH and HVM guests, whose upcalls come as a vector. It is part of `make check-matrix`."""

import re

import pytest

from support import folded, info, samples

UPCALL = "asm_sysvec_xen_hvm_callback"


@pytest.fixture(scope="module", params=["pvh", "hvm"])
def guest(boot_alone, request):
    return boot_alone(request.param, ["upcalls"])


def test_the_guest_knows_what_it_is(guest):
    summary = info(guest.step("upcalls/disk").trace)
    assert (summary["hypervisor"], summary["xen_guest"]) == ("xen", guest.machine.xen.upper())


def test_the_disk_wakes_a_reader_through_the_upcall(guest):
    lines = folded("offwake", guest.step("upcalls/disk").trace, "--resources", "--state", "D")
    waits = lines.of("cat").under("io_schedule", "--")
    path = waits.under("[disk xvda]", "blkif_interrupt").calling(UPCALL, "[irq blkif]")
    assert path.total() > 0.9 * waits.total() > 0


def test_so_does_the_timer(guest):
    lines = folded("offwake", guest.step("upcalls/demo").trace)
    naps = lines.of("worker").under("do_nanosleep", "--")
    path = naps.under("hrtimer_wakeup", "xen_timer_interrupt", UPCALL)
    assert path.where(lambda frames: re.fullmatch(r"\[irq timer\d\]", frames[-1])) == naps != {}


def test_samples_hold_no_frames_of_the_ticks_upcall(guest):
    trace = guest.step("upcalls/demo").trace
    burner = samples(trace).of("burner")
    assert burner.under("burn").total() > 0.8 * burner.total() > 20
    assert not samples(trace, "--all").under("xen_timer_interrupt")


def test_the_xen_view_has_the_channels(guest):
    lines = folded("xen", guest.step("upcalls/disk").trace)
    assert lines.of("event").under("blkif", UPCALL) and lines.of("virq").under("timer0", UPCALL)
