"""Interrupts as wakers, and the irq and xen views."""

import pytest

from support import folded, info, run, samples
from support.tracedat import HARDIRQ, IDLE, SOFTIRQ, TASK, Trace

SLEEPER, GZIP = ("sleeper", 11), ("gzip", 12)
BYSTANDER = "do_syscall_64;deflate"
TIMER, NET_RX = 1, 3


def hop(stack, context=HARDIRQ, before=lambda t: None):
    """The frames after '--' for a waking with this stack while gzip runs."""
    t = Trace()
    t.switch(0, 0, SLEEPER, "S", GZIP, "nap")
    before(t)
    t.waking(50, 0, GZIP, SLEEPER, stack, context)
    t.switch(60, 0, GZIP, "Z", SLEEPER)
    (line,) = folded("offwake", t.save())
    return line.removeprefix("sleeper;nap;--;")


def test_the_waker_is_the_interrupt_and_not_the_task_it_landed_on():
    stack = f"{BYSTANDER};asm_sysvec_apic_timer_interrupt;hrtimer_wakeup;try_to_wake_up"
    expected = "try_to_wake_up;hrtimer_wakeup;asm_sysvec_apic_timer_interrupt;[irq apic_timer]"
    assert hop(stack) == expected
    assert f"sleeper;nap;--;{expected}" in folded("chain", "trace.dat")


# Outermost first, as each generation of kernels enters.
ENTRIES = {
    "pv 4.4": (
        "xen_hypervisor_callback;xen_do_hypervisor_callback;xen_evtchn_do_upcall",
        "xen_upcall",
    ),
    "pv 32-bit": ("xen_do_upcall;xen_evtchn_do_upcall;__xen_evtchn_do_upcall", "xen_upcall"),
    "pv 5.10": (
        "asm_exc_xen_hypervisor_callback;exc_xen_hypervisor_callback;xen_pv_evtchn_do_upcall;"
        "__xen_pv_evtchn_do_upcall;xen_hvm_evtchn_do_upcall",
        "xen_upcall",
    ),
    "pv 6.1": (
        "exc_xen_hypervisor_callback;xen_pv_evtchn_do_upcall;xen_evtchn_do_upcall",
        "xen_upcall",
    ),
    "hvm 4.4": ("xen_hvm_callback_vector;xen_evtchn_do_upcall", "xen_upcall"),
    "hvm 5.10": (
        "asm_sysvec_xen_hvm_callback;sysvec_xen_hvm_callback;__sysvec_xen_hvm_callback;"
        "xen_hvm_evtchn_do_upcall",
        "xen_upcall",
    ),
    "hvm without vector": ("asm_common_interrupt;common_interrupt;do_hvm_evtchn_intr", None),
    "xen arm64": ("el1h_64_irq;gic_handle_irq;xen_arm_callback;xen_evtchn_do_upcall", None),
    "xen arm": ("__irq_svc;gic_handle_irq;xen_arm_callback;xen_hvm_evtchn_do_upcall", None),
    "kvm 4.4": ("apic_timer_interrupt;smp_apic_timer_interrupt", "apic_timer"),
    "kvm 5.10": ("asm_sysvec_kvm_asyncpf_interrupt;sysvec_kvm_asyncpf_interrupt", "kvm_asyncpf"),
    "hyper-v 4.19": ("hv_stimer0_callback_vector;hv_stimer0_vector_handler", "hyperv_stimer0"),
    "hyper-v 5.10": ("asm_sysvec_hyperv_callback;sysvec_hyperv_callback", "hyperv_callback"),
    "fred in a program": (
        "asm_fred_exit_user;fred_entry_from_user;fred_extint;fred_sysvec_apic_timer_interrupt",
        "apic_timer",
    ),
    "fred in the kernel": ("asm_fred_entrypoint_kernel;fred_extint;common_interrupt", None),
    "fred hvm": ("asm_fred_entrypoint_user;fred_sysvec_xen_hvm_callback", "xen_upcall"),
    "x86 4.4": ("ret_from_intr;do_IRQ", None),
    "arm64 4.4": ("el1_irq;gic_handle_irq", None),
}


@pytest.mark.parametrize("kind", ENTRIES)
def test_every_entry_path_is_kept_whole_and_cut_after_its_stub(kind):
    path, name = ENTRIES[kind]
    own = ";".join(reversed(path.split(";")))
    assert hop(f"{BYSTANDER};{path};wake") == f"wake;{own};" + (
        f"[irq {name}]" if name else "[irq]"
    )
    assert (info("trace.dat")["hypervisor"] == "xen") == ("xen" in path or "hvm" in path)

    t = Trace()
    t.switch(0, 0, IDLE, "R", GZIP)
    t.tick(10, 0, GZIP, f"{BYSTANDER};{path};hrtimer_interrupt")
    assert samples(t.save()) == {f"gzip;{BYSTANDER}": 1}


DEVICE = "asm_common_interrupt;common_interrupt"
CUT_DEVICE = "common_interrupt;asm_common_interrupt"


def test_the_open_handler_names_the_waker():
    assert hop(f"{DEVICE};wake", before=lambda t: t.irq(40, 0, GZIP, 9, "nvme0q1")).endswith(
        "[irq nvme0q1]"
    )


def ended_handler(t):
    t.irq(30, 0, GZIP, 9, "eth0")
    t.irq(40, 0, GZIP, 9)


def test_a_waking_under_irq_exit_without_flags_belongs_to_the_handler_that_just_ended():
    stack = f"{BYSTANDER};{DEVICE};__irq_exit_rcu;wake"
    assert hop(stack, TASK, ended_handler) == f"wake;__irq_exit_rcu;{CUT_DEVICE};[irq eth0]"


