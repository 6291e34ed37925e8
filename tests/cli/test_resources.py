"""The rules that give a wait its labels, on small traces in ftrace's text and from guests."""

import pathlib

import pytest

from support import DATA, findings, folded, run
from support.resources import table, thread_rows

IDLE, APP, HOG = ("<idle>", 0), ("app", 10), ("hog", 20)
WORKER, SOFTIRQS = ("kworker/0:1", 30), ("ksoftirqd/1", 40)
SEGMENT = "family=AF_INET src={} dest={} mark=0x0 data_len=1 snd_nxt=0x1"
DONE = "blk_update_request", "blk_mq_end_request"
SEGMENT_FRAMES = "sock_def_readable", "tcp_rcv_established", "tcp_v4_do_rcv"
BACKLOG = *SEGMENT_FRAMES, "process_backlog", "handle_softirqs", "run_ksoftirqd", "kthread"


class Text:
    """Times are in milliseconds, and stacks innermost first."""

    def __init__(self, *running):
        self.lines = []
        for cpu, thread in enumerate(running):
            self.switch(0, cpu, IDLE, "R", thread)

    def add(self, ms, cpu, thread, event, context=".", stack=()):
        head = f"{thread[0]}-{thread[1]} [{cpu:03}] d.{context}. {1 + ms / 1000:.6f}:"
        self.lines.append(f"{head} {event}")
        if stack:
            self.lines += [f"{head} <stack trace>", *(f" => {frame}" for frame in stack)]

    def switch(self, ms, cpu, old, state, new, *stack):
        event = f"sched_switch: prev_comm={old[0]} prev_pid={old[1]} prev_prio=120 "
        event += f"prev_state={state} ==> next_comm={new[0]} next_pid={new[1]} next_prio=120"
        self.add(ms, cpu, old, event, stack=stack)

    def wake(self, ms, cpu, waker, woken, *stack, context="."):
        event = f"sched_waking: comm={woken[0]} pid={woken[1]} prio=120 target_cpu=000"
        self.add(ms, cpu, waker, event, context, stack)

    def request(self, ms, cpu, thread, sector, size=8, device="8,16"):
        self.add(ms, cpu, thread, f"block_getrq: {device} R {sector} + {size} [{thread[0]}]")
        self.add(ms, cpu, thread, f"block_rq_issue: {device} R 4096 () {sector} + {size} [x]")

    def complete(self, ms, sector, size=8, device="8,16"):
        self.add(ms, 0, IDLE, f"block_rq_complete: {device} R () {sector} + {size} [0]", "h")

    def save(self):
        path = pathlib.Path("trace.txt")
        path.write_text("# tracer: nop\n" + "".join(f"{line}\n" for line in self.lines))
        return path


def ms(view, trace, *options):
    lines = folded(
        view, trace, "--comm", "^app$", "--hide", "^[a-z].*_|kthread", *options, unit="us"
    )
    return {line: us / 1000 for line, us in lines.items()}


def test_a_disks_time_goes_to_the_requests_in_flight():
    t = Text(APP, HOG)
    t.request(0, 1, HOG, 1000)
    t.request(0, 1, HOG, 2000)
    t.request(0, 1, HOG, 3000)
    t.request(0, 1, HOG, 0, device="8,32")
    t.request(0, 0, APP, 64)
    t.switch(0, 0, APP, "D", IDLE, "io_schedule")
    for sector in 1000, 2000, 3000:
        t.complete(40, sector)
    t.complete(50, 64)
    t.wake(50, 0, IDLE, APP, *DONE, context="h")
    t.switch(50, 0, IDLE, "R", APP)
    trace = t.save()
    assert ms("chain", trace) == {
        "app;--;[irq];[disk sdb];--;hog": 30,
        "app;--;[irq];[disk sdb];--;app": 20,
    }
    assert ms("offcpu", trace, "--resources") == {"app;[disk sdb]": 50}
    first = findings(trace)[0]
    assert first["ns"] == 30e6 and first["estimated"] and first["cause"]["group"] == "hog"


