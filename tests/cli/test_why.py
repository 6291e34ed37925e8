"""The diagnosis."""

import re

import pytest

from support import DATA, causes, findings, folded, run
from support.tracedat import HARDIRQ, IDLE, Trace

STUCK = "(no waker seen); it is stuck there"
DEMO = DATA / "demo.wft"
TIMER = "asm_sysvec_apic_timer_interrupt;hrtimer_wakeup"
FUTEX, NAP = (
    "__x64_sys_futex;futex_wait;schedule",
    "__x64_sys_clock_nanosleep;do_nanosleep;schedule",
)


def test_the_cause_is_read_off_the_chain_with_its_share():
    chain = folded("chain", DEMO).of("client").under("server", "worker", "do_nanosleep", "--")
    percent = 100 * chain.total() / folded("critical", DEMO).total()
    assert (
        f"client waited {percent:.0f}% of its time for server ← worker ← nanosleep"
        in run("why", DEMO).stdout
    )
    assert causes(DEMO)[1] == ["worker in nanosleep"]


@pytest.mark.parametrize(
    "frames, is_disk",
    [
        ("filemap_read;folio_wait_bit_common", True),
        ("__blkdev_direct_IO_simple;submit_bio_wait", True),
        ("ext4_bread;__wait_on_buffer;out_of_line_wait_on_bit", True),
        ("wait_on_page_bit_common.constprop.0", True),
        ("__iomap_dio_rw", False),
        ("nfs_wait_on_request;out_of_line_wait_on_bit", False),
        ("submit_bio_wait;md_handle_request", False),
        ("folio_wait_bit_common;rt_spin_lock", False),
    ],
)
def test_without_the_schedulers_frames_only_a_sure_wait_for_the_disk_is_called_one(frames, is_disk):
    t = Trace()
    t.switch(0, 0, ("reader", 10), "D", IDLE, f"ksys_read;{frames}")
    t.other(1000, 0)
    assert causes(t.save())[0] == [f"reader in read{' (disk I/O)' * is_disk} {STUCK}"]


def test_the_options_given_for_a_long_wait_isolate_it():
    longest = re.findall(r"([\d.]+) ms  (\w+) waited .*\n +(--tid.*)", run("why", DEMO).stdout)
    assert len(longest) == 3
    for length, thread, options in longest:
        ((line, time),) = folded("offcpu", DEMO, *options.split()).items()
        assert line.startswith(thread) and f"{time / 1e6:.1f}" == length


def test_parked_threads_and_sleeps_rank_apart_however_long_they_are():
    t, main, writer, journal = Trace(cpus=12), ("main", 10), ("writer", 11), ("jbd2/vda", 12)
    reader, pool = ("reader", 13), [("pool", 20 + i) for i in range(8)]
    t.switch(0, 0, main, "S", IDLE, NAP)
    t.switch(0, 2, IDLE, "R", journal)
    for cpu, thread in enumerate(pool, 4):
        t.switch(0, cpu, thread, "S", IDLE, FUTEX)
    t.switch(0, 1, writer, "D", IDLE, "__x64_sys_fsync;jbd2_log_wait_commit;schedule")
    t.switch(0, 3, reader, "S", IDLE, FUTEX)
    t.switch(1, 2, journal, "D", IDLE, "kthread;kjournald2;io_schedule")
    t.waking(300, 2, IDLE, journal, "asm_common_interrupt;done", HARDIRQ)
    t.switch(300, 2, IDLE, "R", journal)
    t.waking(301, 2, journal, writer, "kthread;wake")
    t.switch(302, 1, IDLE, "R", writer)
    t.waking(303, 1, writer, reader, "futex_wake")
    t.switch(303, 3, IDLE, "R", reader)
    t.waking(9000, 0, IDLE, main, TIMER, HARDIRQ)
    t.switch(9000, 0, IDLE, "R", main)
    for thread in pool[:4]:
        t.waking(9001, 0, main, thread, "futex_wake")
    held_up, idle = causes(t.save())
    assert [cause for cause in held_up if "fsync" in cause] == ["reader for writer ← fsync"]
    assert idle[:3] == [
        "pool in futex (no waker seen)",
        "pool for main ← nanosleep",
        "main in nanosleep",
    ]