def test_a_handler_of_an_earlier_interrupt_does_not_name_a_later_one():
    stack = "asm_sysvec_apic_timer_interrupt;irq_exit;wake"
    assert hop(stack, TASK, ended_handler).endswith("[irq apic_timer]")


def test_a_task_that_wakes_on_its_way_out_of_an_interrupt_is_the_waker():
    stack = f"{DEVICE};irqentry_exit_to_user_mode;do_exit;wake"
    assert hop(stack, TASK) == f"wake;do_exit;irqentry_exit_to_user_mode;{CUT_DEVICE};gzip"


def in_softirq(vector):
    return lambda t: t.softirq(40, 0, GZIP, vector, "entry")


def test_a_softirq_in_ksoftirqd_is_cut_after_its_loop():
    stack = "kthread;run_ksoftirqd;handle_softirqs.constprop.0;wake"
    assert (
        hop(stack, SOFTIRQ, in_softirq(TIMER)) == "wake;handle_softirqs.constprop.0;[softirq TIMER]"
    )
    assert hop(stack, SOFTIRQ).endswith(";[softirq]")


def test_loopback_traffic_belongs_to_the_sender():
    stack = "sendmsg;__local_bh_enable_ip;do_softirq;__do_softirq;process_backlog;wake"
    assert hop(stack, SOFTIRQ, in_softirq(NET_RX)) == ";".join(stack.split(";")[::-1]) + ";gzip"


def test_other_softirq_work_that_a_task_happens_to_run_is_not_the_tasks():
    stack = "sendmsg;__local_bh_enable_ip;__do_softirq;napi_poll;wake"
    assert hop(stack, SOFTIRQ, in_softirq(NET_RX)) == "wake;napi_poll;__do_softirq;[softirq NET_RX]"


def test_a_backlog_run_after_an_interrupt_is_not_loopback():
    stack = f"__local_bh_enable_ip;{DEVICE};irq_exit;__do_softirq;process_backlog;wake"
    assert hop(stack, SOFTIRQ, in_softirq(NET_RX)).endswith("asm_common_interrupt;[softirq NET_RX]")


def test_the_softirq_flag_of_linux_4_4_with_softirqs_merely_disabled():
    stack = "release_sock;wake;trace_event_raw_event_sched_wakeup_template"
    assert hop(stack, SOFTIRQ) == "wake;release_sock;gzip"


def test_a_switch_out_stack_is_never_cut():
    t = Trace()
    t.switch(0, 0, GZIP, "R+", IDLE, f"{BYSTANDER};{DEVICE};preempt_schedule_irq")
    t.switch(10, 0, IDLE, "R", GZIP)
    assert folded("offcpu", t.save()) == {f"gzip;{BYSTANDER};{DEVICE};preempt_schedule_irq": 10}


def test_irq_time_leaves_out_nested_handlers_and_the_interrupted_code():
    t = Trace()
    t.softirq(0, 0, GZIP, NET_RX, "entry")
    t.irq(10, 0, GZIP, 9, "eth0", f"{BYSTANDER};{DEVICE};trace_event_raw_event_irq_handler_entry")
    t.irq(15, 0, GZIP, 20, "inner")
    t.irq(18, 0, GZIP, 20)
    t.irq(30, 0, GZIP, 9)
    t.softirq(100, 0, GZIP, NET_RX, "exit")
    assert folded("irq", t.save()) == {
        "[softirq];NET_RX": 80,
        f"[hardirq];eth0;{DEVICE}": 17,
        "[hardirq];inner": 3,
    }


def test_a_preempted_softirq_does_not_count_its_wait():
    t = Trace()
    t.softirq(0, 0, GZIP, TIMER, "entry")
    t.switch(10, 0, GZIP, "R+", SLEEPER)
    t.switch(500, 0, SLEEPER, "S", GZIP)
    t.softirq(505, 0, GZIP, TIMER, "exit")
    assert folded("irq", t.save()) == {"[softirq];TIMER": 15}


def test_a_handler_across_a_loss_or_without_its_exit_has_no_time():
    t = Trace()
    t.irq(0, 0, GZIP, 9, "eth0")
    t.lose(0, 5)
    t.irq(900, 0, GZIP, 9)
    t.irq(1000, 0, GZIP, 9, "eth0")
    t.irq(2000, 0, GZIP, 9, "eth0")
    t.irq(2007, 0, GZIP, 9)
    assert folded("irq", t.save()) == {"[hardirq];eth0": 7}


def test_the_xen_view_counts_upcalls_and_not_the_interrupt_that_carries_them():
    t, outer = Trace(), "el1h_64_irq;gic_handle_irq"
    t.irq(0, 0, GZIP, 31, "events", outer)
    t.irq(5, 0, GZIP, 40, "blkif", f"{outer};xen_arm_callback")
    t.irq(25, 0, GZIP, 40)
    t.irq(30, 0, GZIP, 31)
    assert folded("xen", t.save()) == {f"event;blkif;{outer};xen_arm_callback": 20}


def test_the_xen_view_says_when_there_is_no_xen():
    t = Trace()
    ended_handler(t)
    assert "no Xen upcalls" in run("xen", t.save(), status=1).stderr


def test_timer_interrupts_are_samples_only_where_there_is_no_tick():
    t = Trace()
    t.switch(0, 0, IDLE, "R", GZIP)
    t.irq(10, 0, GZIP, 0, "timer0", "by_line;exc_xen_hypervisor_callback;handler")
    t.irq(20, 0, GZIP, 5, "blkif", "no_timer;exc_xen_hypervisor_callback;handler")
    assert samples(t.save()) == {"gzip;by_line": 1}
    t.tick(30, 0, GZIP, "by_tick;exc_xen_hypervisor_callback;handler")
    assert samples(t.save()) == {"gzip;by_tick": 1}