@pytest.mark.parametrize(
    "cost, share",
    [(lambda size: 20, 0.5), (lambda size: size / 12, 0.97)],
    ids=["operations", "bytes"],
)
def test_a_large_request_costs_more_only_where_the_disk_is_short_of_bytes(cost, share):
    t, now = Text(APP, HOG), 0
    for _ in range(60):
        t.request(now, 1, HOG, 1000, 256)
        t.request(now, 0, APP, 64)
        t.switch(now, 0, APP, "D", IDLE, "io_schedule")
        t.complete(now := now + cost(256), 1000, 256)
        t.request(now, 1, HOG, 1000, 256)
        t.complete(now := now + cost(8), 64)
        t.wake(now, 0, IDLE, APP, *DONE, context="h")
        t.switch(now, 0, IDLE, "R", APP)
    lines = folded("chain", t.save(), "--from", "300ms").of("app")
    assert lines.ending("hog").total() / lines.total() == pytest.approx(share, abs=0.02)


def test_a_waking_that_is_no_part_of_a_completion_has_no_disk():
    t = Text(APP)
    t.switch(0, 0, APP, "D", IDLE, "io_schedule")
    t.complete(10, 64)
    t.wake(10, 0, IDLE, APP, "nfs_readpage_done", context="h")
    t.switch(10, 0, IDLE, "R", APP)
    assert table(t.save()) == {}


def test_until_an_item_was_queued_a_wait_for_a_kworker_was_for_its_queuer():
    t = Text(APP, HOG)
    t.switch(0, 0, APP, "D", WORKER, "wait_for_completion")
    t.add(0, 0, WORKER, "workqueue_execute_start: work struct 00aa: function other_work")
    t.add(30, 1, HOG, "workqueue_queue_work: work struct=00bb function=slow_work workqueue=events")
    t.add(40, 0, WORKER, "workqueue_execute_start: work struct 00bb: function slow_work")
    t.add(49, 0, WORKER, "workqueue_execute_start: work struct 00cc: function wq_barrier_func")
    t.wake(50, 0, WORKER, APP, "complete_all")
    t.switch(50, 0, WORKER, "I", APP)
    trace = t.save()
    assert ms("chain", trace) == {
        "app;--;kworker/0:1;[work slow_work];--;hog;[running]": 30,
        "app;--;kworker/0:1;[running]": 10,
        "app;--;kworker/0:1;[running];[work slow_work];--;hog": 10,
    }
    row = table(trace)["[work slow_work]"]
    assert (row["ns"], row["waits"], row["max_ns"]) == (50e6, 1, 50e6)


def test_a_packet_that_ksoftirqd_delivers_keeps_its_sender():
    t = Text(APP, HOG)
    t.switch(0, 0, APP, "S", IDLE, "ep_poll")
    t.add(20, 1, HOG, "netif_rx: dev=lo skbaddr=00dd len=53")
    t.switch(21, 1, HOG, "S", SOFTIRQS, "ep_poll")
    t.add(25, 1, SOFTIRQS, "netif_receive_skb: dev=lo skbaddr=00dd len=53", "s")
    t.add(25, 1, SOFTIRQS, "tcp_probe: " + SEGMENT.format("127.0.0.1:40000", "127.0.0.1:80"), "s")
    t.wake(25, 1, SOFTIRQS, APP, *BACKLOG, context="s")
    t.switch(25, 0, IDLE, "R", APP)
    trace = t.save()
    assert ms("offwake", trace, "--resources") == {"app;[tcp 127.0.0.1:80];--;hog": 25}
    assert ms("chain", trace) == {"app;--;hog;[running]": 20, "app;--;hog;[packet queued]": 5}


@pytest.mark.parametrize(
    "listening, local, peer, frames, label",
    [
        (0, "10.0.0.1:40000", "10.0.0.5:5432", SEGMENT_FRAMES, "[tcp 10.0.0.5:5432]"),
        (0, "10.0.0.1:80", "10.0.0.5:40000", SEGMENT_FRAMES, "[tcp 10.0.0.1:80]"),
        (50051, "10.0.0.1:50051", "10.0.0.5:40000", SEGMENT_FRAMES, "[tcp 10.0.0.1:50051]"),
        (0, "[::ffff:10.0.0.1]:80", "[::ffff:10.0.0.5]:40000", (), "[tcp 10.0.0.1:80]"),
        (0, "[fe80::1]:40000", "[fe80::2]:443", SEGMENT_FRAMES, "[tcp [fe80::2]:443]"),
        (0, "10.0.0.1:80", "10.0.0.5:40000", ("sock_def_readable", "udp_rcv"), None),
        (0, "10.0.0.1:80", "10.0.0.5:40000", ("tcp_child_process", "tcp_v4_do_rcv"), None),
    ],
)
def test_a_connection_goes_by_its_servers_end(listening, local, peer, frames, label):
    t = Text(APP)
    change = "oldstate=TCP_CLOSE newstate=TCP_LISTEN"
    t.add(0, 0, APP, f"inet_sock_set_state: family=AF_INET sport={listening} dport=0 {change}")
    t.switch(0, 0, APP, "S", IDLE, "ep_poll")
    t.add(5, 0, IDLE, "tcp_probe: " + SEGMENT.format(local, peer), "s")
    t.wake(5, 0, IDLE, APP, *frames, context="s")
    t.switch(5, 0, IDLE, "R", APP)
    assert list(table(t.save())) == [label] * bool(label)


