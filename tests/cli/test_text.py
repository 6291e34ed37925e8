"""The text of ftrace, trace-cmd and perf."""

import gzip
import os
import pathlib
import subprocess

import pytest

from support import DATA, answers, folded, info, need, run, samples
from support.saving import AS_PEOPLE_SAVE


def save(text):
    pathlib.Path("trace.txt").write_bytes(text if isinstance(text, bytes) else text.encode())
    return "trace.txt"


def report(trace, *options):
    with open("report.txt", "wb") as text:
        subprocess.run(
            [need("trace-cmd"), "report", "-t", *options, "-i", trace], stdout=text, check=True
        )
    return "report.txt"


@pytest.mark.parametrize("name", answers.NAMES)
def test_every_figure_matches_from_trace_cmds_report(name):
    expected, text = answers.expected(name), report(DATA / f"{name}.dat")
    run("convert", "-o", "t.wft", text)
    os.unlink(text)
    assert answers.measured("t.wft", expected) == expected


@pytest.mark.parametrize("options", [(), ("-l",)])
@pytest.mark.parametrize("name", ["xen-pv-6.1", "rt-6.12"])
def test_a_report_gives_the_same_lines_as_its_trace(name, options):
    trace = DATA / f"{name}.dat"
    text = report(trace, *options)
    for view in "oncpu", "offcpu", "chain", "irq":
        assert folded(view, text, "--state", "all") == folded(view, trace, "--state", "all")


def test_a_reports_losses_are_kept():
    text = report(DATA / "lossy-6.1.dat")
    assert "at least 8,588 events were lost in 2 gaps" in run("offcpu", text).stderr
    for view in "offcpu", "chain":
        assert folded(view, text, "--complete") == folded(
            view, DATA / "lossy-6.1.dat", "--complete"
        )


def test_a_report_with_cut_stacks_says_so():
    assert "only 8 frames" in run("offcpu", report(DATA / "tiny-6.12.dat", "-N")).stderr


def switch(previous, state, following):
    return (
        f"prev_comm={previous[0]} prev_pid={previous[1]} prev_prio=120 prev_state={state} ==> "
        f"next_comm={following[0]} next_pid={following[1]} next_prio=120"
    )


def short_switch(previous, state, following):
    return f"{previous[0]}:{previous[1]} [120] {state} ==> {following[0]}:{following[1]} [120]"


def tracefs_line(columns):
    def line(thread, at, event, fields, stack):
        header = f"{thread[0]:>16}-{thread[1]:<7} {columns.format(tid=thread[1])} 5.{at:06}: "
        frames = "".join(f" => {frame}\n" for frame in stack)
        return f"{header}{event}: {fields}\n{header}<stack trace>\n{frames}"

    return line


def report_line(thread, at, event, fields, stack):
    header = f"{thread[0]:>16}-{thread[1]:<5} [001]     5.{at:06}: "
    frames = "".join(f"=> {frame} (ffffffff81000010)\n" for frame in stack)
    return f"{header}{event}:     {fields}\n{header}kernel_stack:   <stack trace >\n{frames}"


def perf_line(thread, at, event, fields, stack):
    frames = "".join(f"\tffffffff81000010 {frame}+0x1c ([kernel.kallsyms])\n" for frame in stack)
    return f"{thread[0]} {thread[1]:5} [001]     5.{at:06}: sched:{event}: {fields}\n{frames}\n"


FORMS = {
    "trace": (tracefs_line("[001] d..2."), switch),
    "trace with tgid": (tracefs_line("({tid:7}) [001] d..2."), switch),
    "trace with unknown tgid": (tracefs_line("(-------) [001] d..2"), switch),
    "trace without flags": (tracefs_line("[001]"), switch),
    "report": (report_line, short_switch),
    "perf": (perf_line, switch),
    "perf with plugin": (perf_line, short_switch),
}


def one_wait(form, sleeper=("a", 11), waker=("b", 12), state="S", shown=None):
    line, fields = FORMS[form]
    sleeper_header, waker_header = (shown or sleeper[0], 11), (shown or waker[0], 12)
    woken = f"comm={sleeper[0]} pid=11 prio=120 target_cpu=001"
    return (
        line(sleeper_header, 0, "sched_switch", fields(sleeper, state, waker), ["schedule", "nap"])
        + line(waker_header, 20, "sched_waking", woken, ["wake", "write"])
        + line(waker_header, 30, "sched_switch", fields(waker, "X", sleeper), ["schedule"])
    )


