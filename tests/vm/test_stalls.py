"""Waits for a disk, a journal, a kworker, memory and a CPU quota."""

import pytest

from support import findings, folded, guest as guests, run
from support.resources import coverage, long_waits, table, thread_rows

REQUEST_NS = 15e6
ELSEWHERE = {"do_swap_page", "wait_transaction_locked", "do_get_write_access"}
QUOTA = "[throttled /shop]"

boot_early = guests.boot_for_resources


@pytest.mark.parametrize(
    "name, thread, labels",
    [
        ("direct", "direct", ["[file /slow/table]", "[disk nullb0]"]),
        ("direct-only", "direct", ["[file /slow/table]", "[disk nullb0]"]),
        ("mapped", "mapped", ["[file /slow/table]", "[disk nullb0]"]),
        ("journal", "committer", ["[file /slow/log]", "[journal nullb0]"]),
        ("dirty", "dirtier", ["[file /slow/bulk]", "[dirty pages]"]),
        ("high", "over-high", ["[memory.high /shop]"]),
        ("reclaim", "allocator", ["[reclaim]"]),
    ],
)
def test_nearly_every_wait_over_10_ms_has_its_labels(steady, name, thread, labels):
    step = steady.step(f"stalls/{name}")
    # On its way, such a program also waits for its swapped pages and for the journal.
    lines = long_waits(step.trace, thread).where(lambda frames: not ELSEWHERE & set(frames))
    assert [label for label in labels if coverage(lines, label) < 0.95] == []
    # How many of the waits pass 10 ms depends on how the disk's completions fall.
    waits = folded("wall", step.trace, "--resources").of(thread).under("[blocked]", *labels)
    assert lines.total() > 0 and waits.total() > 0.5 * step.measured(thread)


def test_a_wait_for_a_kworker_has_its_item(steady):
    lines = long_waits(steady.step("stalls/writeback").trace, "sync").under(
        "wb_wait_for_completion"
    )
    assert coverage(lines, "[work wb_workfn]") >= 0.95


def test_a_chain_goes_through_the_disk_and_writeback_to_the_dirtier(steady):
    trace = steady.step("stalls/writeback").trace
    lines = folded("chain", trace).of("direct")
    behind = lines.under("[disk nullb0]").calling("[work wb_workfn]", "--", "dirtier")
    assert behind.total() > 0.25 * lines.total()
    named = [f for f in findings(trace) if f["group"] == "direct"][0]
    assert named["cause"]["group"] == "dirtier" and named["cause"]["resource"] == "[disk nullb0]"
    assert (
        "table] in read_directly, behind the requests of dirtier on [disk nullb0]" in named["text"]
    )


def test_a_chain_goes_through_the_journal_to_whoever_asked_for_the_commit(steady):
    lines = folded("chain", steady.step("stalls/journal").trace).of("committer")
    served = lines.calling("[disk nullb0]", "--", "jbd2/nullb0-8")
    # A commit has no principal if the journal's thread was awake when it was asked for.
    assert served.ending("committer").total() > served.total() / 2
    assert served.total() == pytest.approx(20 * 2 * REQUEST_NS, rel=0.05)


def counted_throttling(step):
    return 1000 * (
        step.measured("throttled_usec", "after") - step.measured("throttled_usec", "before")
    )


@pytest.mark.parametrize("name", ["quota", "quota-only", "quota-flight", "crowded"])
def test_throttled_time_is_the_kernels_and_names_the_ancestor(steady, name):
    step = steady.step(f"stalls/{name}")
    rows = thread_rows(step.trace)
    assert sum(row["throttled_ns"] for row in rows.values()) == pytest.approx(
        counted_throttling(step), rel=0.1
    )
    limited = rows["limited"]
    assert limited["throttle"] == QUOTA and 1e9 < limited["throttled_ns"] <= limited["runnable_ns"]
    for view in "runq", "wall", "offcpu", "chain":
        lines = folded(view, step.trace).of("limited")
        assert lines.ending(QUOTA).total() == limited["throttled_ns"]
    first = findings(step.trace)[0]
    assert (first["group"], first["resource"], first["cause"]["group"]) == ("limited", QUOTA, None)
    assert table(step.trace)[QUOTA]["waiters"][0] == {
        "name": "limited",
        "ns": limited["throttled_ns"],
    }


def test_each_cgroup_has_its_own_quota_and_a_rival_has_none(steady):
    trace = steady.step("stalls/crowded").trace
    rows = thread_rows(trace, "--all")
    assert rows["neighbour"]["throttle"] == "[throttled /other]"
    assert rows["rival"]["throttled_ns"] == 0 < rows["rival"]["runnable_ns"]
    assert folded("runq", trace).of("limited").ending("rival").total() > 0


def test_the_filter_picks_a_cgroup_with_all_below_it(steady):
    trace = steady.step("stalls/crowded").trace
    assert set(thread_rows(trace, "--all", "--cgroup", "other")) == {"neighbour"}
    inside = thread_rows(trace, "--cgroup", "/sys/fs/cgroup/shop/")
    assert "limited" in inside and inside == thread_rows(trace, "--cgroup", "/shop/web")
    assert (
        "no thread is in the cgroup '/sho'"
        in run("wall", trace, "--cgroup", "sho", status=1).stderr
    )


@pytest.mark.parametrize("name", ["service", "service-only"])
def test_a_cgroup_as_the_target_takes_in_newcomers(steady, name):
    trace = steady.step(f"stalls/{name}").trace
    rows = thread_rows(trace)
    assert {"resident", "newcomer"} <= set(rows) and "outsider" not in rows
    assert ("outsider" in thread_rows(trace, "--all")) == (name == "service")
    assert folded("oncpu", trace).of("newcomer").under("main", "spin_as").total() > 0


def test_a_cgroup_that_is_missing_or_empty_is_refused(steady):
    assert "there is no cgroup /nowhere" in steady.step("stalls/missing", 1).err
    assert "/small has no processes" in steady.step("stalls/empty", 1).err


def test_a_recording_of_the_target_alone_has_no_events_that_need_kworkers(steady):
    def kinds(name):
        lines = run("dump", steady.step(f"stalls/{name}").trace).stdout.splitlines()
        return {line.split()[3] for line in lines if line[:1].isdigit()}

    needless = {"work_queued", "inode_dirtied", "inode_writeback"}
    assert needless <= kinds("writeback") and not needless & kinds("journal-only")
