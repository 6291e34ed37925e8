"""The same facts as other kernels, architectures and tools write them."""

import gzip
import pathlib
import re
import struct

import pytest

from support import DATA, folded, info, need, output, run, samples, wft
from support.tracedat import HARDIRQ, IDLE, Trace

A, B = ("a", 11), ("b", 12)


def save(text):
    pathlib.Path("trace.txt").write_text(text)
    return "trace.txt"


def perf_samples(header, frame="\t{:>16x} {}+0x1c (/bin/app)\n"):
    def sample(number, *functions):
        frames = (frame.format(0x401000 + len(name), name) for name in functions)
        return header.format(time=f"7.{number:06}") + "\n" + "".join(frames) + "\n"

    return "".join(sample(i, "inner", "outer", "main") for i in range(3)) + sample(3, "main")


@pytest.mark.parametrize(
    "header",
    [
        "{name}  4100 [001] U       {time}:    1000000 cpu-clock: ",
        "{name}  4100/4101  K       {time}:    1000000 cpu-clock: ",
        "{name}  4100 [001] 2026-01-02 03:04:05.600000 {time}: cycles:P: ",
        "{name}  4100    1000000 cpu-clock: ",
        "{name}  4100 [001]    1000000 cpu-clock: ",
        "{name}  4100 cpu-clock: ",
        "{name}\t4100 [002] {time}:\t\t250000 cpu-clock:",
    ],
)
@pytest.mark.parametrize("name", ["app", "worker 3", "Plan M"])
def test_perfs_optional_columns_stay_out_of_the_name(header, name):
    lines = samples(save(perf_samples(header.replace("{name}", name))))
    name = name.replace(" 3", "_3")
    assert lines == {f"{name};main;outer;inner": 3, f"{name};main": 1}


@pytest.mark.parametrize(
    "header", ["app   {time}:    1000000 cpu-clock: ", "app    1000000 cycles: "]
)
def test_perfs_samples_without_ids(header):
    assert samples(save(perf_samples(header))) == {"app;main;outer;inner": 3, "app;main": 1}


@pytest.mark.parametrize("header", ["app  4100 ", "app  4100/4101 [001] ", "app  4100    1000000 "])
def test_perfs_samples_with_neither_a_time_nor_an_event(header):
    text = save(perf_samples(header) + "the end of 12\n")
    assert samples(text) == {"app;main;outer;inner": 3, "app;main": 1}
    assert info(text)["warnings"] == ["1 line was not understood and is left out: line 19"]


@pytest.mark.parametrize(
    "frame",
    [
        "{:>16x}\t{} (/bin/app)\n",
        "{:x} {} (/bin/app)\n",
        "\t{:>16x} {}+0x1c (/bin/app)\n  app.c:51\n",
        "\t{:>16x} {}+0x1c (/bin/app)\n  app[4010ab]\n",
        "\t{:>16x} {}+0x1c (/bin/app)\n  ??:0\n",
    ],
)
def test_perfs_frames_in_other_layouts(frame):
    text = save(perf_samples("app 9 {time}: 1 cycles:", frame))
    assert samples(text) == {"app;main;outer;inner": 3, "app;main": 1}
    assert info(text)["warnings"] == []


def sampled(*rows):
    return save(
        "".join(
            f"app 9 [000] 7.{at:06}: {period} {event}:\n\t401000 {function} (/bin/app)\n\n"
            for at, (period, event, function) in enumerate(rows)
        )
    )


def test_samples_are_weighed_by_periods_that_differ_unless_they_are_to_be_counted():
    text = sampled((1, "cycles:P", "warm"), (9, "cycles:P", "warm"), (990, "cycles:P", "work"))
    run("convert", "-o", "t.wft", text)
    for trace in text, "t.wft":
        assert samples(trace) == {"app;warm": 10, "app;work": 990}
        assert "1,000 cycles" in run("oncpu", trace).stdout
        assert folded("oncpu", trace, unit="samples") == {"app;warm": 2, "app;work": 1}
    even = sampled((500, "cycles", "warm"), (500, "cycles", "work"))
    assert samples(even) == {"app;warm": 1, "app;work": 1}
    assert "--unit samples" in run("oncpu", "t.wft", even, status=1).stderr


def test_both_kinds_of_core_count_and_waiting_does_not():
    events = "offcpu-time", "cpu_atom/cycles/P", "cpu_core/cycles/P", "cpu_core/instructions/"
    text = sampled(*((5, event, f"f{i}") for i, event in enumerate(events)))
    assert samples(text) == {"app;f1": 1, "app;f2": 1}
    assert samples(text, "--event", "cpu_core/cycles") == {"app;f2": 1}
    assert samples(text, "--event", "offcpu-time") == {"app;f0": 1}


