"""Recordings of real kernels against independently computed answers."""

import pytest

from support import DATA, answers, folded, info, run, samples

DOMU = DATA / "xen-domu-6.1.dat"
LOSSY = DATA / "lossy-6.1.dat"
every_trace = pytest.mark.parametrize("name", answers.NAMES)


@every_trace
def test_every_figure_matches(name):
    expected = answers.expected(name)
    assert answers.measured(DATA / f"{name}.dat", expected) == expected


@every_trace
def test_a_converted_trace_has_the_same_events_and_views(name):
    original = DATA / f"{name}.dat"
    run("convert", "-o", "t.wft", original)
    expected = answers.expected(name)
    assert answers.measured("t.wft", expected) == expected
    assert info("t.wft") == {**info(original), "format": "wft"}
    for view in "oncpu", "chain", "irq":
        assert folded(view, "t.wft") == folded(view, original)


@every_trace
@pytest.mark.parametrize("unit", ["ns", "ms"])
def test_the_wait_views_have_one_total_for_each_thread(name, unit):
    views = [
        folded(view, DATA / f"{name}.dat", unit=unit) for view in ("offcpu", "offwake", "chain")
    ]
    assert len({lines.total() for lines in views}) == 1
    assert len({lines.of("client").total() for lines in views}) == 1
    assert views[0].of("client").total() > 1000


def test_rounding_keeps_the_total_and_moves_no_line_by_a_whole_unit():
    exact, rounded = folded("chain", DOMU), folded("chain", DOMU, unit="ms")
    assert rounded.total() == round(exact.total() / 1e6)
    assert all(abs(rounded[line] - value / 1e6) < 1 for line, value in exact.items())


@every_trace
def test_no_line_holds_tracing_frames_or_the_sampling_interrupt(name):
    trace = DATA / f"{name}.dat"
    for lines in samples(trace), folded("offwake", trace):
        assert lines
        assert not lines.where(
            lambda frames: any("traceiter" in f or "trace_event" in f for f in frames)
        )
    assert not samples(trace).under("hrtimer_interrupt")


def test_a_chain_passes_through_the_xen_upcall_to_the_timer():
    client = folded("chain", DOMU).of("client")
    chain = client.under("pipe_read", "--", "server", "--", "worker", "do_nanosleep", "--")
    timer = chain.under("hrtimer_wakeup", "xen_timer_interrupt", "xen_evtchn_do_upcall")
    assert timer.ending("[irq timer").total() > 0.8 * client.total()
    assert all(line.split(";")[-2] == "exc_xen_hypervisor_callback" for line in timer)


def test_a_disk_wait_ends_at_its_event_channel():
    disk = folded("offwake", DOMU).of("tar").under("io_schedule")
    assert disk.ending("[irq blkif]").total() > 0.95 * disk.total() > 0


def test_preempt_rt_wakings_without_flags_are_the_interrupts():
    lines = folded("offwake", DATA / "rt-6.12.dat", "--state", "all").under("--", "__irq_exit_rcu")
    assert lines.total() == lines.ending("[irq ").total() > 0


def test_the_xen_view_sorts_upcalls_by_kind_even_without_their_stacks():
    upcalls = folded("xen", DOMU)
    assert upcalls.total() == folded("irq", DOMU).of("[hardirq]").total() > 0
    assert {line.split(";")[0] for line in upcalls} == {"virq", "ipi", "event"}
    assert info(DOMU)["hypervisor"] == "xen"


def test_a_real_loss_invents_no_long_sleep_and_survives_convert():
    run("convert", "-o", "lossy.wft", LOSSY)
    for trace in LOSSY, "lossy.wft":
        assert (info(trace)["lost_events"], info(trace)["gaps"]) == (8588 + 8091, 2)
        naps = run("dump", trace).stdout.split('name="worker" state=S')[1:]
        naps = sum("do_nanosleep" in nap.split("[00")[0] for nap in naps)
        slept = folded("offcpu", trace).of("worker").under("do_nanosleep").total()
        assert 19e6 * naps < slept < 21e6 * naps
        for form in "folded", "top", "svg":
            done = run("offcpu", trace, "-f", form)
            assert "16,679 events were lost" in done.stderr
            assert "time is unknown" in done.stderr
            assert form == "folded" or "16,679 events were lost" in done.stdout