NAMES = [
    "Web Content",
    "x-12 [001]",
    "k next_pid=1",
    "p ==> q",
    "12345",
    "<...>",
    "=> x",
    "#a",
    "k/[2]",
    "a:1 [2] S ==> b",
    "a pid=3 prio=1",
]


@pytest.mark.parametrize("form", FORMS)
def test_awkward_names_are_read_from_every_form(form):
    for name in NAMES:
        text = save(one_wait(form, (name, 11), (name, 12)))
        assert folded("offwake", text) == {f"{name};nap;schedule;--;wake;write;{name}": 30000}
        assert info(text)["warnings"] == []
    assert folded("offwake", save(one_wait(form, ("", 11), ("", 12)))) == {
        "[tid 11];nap;schedule;--;wake;write;[tid 12]": 30000
    }


@pytest.mark.parametrize("form", FORMS)
def test_the_name_comes_from_the_schedulers_fields(form):
    assert set(folded("offwake", save(one_wait(form, shown="stale")))) == {
        "a;nap;schedule;--;wake;write;b"
    }


STATES = "R+:R I:I x:X D|K:D D|N:I t:t W:I 0:R 1:S 64:X 128:I 130:D 256:R 1026:I 4096:R"


@pytest.mark.parametrize("printed, letter", [pair.split(":") for pair in STATES.split()])
def test_every_spelling_of_a_state(printed, letter):
    assert f'name="a" state={letter}' in run("dump", save(one_wait("trace", state=printed))).stdout


@pytest.mark.parametrize("way", AS_PEOPLE_SAVE)
@pytest.mark.parametrize("form", ["trace", "report", "perf"])
def test_a_file_as_people_save_it_gives_the_same_result(form, way):
    text = one_wait(form, ("caf\u00e9 \U0001f525", 11))
    expected = run("chain", save(text))
    again = run("chain", save(AS_PEOPLE_SAVE[way](text)))
    assert (again.stdout, again.stderr) == (expected.stdout, "")


def test_rules_match_every_spelling_of_a_frame():
    stack = [
        "trace_event_raw_event_sched_wakeup_template.isra.0+0x1c/0x40",
        "done.cold+0x8/0x10 [nvme] <ffffffffc0001008>",
        "__pfx_asm_common_interrupt+0x0/0x10",
        "bystander",
    ]
    line, text = tracefs_line("[001] d.h2."), one_wait("trace").splitlines(keepends=True)
    text[4:8] = line(("b", 12), 20, "sched_waking", "comm=a pid=11 prio=120 target_cpu=001", stack)
    assert set(folded("offwake", save("".join(text)))) == {
        "a;nap;schedule;--;done.cold;__pfx_asm_common_interrupt;[irq]"
    }


@pytest.mark.parametrize(
    "stack, hop",
    [
        (
            "wake exc_xen_hypervisor_callback gzip_work",
            "wake;exc_xen_hypervisor_callback;[irq xen_upcall]",
        ),
        ("wake __do_softirq run_ksoftirqd kthread", "wake;__do_softirq;[softirq]"),
        ("wake irqentry_exit asm_common_interrupt", "wake;irqentry_exit;asm_common_interrupt;b"),
    ],
)
def test_without_flags_the_stack_shows_an_interrupt(stack, hop):
    records = one_wait("perf").split("\n\n")
    records[1] = perf_line(("b", 12), 20, "sched_waking", "comm=a pid=11 prio=120", stack.split())
    assert set(folded("offwake", save("\n\n".join(records)))) == {f"a;nap;schedule;--;{hop}"}


def test_a_system_call_through_freds_one_entry_is_no_interrupt():
    stack = ["pipe_write", "do_syscall_64", "asm_fred_entrypoint_user"]
    records = one_wait("perf").split("\n\n")
    records[1] = perf_line(("b", 12), 20, "sched_waking", "comm=a pid=11 prio=120", stack)
    (line,) = folded("offwake", save("\n\n".join(records)))
    assert line.endswith(f"--;{';'.join(stack)};b")


def test_without_flags_or_stacks_the_wakers_come_with_a_warning():
    text = "".join(line for line in one_wait("report").splitlines(True) if "sched_" in line)
    assert "neither flags nor a stack" in run("offwake", save(text)).stderr