def test_the_made_up_time_of_a_sum_of_waits_does_not_lengthen_the_trace():
    sample = "app 9 0.0: 1 cpu-clock:\n\t4010 f (/bin/app)\n\n"
    text = save(sample + "app 9 18446744069.414584: 100 offcpu-time:\n\t4010 g (/bin/app)\n")
    assert info(text)["duration_ns"] == 0 and folded("offcpu", text).total() == 100


def test_a_trace_as_long_as_a_clock_can_count_gives_a_report():
    a, idle = ("a", 9), ("swapper", 0)
    text = save(
        f"a 9 [000] 1.0: sched:{switch(a, 'S', idle)}\n"
        f"swapper 0 [000] 18446744060.0: sched:{switch(idle, 'R', a)}\n"
    )
    assert info(text)["duration_ns"] == 18446744059 * 10**9
    assert "</html>" in run("report", text).stdout


def test_methods_that_a_perf_map_joins_are_frames_of_their_own():
    frames = "\t7f00 La;::f->Lb;::g->Lc;::h (/tmp/perf-9.map)\n\t4010 p::operator->x (/bin/app)\n"
    text = save("java 9 7.5: 1 cpu-clock:\n" + frames)
    assert samples(text) == {"java;p::operator->x;La:::f;Lb:::g;Lc:::h": 1}
    assert samples(text, "--no-inlines") == {"java;p::operator->x;La:::f": 1}


def switch(previous, state, following):
    return (
        f"sched_switch: prev_comm={previous[0]} prev_pid={previous[1]} prev_prio=120 "
        f"prev_state={state} ==> next_comm={following[0]} next_pid={following[1]} next_prio=120"
    )


WAKING = "sched_waking: comm=a pid=11 prio=120 target_cpu=000"


@pytest.mark.parametrize("system", ["sched:", ""])
@pytest.mark.parametrize("waker_in_header", ["b 2", "swapper 0"])
def test_perf_in_a_pid_namespace_has_the_hosts_ids(waker_in_header, system):
    rows = [
        ("a 1", switch(A, "S", B)),
        (waker_in_header, WAKING),
        (waker_in_header, switch(B, "S", A)),
    ]
    text = save(
        "".join(f"{who} [000] 5.0000{at}0: {system}{what}\n" for at, (who, what) in enumerate(rows))
    )
    assert folded("chain", text).under("--") == {"a;[no stack];--;b;[running]": 10000}


def ftrace_text(during, flags="d..2.", after_time=""):
    rows = [("a-11", flags, switch(A, "S", B)), *during, ("b-12", flags, switch(B, "X", A))]
    return save(
        "".join(
            f"{who:>16} [000] {flags} 5.0000{at}0: {after_time}{what}\n"
            for at, (who, flags, what) in enumerate(rows)
        )
    )


def wakers(trace):
    return [line.rsplit(";", 1)[1] for line in folded("offwake", trace).of("a")]


@pytest.mark.parametrize(
    "flags, waker",
    [
        ("d..h3..", "[irq]"),
        ("dnLH3.1", "[irq]"),
        ("d..s2.", "[softirq]"),
        ("d...2..", "b"),
        ("dN.3", "b"),
    ],
)
def test_the_interrupt_flag_is_found_in_any_number_of_columns(flags, waker):
    assert wakers(ftrace_text([("b-12", flags, WAKING)])) == [waker]


def test_flags_that_a_converter_left_blank_say_nothing():
    events = "irq_handler_entry: irq=4 name=pad", WAKING, "irq_handler_exit: irq=4 ret=handled"
    assert wakers(ftrace_text([("b-12", "....", what) for what in events], "....")) == ["[irq pad]"]


def test_the_column_of_time_differences_is_passed_over():
    assert wakers(ftrace_text([("b-12", "d..2.", WAKING)], after_time="(+10)   ")) == ["b"]


def test_a_report_of_two_machines_is_refused():
    text = pathlib.Path(ftrace_text([])).read_text()
    both = save("host.dat: cpus=1\n  vm.dat: cpus=1\n" + text)
    assert "several trace files" in run("offcpu", both, status=1).stderr


