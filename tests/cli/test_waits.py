"""What counts as a wait, and whose it is."""

import pytest

from support import folded, info, run, samples
from support.tracedat import HARDIRQ, IDLE, TASK, Trace

A, B, C = ("a", 11), ("b", 12), ("c", 13)


def test_a_wait_is_blocked_until_the_waking_and_runnable_after():
    t = Trace()
    t.switch(0, 0, A, "S", B, "read;schedule")
    t.waking(70, 0, B, A, "write;wake")
    t.switch(100, 0, B, "R", A, "schedule")
    assert folded("offcpu", t.save()) == {"a;read;schedule": 100}
    assert folded("offwake", t.save()) == {"a;read;schedule;--;wake;write;b": 100}
    assert folded("chain", t.save()) == {
        "a;read;schedule;--;wake;write;b;[running]": 70,
        "a;read;schedule;[runqueue]": 30,
    }


def test_waits_cut_by_the_traces_ends_count_for_the_part_inside():
    t = Trace()
    t.other(0, 0, B)
    t.waking(300, 0, B, A, "wake")
    t.switch(400, 0, B, "S", A, "nap")
    t.switch(450, 0, A, "D", IDLE, "disk")
    t.other(1000, 0)
    assert folded("offcpu", t.save()) == {"a;[before trace]": 400, "a;disk": 550, "b;nap": 600}
    assert folded("offcpu", t.save(), "--state", "D") == {"a;[before trace]": 400, "a;disk": 550}
    assert folded("offcpu", t.save(), "--complete") == {}


def test_the_last_switch_and_the_time_before_the_first_run_are_no_waits():
    t = Trace()
    t.fork(0, 0, A, B)
    t.switch(50, 1, IDLE, "R", B)
    t.switch(60, 1, B, "Z", IDLE, "do_exit")
    t.switch(100, 0, A, "S", IDLE, "nap")
    t.other(200, 0)
    assert folded("offcpu", t.save()) == {"a;nap": 100}


def test_idle_kernel_threads_are_left_out_unless_asked_for():
    t = Trace(cpus=3)
    t.switch(0, 0, ("pool", 21), "I", IDLE, "kthread;worker_thread")
    t.switch(0, 1, ("flush", 22), "D", IDLE, "kthread;io_schedule")
    t.switch(0, 2, A, "S", IDLE, "nap")
    t.other(10, 0)
    assert set(folded("offcpu", t.save())) == {"a;nap", "flush;kthread;io_schedule"}
    assert "idle kernel threads left out" in run("offcpu", t.save(), "--unit", "ns").stdout
    assert len(folded("offcpu", t.save(), "--state", "all")) == 3
    assert set(folded("offcpu", t.save(), "--state", "I,S")) == {
        "a;nap",
        "pool;kthread;worker_thread",
    }


def test_a_kernel_thread_that_first_wakes_at_the_very_end_is_left_out_too():
    t = Trace()
    t.switch(0, 0, IDLE, "R", A)
    t.waking(90, 0, A, ("kworker/0:0", 21))
    assert folded("offcpu", t.save()) == {}
    assert folded("offcpu", t.save(), "--state", "all") == {"kworker/0:0;[before trace]": 90}


def test_a_thread_is_named_as_at_its_switch_out_and_a_waker_as_at_the_waking():
    t = Trace()
    t.switch(0, 0, A, "S", B, "nap")
    t.record(10, 0, B[1], "task_rename", B[1], "middle")
    t.record(15, 0, B[1], "task_rename", A[1], "later")
    t.waking(20, 0, B, ("later", A[1]), "wake")
    t.record(25, 0, B[1], "task_rename", B[1], "last")
    t.switch(30, 0, ("last", B[1]), "Z", ("later", A[1]))
    assert folded("offwake", t.save()) == {"a;nap;--;wake;middle": 30}


def early_waking(second_waking, sleeps=True):
    t = Trace()
    t.switch(0, 0, IDLE, "R", A)
    t.switch(0, 1, IDLE, "R", B)
    t.waking(10, 1, B, A, "early")
    t.switch(20, 0, A, "S" if sleeps else "R+", IDLE, "nap")
    if second_waking:
        t.waking(50, 1, B, A, "real")
    t.switch(60, 0, IDLE, "R", A)
    t.switch(70, 0, A, "S", IDLE, "again")
    t.switch(80, 0, IDLE, "R", A)
    return t.save()


