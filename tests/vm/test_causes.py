"""chain and why name the right cause for programs that are slow for a known reason."""

import re

import pytest

from support import BUILD, causes, findings, folded, guest as guests, run


def boot_early():
    return guests.boot("steady", ["pipeline", "loopback", "asleep"])


@pytest.fixture(scope="module")
def guest(boot_alone):
    return boot_alone("slow-disk", ["causes"])


def share(part, whole):
    return part.total() / whole.total()


def test_readers_wait_for_fsync_and_not_for_the_pool_or_a_timer(guest):
    trace = guest.step("causes/fsync").trace
    locked = folded("chain", trace).of("reader").under("futex_wait")
    assert share(locked.under("writer", "ext4_sync_file"), locked) > 0.8
    held_up, idle = causes(trace)
    # Which takes longer, its data or the commit, varies from run to run.
    data, commit = "(disk I/O) on [file /data/journal]", "on [file /data/journal] and [journal vda]"
    lock = "reader for a mutex [futex lock] in read_under_lock, held by writer"
    assert held_up[0].startswith(tuple(f"{lock} ← fsync {end}" for end in (data, commit)))
    assert idle[0].startswith("pool ")
    assert not [cause for cause in held_up if re.search("^pool for a barrier|nanosleep", cause)]


def test_a_lock_handed_round_sixteen_threads_leads_to_the_cause(guest):
    step = guest.step("causes/convoy")
    locked = folded("chain", step.trace, "--depth", "4").of("locker").under("--", "locker")
    naps = locked.under("locker", "locker", "do_nanosleep", "hrtimer_wakeup").total()
    assert 10e9 < 0.9 * step.measured("least_ns") < naps <= step.measured("most_ns")
    assert causes(step.trace)[0][0] == (
        "locker for a mutex [futex lock] in sleep_while_locked, "
        "held by another locker ← nanosleep in sleep_while_locked"
    )


def test_a_pipelines_critical_path_adds_up_and_names_the_slow_stage_once(steady):
    step = steady.step("pipeline/pipeline")
    lines = folded("critical", step.trace)
    assert lines.total() == pytest.approx(step.measured("elapsed_ns"), rel=0.03)
    assert lines.total() > 5e9
    slow = lines.under("compress", "[running]", "main", "pipeline")
    assert share(slow, lines) > 0.8
    assert all(
        line.count("compress") == 1 for line, time in slow.items() if time > 0.05 * lines.total()
    )
    (told,) = [f for f in findings(step.trace) if f["class"] == "held" and f["share"] > 0.5]
    assert "a full pipe in pipeline ← compress, which was running pipeline" in told["text"]


def test_over_loopback_the_waker_is_the_server(steady):
    trace = steady.step("loopback/loopback").trace
    waits = folded("chain", trace).of("client").under("tcp_recvmsg")
    naps = waits.under("process_backlog", "tcp_sendmsg", "server", "do_nanosleep")
    assert naps.total() > 0.8 * 30 * 20e6
    assert not waits.under("[softirq NET_RX]")
    assert causes(trace)[0][0].startswith(
        "client for server ← nanosleep in ask_over_loopback; its own wait was on [tcp 127.0.0.1:"
    )


def test_a_disk_read_goes_through_the_disks_interrupt_to_its_request(guest):
    trace = guest.step("causes/disk").trace
    waits = folded("chain", trace)
    woken = folded("offwake", trace).under("vfs_read", "--")
    assert share(woken.ending("[irq virtio", "[softirq BLOCK]", "[irq call_function"), waits) > 0.8
    assert share(waits.calling("[disk vda]", "--", "dd"), waits) > 0.8
    assert causes(trace)[0][0] == "dd in read (disk I/O) on [file /data/large] and [disk vda]"


def test_a_wait_from_before_the_recording_keeps_its_kind(steady):
    trace = steady.step("asleep/before").trace
    waits = folded("offcpu", trace).under("[before trace]")
    assert waits.of("cached").ending("io_schedule") and waits.of("queued").ending("mutex_lock")
    assert {cause.split(";")[0] for cause in causes(trace)[0] if " in read" in cause} == {
        "cached in read (disk I/O) on [file /data/unread] (no waker seen)",
        "direct in read (disk I/O) on [file /data/unread] (no waker seen)",
        "device in read (disk I/O) on [file /dev/vda] (no waker seen)",
        "queued in read on [file /data/unread] (no waker seen)",
    }


def test_a_hog_on_a_pinned_cpu_is_named(guest):
    trace = guest.step("causes/hog").trace
    waits, queued = folded("chain", trace).of("victim"), folded("runq", trace).of("victim")
    assert share(waits.ending("[runqueue]"), waits) > 0.9
    assert share(queued.ending("hog"), queued) > 0.9
    assert causes(trace)[0][0] == "victim for a CPU held by hog"


def test_why_records_a_command_first_and_exits_as_it_did(guest):
    step = guest.step("causes/at-once", 3)
    assert "for server ← worker ← nanosleep" in step.text("out")
    # The guest had the workload's debug data at hand.
    again = run("why", step.trace.name, "--symbols", BUILD / "tests", cwd=step.folder)
    assert step.text("out").endswith(again.stdout)
    assert "command not found" in guest.step("causes/not-found", 1).err