def test_a_worker_that_waits_for_an_occasional_job_holds_nothing_up():
    t, boss, worker = Trace(), ("boss", 10), ("worker", 11)
    for at in range(0, 1000, 100):
        t.switch(at, 0, boss, "S", IDLE, NAP)
        t.switch(at, 1, worker, "S", IDLE, FUTEX)
        t.waking(at + 90, 0, IDLE, boss, TIMER, HARDIRQ)
        t.switch(at + 90, 0, IDLE, "R", boss)
        t.waking(at + 91, 0, boss, worker, "futex_wake")
        t.switch(at + 91, 1, IDLE, "R", worker)
    held_up, idle = causes(t.save())
    assert "worker for boss ← nanosleep" in idle and not [
        cause for cause in held_up if "nanosleep" in cause
    ]


def test_a_hung_thread_is_a_hold_up():
    t = Trace()
    t.switch(0, 0, ("stuck", 10), "D", IDLE, "__x64_sys_openat;nfs_wait;schedule")
    t.other(1000, 0)
    assert causes(t.save()) == ([f"stuck in openat {STUCK}"], [])


def test_filters_apply_and_a_loss_is_in_the_text():
    assert all(cause.startswith("server ") for cause in causes(DEMO, "--comm", "server")[0])
    focused = causes(DEMO, "--focus", "do_nanosleep")[0]
    assert "nanosleep" in focused[0] and not any("which was running" in cause for cause in focused)
    assert "Warning: 16,679 events were lost" in run("why", DATA / "lossy-6.1.dat").stdout


def test_json_has_each_step_and_figure_of_a_finding():
    t, at = Trace(), 0
    client, server, worker = ("c++[1]", 11), ("server", 12), ("worker", 13)
    for nap in 100, 300, 200:
        t.switch(at, 0, client, "S", server, "__x64_sys_read;schedule")
        t.switch(at, 0, server, "S", worker, "__x64_sys_poll;schedule")
        t.switch(at, 0, worker, "D", IDLE, "__x64_sys_fsync;io_schedule;schedule")
        at += nap
        t.waking(at, 1, IDLE, worker, "asm_common_interrupt;done", HARDIRQ)
        t.switch(at, 0, IDLE, "R", worker)
        t.waking(at + 1, 0, worker, server, "wake")
        t.switch(at + 1, 0, worker, "R", server)
        t.waking(at + 2, 0, server, client, "wake")
        t.switch(at + 2, 0, server, "R", client)
        at += 400 - nap
    t.switch(at, 0, client, "X", IDLE)
    first = findings(t.save(), "--tid", "11")[0]
    assert first == {
        "class": "held",
        "group": "c++[1]",
        "threads": 1,
        "ns": 600,
        "share": 0.5,
        "waits": 3,
        "median_ns": 200,
        "p99_ns": 300,
        "max_ns": 300,
        "site": "read",
        "resource": None,
        "via": ["server"],
        "cause": {"group": "worker", "site": "fsync", "resource": None, "machine": None},
        "inferred": False,
        "estimated": False,
        "text": "c++[1] waited 50% of its time for server ← worker ← fsync (disk I/O); "
        "3 waits, median 200 ns, longest 300 ns",
        "options": ["--comm", r"^c\+\+\[1]$"],
    }
    assert findings(t.save(), *first["options"])[0] == first


@pytest.mark.parametrize(
    "name, thread", [("demo.wft", "client"), ("cpu-neighbour.wft", "sh"), ("x86-6.12.dat", "tar")]
)
def test_the_text_and_the_json_hold_the_same_findings(name, thread):
    found = findings(DATA / name, "--all")
    printed = re.findall(
        r"s  (.* waited \S+ of its time .*)", run("why", DATA / name, "--all").stdout
    )
    assert len(printed) > 2 and printed == [f["text"] for f in found if f["text"] in printed]
    assert found == sorted(found, key=lambda finding: (finding["class"], -finding["ns"]))
    own = folded("wall", DATA / name, "--all", "--state", "all").of(thread)
    told = findings(DATA / name, "--all", "--comm", f"^{thread}$")
    lost = own.where(lambda frames: frames[1] in ("[blocked]", "[runnable]") or "[steal]" in frames)
    assert sum(finding["ns"] for finding in told) == lost.total()


def test_steal_is_an_estimate_without_waits():
    steal = findings(DATA / "cpu-neighbour.wft")[0]
    assert (steal["group"], steal["resource"], steal["estimated"]) == ("burner", "[steal]", True)
    assert steal["waits"] == 0 and steal["median_ns"] is None


def test_a_parent_that_asks_its_child_is_a_client_though_both_wait_in_one_function():
    first = causes(DATA / "relay.wft")[0][0]
    assert first.startswith("client for server ← worker ← nanosleep")