def test_a_waking_before_the_switch_out_counts_if_no_other_follows():
    assert folded("offwake", early_waking(False)) == {"a;nap;--;early;b": 40, "a;again": 10}
    assert folded("chain", early_waking(False)) == {
        "a;nap;[runqueue]": 40,
        "a;again;[no waker]": 10,
    }


def test_a_waking_before_the_switch_out_gives_way_to_a_later_one():
    assert folded("offwake", early_waking(True)) == {"a;nap;--;real;b": 40, "a;again": 10}


def test_a_waking_with_no_sleep_is_forgotten():
    assert folded("offwake", early_waking(False, sleeps=False)) == {"a;nap": 40, "a;again": 10}


def test_each_stack_joins_the_event_of_its_own_context():
    t = Trace()
    t.switch(0, 0, A, "S", C, "nap_a")
    t.switch(0, 1, B, "S", IDLE, "nap_b")
    t.waking(10, 0, C, A)
    t.waking(11, 0, C, B, context=HARDIRQ)
    t.stack(12, 0, C[1], "from_interrupt", HARDIRQ)
    t.stack(13, 0, C[1], "from_task", TASK)
    t.switch(20, 1, IDLE, "R", B)
    t.switch(20, 0, C, "Z", A)
    assert set(folded("offwake", t.save())) == {
        "a;nap_a;--;from_task;c",
        "b;nap_b;--;from_interrupt;[irq]",
    }


@pytest.mark.parametrize(
    "trait", ["other thread", "after a loss", "other event's", "after another"]
)
def test_a_stray_stack_joins_nothing(trait):
    t = Trace()
    t.switch(0, 0, A, "S", IDLE)
    if trait == "after a loss":
        t.other(5, 1)
        t.lose(0, 3)
    if trait == "after another":
        t.other(5, 0)
    top = "trace_event_raw_event_hrtimer_expire_entry" if trait == "other event's" else "top"
    t.stack(10, 0, B[1] if trait == "other thread" else A[1], f"stray;{top}")
    t.switch(20, 0, IDLE, "R", A)
    assert "stray" not in run("dump", t.save()).stdout


def test_time_around_a_loss_is_unknown_and_given_to_no_stack():
    t = Trace()
    t.switch(0, 0, A, "S", B, "nap")
    t.switch(0, 1, IDLE, "R", C)
    t.other(100, 0, B)
    t.switch(300, 1, C, "S", IDLE, "during")
    t.lose(0, 42)
    t.switch(900, 0, B, "S", A, "after")
    t.switch(950, 1, IDLE, "R", C)
    t.other(1000, 0, A)
    assert folded("offcpu", t.save()) == {"a;nap": 100, "b;after": 100}
    assert folded("offcpu", t.save(), "--complete") == {}
    assert folded("oncpu", t.save()) == {
        "a;[no samples]": 100,
        "b;[no samples]": 100,
        "c;[no samples]": 350,
    }
    warnings = run("offcpu", t.save(), "--unit", "ns").stderr
    assert (
        "42 events were lost" in warnings and "2.25 us of the threads' time is unknown" in warnings
    )


def test_a_loss_without_a_count_is_still_reported():
    t = Trace()
    t.switch(0, 0, A, "S", IDLE, "nap")
    t.lose(0, 0)
    t.switch(900, 0, IDLE, "R", A)
    assert "an unknown number of events were lost" in run("offcpu", t.save()).stderr


def test_a_missing_switch_invents_no_wait():
    t = Trace()
    t.switch(0, 0, A, "S", IDLE, "nap")
    t.switch(500, 0, A, "S", IDLE, "nap")
    t.switch(520, 0, IDLE, "R", A)
    assert folded("offcpu", t.save()) == {"a;nap": 20}
    assert "switches are missing" in run("offcpu", t.save()).stderr


def test_a_cpu_whose_clock_is_behind_causes_no_huge_wait():
    t = Trace()
    t.switch(0, 0, IDLE, "R", A)
    t.switch(98, 1, IDLE, "R", A)
    t.switch(100, 0, A, "R+", IDLE, "migrating")
    t.switch(5000, 1, A, "S", IDLE, "nap")
    t.switch(5010, 1, IDLE, "R", A)
    assert folded("offcpu", t.save()) == {"a;nap": 10}
    assert folded("oncpu", t.save()) == {"a;[no samples]": 5000}
    assert info(t.save())["inversions"] == 1