def test_user_stacks_in_ftraces_text():
    lines = one_wait("trace").splitlines(keepends=True)
    header = lines[1].split("<stack")[0]
    lines.insert(
        4, f"{header}<user stack trace>\n => /lib/libc.so.6[+0xe1]\n =>  <00007f00aa>\n => ??\n"
    )
    assert set(folded("offcpu", save("".join(lines)))) == {"a;0x7f00aa;[libc.so.6];nap;schedule"}


@pytest.mark.parametrize(
    "form, notice, lost",
    [
        ("trace", "CPU:1 [LOST 7 EVENTS]", 7),
        ("trace", "##### CPU 1 buffer started ####", 0),
        ("report", "CPU:1 [7 EVENTS DROPPED]", 7),
        ("perf", "b 12 [001] 5.000025: PERF_RECORD_LOST lost 7", 7),
    ],
)
def test_a_notice_of_loss_makes_the_wait_unknown(form, notice, lost):
    lines = one_wait(form).splitlines(keepends=True)
    lines.insert(max(i for i, line in enumerate(lines) if "sched_switch" in line), notice + "\n")
    text = save("".join(lines))
    assert folded("offcpu", text).total() == 20000
    assert (info(text)["gaps"], info(text)["lost_events"]) == (1, lost)


def test_a_heading_tells_of_overwritten_and_of_missing_records():
    summary = info(save("# entries-in-buffer/entries-written: 9/29   #P:4\n" + one_wait("trace")))
    assert (summary["lost_events"], summary["cpus"], summary["truncated"]) == (20, 4, True)


@pytest.mark.parametrize("form", ["trace", "perf"])
def test_a_damaged_line_is_reported_with_its_number(form):
    lines = one_wait(form).splitlines(keepends=True)
    lines[4] = lines[4].split("pid=11")[0] + "pid=1\n"
    done = run("offwake", save("".join(lines)), "-f", "folded")
    assert "1 line was not understood and is left out: line 5" in done.stderr
    assert done.stdout == "a;nap;schedule 30\n"


SAMPLES = """\
# captured on: some day
Web Content  7/9 [002]  10.000100:    250000 cycles:ppp:
\tffffffff81000010 inner+0x4 (inlined)
\tffffffff81000010 copy+0x4 ([kernel.kallsyms])
\tffffffffc0000010 ext4_read ([ext4])
\t            1234 std::map<int, int>::at(int const&)+0x1c (/usr/lib/libx.so (deleted))
\t            5678 [unknown] (/usr/bin/app)
\tffffffffffffffff [unknown] ([unknown])

swapper     0 [000]  10.000200:    250000 cycles:ppp:
\tffffffff81000010 default_idle ([kernel.kallsyms])

Web Content  7/9 [002]  10.000300:    100 instructions:
\t            5678 main (/usr/bin/app)

"""


def test_perfs_samples_of_one_kind_are_counted():
    user = "[unknown];[app];std::map<int, int>::at(int const&)"
    assert samples(save(SAMPLES)) == {f"Web Content;{user};ext4_read;copy;inner": 1}
    assert "samples of 'instructions', which are left out" in run("oncpu", "trace.txt").stderr
    assert samples("trace.txt", "--event", "instructions") == {"Web Content;main": 1}


@pytest.mark.parametrize(
    "text",
    [
        "app 9 10.5: 1 cpu-clock:  5678 main+0x1 (/bin/app)\n",
        "app 9 cycles:\n\t5678 main (/bin/app)\n",
        "     app     9 10.5:\n        5678 main\n",
    ],
)
def test_perfs_other_layouts(text):
    assert samples(save(text * 2)) == {"app;main": 2}


def test_a_frame_that_is_cut_inside_its_module_is_a_bad_line():
    for end in "(", "(/bin/a":
        done = run("oncpu", save(f"app 9 10.5: 1 cpu-clock:\n\t5678 main {end}"))
        assert "line 2" in done.stderr


def test_a_cut_compressed_text_gives_its_start_with_a_warning():
    whole = gzip.compress(pathlib.Path(report(DATA / "tiny-6.12.dat")).read_bytes())
    summary = info(save(whole[: len(whole) // 2]))
    assert summary["truncated"] and 0 < summary["switches"] < 3395
    assert f"gzip data is cut short at byte {len(whole) // 2}" in " ".join(summary["warnings"])