@pytest.mark.parametrize(
    "event, labels",
    [
        (
            "balance_dirty_pages: bdi 8:0: limit=1 dirtied_pause=9 paused=0 pause=40",
            ["[dirty pages]"],
        ),
        ("balance_dirty_pages: bdi 8:0: limit=1 dirtied_pause=9 paused=0 pause=-4", []),
        ("mm_vmscan_direct_reclaim_begin: order=0 gfp_flags=GFP_USER", ["[reclaim]"]),
    ],
)
def test_a_stall_without_a_stack_is_known_by_its_event(event, labels):
    t = Text(APP)
    t.add(0, 0, APP, event)
    t.switch(0, 0, APP, "D", IDLE)
    t.switch(40, 0, IDLE, "R", APP)
    t.add(40, 0, APP, "mm_vmscan_direct_reclaim_end: nr_reclaimed=32")
    t.switch(40, 0, APP, "D", IDLE)
    t.switch(50, 0, IDLE, "R", APP)
    assert {label: row["ns"] for label, row in table(t.save()).items()} == dict.fromkeys(
        labels, 40e6
    )


@pytest.mark.parametrize("holder, throttled", [(IDLE, 80), (HOG, 0)])
def test_without_counters_only_an_idle_cpu_shows_throttling(holder, throttled):
    t = Text(APP)
    t.switch(20, 0, APP, "R", holder)
    t.add(
        100,
        0,
        holder,
        "hrtimer_expire_entry: hrtimer=00ee function=sched_cfs_period_timer now=1",
        "h",
    )
    t.switch(100.25, 0, holder, "R", APP)
    trace = t.save()
    assert thread_rows(trace)["app"]["throttled_ns"] == throttled * 1e6
    assert ms("runq", trace).get("app;[no stack];--;[throttled]", 0) == throttled


def test_a_child_is_in_its_parents_cgroup():
    t = Text(APP)
    t.add(
        10,
        0,
        APP,
        "cgroup_attach_task: dst_root=0 dst_id=5 dst_level=2 dst_path=/a b/c pid=10 comm=app",
    )
    t.add(20, 0, APP, "task_newtask: pid=20 comm=app clone_flags=0 oom_score_adj=0")
    t.switch(30, 0, APP, "S", HOG)
    t.switch(35, 0, HOG, "S", IDLE)
    rows = thread_rows(t.save(), "--cgroup", "a b")
    assert {name: row["running_ns"] for name, row in rows.items()} == {"app": 20e6, "hog": 5e6}


def test_a_trace_without_cgroups_says_so():
    t = Text(APP)
    t.switch(30, 0, APP, "S", IDLE)
    assert "does not say which cgroups" in run("wall", t.save(), "--cgroup", "a", status=1).stderr


def test_hogs_on_another_partition_get_their_share_of_a_writers_wait():
    lines = folded("chain", DATA / "disk-neighbour.wft").of("writer")
    share = lines.calling("[disk vda]", "--", "hog").total() / lines.total()
    assert share == pytest.approx(1 - 1.6 / 166.5, abs=0.1)


def test_throttled_time_on_two_cpus_is_what_the_kernel_counted():
    rows = thread_rows(DATA / "quota.wft")
    assert sum(row["throttled_ns"] for row in rows.values()) == pytest.approx(7.903e9, rel=0.1)
    assert rows["left"]["throttle"] == rows["right"]["throttle"] == "[throttled /shop]"


def test_a_packet_that_is_steered_to_another_cpu_keeps_its_sender():
    waits = folded("offwake", DATA / "steered.wft", "--complete").of("client").under("tcp_recvmsg")
    assert waits.total() > 0.5e9 and waits.ending("server") == waits