@pytest.mark.parametrize(
    "before, waker",
    [
        ([], "b"),
        (["task_newtask: pid=13 comm=b clone_flags=3d0f00 oom_score_adj=0"], "b"),
        (["sched_process_exec: filename=/b pid=12 old_pid=12"], "new"),
    ],
)
def test_a_renaming_without_a_pid_is_a_threads_own_only_if_it_has_no_other_to_name(before, waker):
    events = *before, "task_rename: oldcomm=b newcomm=new oom_score_adj=0", WAKING
    assert wakers(ftrace_text([("b-12", "d..2.", what) for what in events])) == [waker]


def test_most_cuts_inside_a_line_are_noticed():
    stack = "<stack trace>\n => try_to_wake_up\n => autoremove_wake_function\n => pipe_write"
    whole = pathlib.Path(
        ftrace_text([("b-12", "d..2.", WAKING), ("b-12", "d..2.", stack)])
    ).read_text()
    cuts = [
        at for at in range(whole.index("\n") + 2, len(whole)) if "\n" not in whole[at - 1 : at + 1]
    ]
    silent = [at for at in cuts[::2] if not info(save(whole[:at]))["warnings"]]
    assert len(silent) <= 2


ENTRIES = {
    "x86 before 4.14": "trace_apic_timer_interrupt;smp_trace_apic_timer_interrupt",
    "i386": "handle_exception;sysvec_apic_timer_interrupt;__sysvec_apic_timer_interrupt",
    "riscv": "ret_from_exception;do_irq;call_on_irq_stack;handle_riscv_irq;riscv_intc_irq",
    "riscv before 6.4": "ret_from_exception;generic_handle_arch_irq;riscv_intc_irq",
    "arm": "__irq_svc;call_with_stack;generic_handle_arch_irq;gic_handle_irq",
    "s390": "io_int_handler;do_io_irq;do_irq_async",
    "powerpc": "hardware_interrupt_common_virt;do_IRQ",
    "powerpc, put off": "replay_soft_interrupts;timer_interrupt",
    "loongarch": "handle_vint;do_vint",
}


@pytest.mark.parametrize(
    "entry", [*ENTRIES.values(), "hrtimer_interrupt"], ids=[*ENTRIES, "unknown"]
)
def test_an_interrupts_stack_ends_before_the_bystanders_on_every_architecture(entry):
    frames = "".join(f"\n => {frame}" for frame in reversed(f"vfs_read;{entry};wake".split(";")))
    text = ftrace_text([("b-12", "", WAKING), ("b-12", "", "<stack trace>" + frames)], "")
    (line,) = folded("offwake", text).of("a")
    assert re.search(r"--;wake;.*\[irq[^;]*$", line) and "vfs_read" not in line


def test_an_interrupts_work_on_an_idle_cpu_is_sampled():
    t, tick = Trace(), "asm_sysvec_apic_timer_interrupt;hrtimer_interrupt"
    t.tick(0, 0, IDLE, f"do_idle;{tick}")
    t.tick(9, 0, IDLE, f"do_idle;asm_common_interrupt;__do_softirq;net_rx_action;{tick}")
    assert samples(t.save()) == {
        "swapper/0;do_idle;asm_common_interrupt;__do_softirq;net_rx_action": 1
    }


def test_the_caller_of_a_function_that_never_returns_keeps_its_name():
    t = Trace()
    names = "schedule caller neighbour asm_common_interrupt stopped last".split()
    at = {name: t.address(name) for name in names}
    t.switch(0, 0, A, "S", IDLE)
    addresses = at["schedule"] + 8, at["neighbour"], at["asm_common_interrupt"] + 8, at["stopped"]
    t.raw(0, 0, t.pack("HBBii" + "l" * 4, 1, 0, 0, A[1], 4, *addresses))
    t.other(10, 0)
    expected = {"a;stopped;asm_common_interrupt;caller;schedule": 10}
    assert folded("offcpu", t.save()) == expected
    pathlib.Path("k").write_text("".join(f"{at[name]:x} T {name}\n" for name in names))
    t.symbols.clear()
    run("convert", "-o", "hidden.wft", t.save())
    assert folded("offcpu", "hidden.wft", "--kallsyms", "k") == expected


def one_wait(**options):
    """`a` waits from 1000 on CPU 0 to 9192 on CPU 1."""
    t = Trace(**options)
    t.switch(1000, 0, A, "S", IDLE, "nap;schedule")
    t.waking(9192, 1, IDLE, A, "asm_common_interrupt;done", HARDIRQ)
    t.switch(9192, 1, IDLE, "R", A)
    return t


def test_s390s_clock_is_converted_and_an_unknown_one_is_refused():
    assert folded("offcpu", one_wait(clock="s390-tod").save()) == {"a;nap;schedule": 2000}
    assert (
        "'new-tsc' does not count"
        in run("offcpu", one_wait(clock="new-tsc").save(), status=1).stderr
    )