def test_a_clock_that_steps_back_is_clamped_and_counted():
    t = Trace()
    t.switch(100, 0, A, "S", IDLE, "nap")
    t.switch(90, 0, IDLE, "R", A)
    t.switch(200, 0, A, "S", IDLE, "again")
    t.switch(230, 0, IDLE, "R", A)
    assert folded("offcpu", t.save()) == {"a;again": 30}
    assert info(t.save())["inversions"] == 1


def test_each_cpu_has_an_idle_task_of_its_own():
    t = Trace()
    t.switch(0, 0, IDLE, "R", A)
    t.switch(5, 1, B, "S", IDLE, "nap")
    t.waking(10, 1, IDLE, B, "idle_work")
    t.switch(20, 1, IDLE, "R", B)
    t.switch(30, 0, A, "Z", IDLE)
    assert folded("offwake", t.save(), "--state", "all") == {"b;nap;--;idle_work;swapper/1": 15}
    assert not info(t.save())["warnings"]


@pytest.mark.parametrize("fork_recorded", [True, False])
def test_a_reused_tid_is_another_thread(fork_recorded):
    t, second = Trace(), ("second", A[1])
    t.switch(0, 0, A, "X", B)
    if fork_recorded:
        t.fork(900, 0, B, second)
    t.switch(1000, 1, IDLE, "R", second)
    t.switch(1010, 1, second, "S", IDLE, "nap")
    t.switch(1020, 1, IDLE, "R", second)
    assert folded("offcpu", t.save()) == {"second;nap": 10}
    assert info(t.save())["threads"] == 3


@pytest.mark.parametrize("sleeps_before_the_event", [False, True])
def test_exec_from_a_thread_that_is_not_the_leader_continues_that_thread(sleeps_before_the_event):
    t, leader, caller, program = Trace(), ("app", 20), ("app", 21), ("new", 20)
    t.switch(0, 0, IDLE, "R", leader)
    t.switch(0, 1, IDLE, "R", caller)
    t.record(10, 0, 20, "sched_process_exit", *leader)
    t.switch(20, 0, leader, "Z", IDLE)
    if sleeps_before_the_event:
        t.switch(30, 1, program, "D", IDLE, "load")
        t.switch(40, 1, IDLE, "R", program)
    t.record(50, 1, 20, "sched_process_exec", "/bin/new", 20, 21)
    t.switch(100, 1, program, "S", IDLE, "nap")
    t.switch(130, 1, IDLE, "R", program)
    waits = {"new;nap": 30, **({"new;load": 10} if sleeps_before_the_event else {})}
    assert folded("offcpu", t.save()) == waits
    assert folded("oncpu", t.save()).total() == 20 + 130 - sum(waits.values())
    assert (info(t.save())["threads"], info(t.save())["warnings"]) == (2, [])


def test_two_hundred_thousand_distinct_stacks_are_all_kept():
    t, count = Trace(cpus=1), 200_000
    for i in range(count):
        t.switch(10 * i, 0, A, "S", IDLE, f"f{i % 500};g{i // 500}")
        t.switch(10 * i + 3, 0, IDLE, "R", A)
    run("convert", "-o", "t.wft", t.save())
    lines = folded("offcpu", "t.wft")
    assert (len(lines), set(lines.values())) == (count, {3})


TICK = (
    "asm_sysvec_apic_timer_interrupt;hrtimer_interrupt;trace_event_raw_event_hrtimer_expire_entry"
)


def ticking():
    t = Trace()
    t.switch(0, 0, IDLE, "R", A)
    t.switch(0, 1, IDLE, "R", B)
    for time in 100, 200:
        t.tick(time, 0, A, TICK)
    t.tick(300, 0, A, f"syscall;copy;{TICK}")
    t.tick(350, 0, A, f"other_timer;{TICK}", function="hrtimer_wakeup")
    t.switch(50, 1, B, "S", IDLE, "nap")
    t.tick(400, 1, IDLE, f"do_idle;{TICK}")
    t.switch(1000, 0, A, "S", IDLE, "nap")
    return t.save()


def test_samples_are_ticks_without_the_interrupts_frames_and_without_idle():
    assert samples(ticking()) == {"a;[user]": 2, "a;syscall;copy": 1}


def test_samples_share_a_threads_exact_running_time():
    assert folded("oncpu", ticking()) == {
        "a;[user]": 667,
        "a;syscall;copy": 333,
        "b;[no samples]": 50,
    }
