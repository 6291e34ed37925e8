"""Resources in real time and on several CPUs. 'make check-resources' runs these."""

import functools

import pytest

from support import folded, guest as guests, run
from support.resources import coverage, long_waits, thread_rows


@functools.cache
def boot(machine, scenario):
    return guests.boot(machine, [scenario], ["dmsetup"])


@pytest.mark.parametrize("name", ["whole", "partitions", "mapped"])
@pytest.mark.parametrize("machine", ["slow-disk", "few-operations"])
def test_the_hogs_share_of_a_writers_wait_is_within_10_points(machine, name):
    guest = boot(machine, "neighbours")
    alone, crowded = guest.step(f"neighbours/{name}-alone"), guest.step(f"neighbours/{name}")
    truth = 1 - (alone.measured("writer") / 100) / (crowded.measured("writer") / 30)
    lines = folded("chain", crowded.trace).of("writer")
    share = lines.calling("[disk vda]", "--", "hog").total() / lines.total()
    print(f"\n{machine}, {name}: the hogs have {share:.0%}, and truly {truth:.0%}")
    assert truth > 0.6 and share == pytest.approx(truth, abs=0.1)
    assert coverage(long_waits(crowded.trace, "writer"), "[disk vda]") >= 0.95


def counted_throttling(step, when):
    text = step.text(when)
    if "throttled_usec" in text:
        return 1000 * step.measured("throttled_usec", when)
    return step.measured("throttled_time", when)


@pytest.mark.parametrize("name", ["quota", "quota-only"])
def test_throttled_time_on_two_cpus_is_the_kernels(kernel, name):
    step = boot(kernel, "several-cpus").step(f"several-cpus/{name}")
    rows = thread_rows(step.trace)
    truth = counted_throttling(step, "after") - counted_throttling(step, "before")
    found = sum(row["throttled_ns"] for row in rows.values())
    print(f"\n{kernel}, {name}: {found / truth:.1%} of cpu.stat's")
    assert found == pytest.approx(truth, rel=0.1) and truth > 5e9
    assert rows["left"]["throttle"] == rows["right"]["throttle"] == "[throttled /shop]"


@pytest.mark.parametrize("name", ["steered", "deferred"])
def test_a_loopback_waking_keeps_its_sender(kernel, name):
    trace = boot(kernel, "several-cpus").step(f"several-cpus/{name}").trace
    late = [line for line in run("dump", trace).stdout.splitlines() if " packet_received " in line]
    # It can also be preempted in tcp_recvmsg, and then has no waking.
    waits = folded("offwake", trace, "--complete", "--state", "S").of("client").under("tcp_recvmsg")
    print(f"\n{kernel}, {name}: {len(late)} packets were delivered late")
    assert len(late) >= 30 and waits.total() > 0.5e9
    assert waits.ending("server") == waits