def switch_times(text):
    times = re.findall(r"(\d+\.\d{9})(?:: sched_| .*\] \S+ +)switch\b", text)
    return sorted(int(time.replace(".", "")) for time in times)


def with_option(trace, number, data):
    """Adds it to a copy in version 6, and takes the room from the padding before the events."""
    plain = "--file-version", "6", "--compression", "none"
    output(need("trace-cmd"), "convert", *plain, "-i", trace, "-o", "plain.dat")
    head, mark, rest = pathlib.Path("plain.dat").read_bytes().partition(b"options  \0")
    option = struct.pack("<HI", number, len(data)) + data
    padding = rest.index(bytes(len(option) + 64), rest.index(b"flyrecord\0")) + 64
    rest = rest[:padding] + rest[padding + len(option) :]
    pathlib.Path("shifted.dat").write_bytes(head + mark + option + rest)
    return "shifted.dat"


@pytest.mark.parametrize("interpolates", [0, 1])
@pytest.mark.parametrize("scale, fraction_bits", [(1, 0), (3, 1)])
def test_a_guests_clock_is_corrected_as_trace_cmd_does_it(interpolates, scale, fraction_bits):
    real = DATA / "x86-6.12.dat"
    start, table = switch_times(run("dump", real).stdout)[0], struct.pack(
        "<QII", 1, interpolates, 2
    )
    for offsets in (500, 700, 4000), (-300, 1300, 9000):
        times = start + 10**8, start + 5 * 10**8, start + 2 * 10**9
        table += struct.pack("<I3Q3q3Q", 3, *times, *offsets, *[scale] * 3)
    shifted = with_option(real, 12, table + struct.pack("<6Q", *[fraction_bits] * 6))
    theirs = switch_times(
        output(need("trace-cmd"), "report", "-t", "-i", shifted, errors="replace")
    )
    # trace-cmd rounds a negative drift the other way.
    assert switch_times(run("dump", shifted).stdout) == pytest.approx(theirs, abs=1)
    assert start not in theirs
    t = one_wait()
    t.options.append((12, table[:-9]))
    assert "corrections to a guest's clock is damaged" in run("info", t.save(), status=1).stderr


@pytest.mark.parametrize("bases", ["ffffffff81000000\t[kernel]\n", f"text delta:\t{0x200100}\n"])
def test_a_buffer_from_the_last_boot_is_named_by_where_the_kernel_lay_then(bases):
    t = Trace()
    t.address("_text")
    t.switch(5, 0, B, "S", IDLE, "this_boot")
    t.instance = "boot_map"
    t.switch(0, 0, A, "S", IDLE, "nap;schedule")
    t.other(10, 0)
    t.symbols = {name: address + 0x200100 for name, address in t.symbols.items()}
    t.options.append((24, f"boot_map:{bases}\0".encode()))
    assert folded("offcpu", t.save()) == {"a;nap;schedule": 10}
    assert "from the boot before" in info(t.save())["warnings"][0]


def test_folded_counts_with_exponents():
    assert run("render", save("a;b 1.5e+06\na;c 2E3\na;d 7\n"), "-f", "folded").stdout == (
        "a;b 1500000\na;c 2000\na;d 7\n"
    )
    assert run("render", save("a;b 1e2 2.5e1\n"), "-f", "folded").stdout == "a;b 100 25\n"


def count_strings(profile):
    message, count = wft.Cursor(profile), 0
    while message:
        tag = message.varint()
        message.block() if tag % 8 == 2 else message.varint()
        count += tag >> 3 == 6
    return count


def test_pprofs_frames_to_drop_go_with_all_that_they_call():
    def with_patterns(*patterns):
        stacks = "alloc;main;alloc(int);refill 2\nmain;my_alloc 3\nmain;alloc_kept;x 4\n"
        run("render", save(stacks), "-o", "p.pb.gz")
        data = gzip.decompress(pathlib.Path("p.pb.gz").read_bytes())
        first = count_strings(data)
        for field, pattern in enumerate(patterns):
            data += b"\x32" + wft.block(pattern.encode()) + bytes([(7 + field) << 3, first + field])
        pathlib.Path("p.pb").write_bytes(data)
        return run("render", "p.pb", "-f", "folded")

    kept = "alloc;main 2\nmain;alloc_kept;x 4\nmain;my_alloc 3\n"
    assert with_patterns("alloc|alloc_.*", ".*kept").stdout == kept
    assert "no plain POSIX expression" in with_patterns("(a{99}){99}").stderr
