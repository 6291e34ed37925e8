"""What other tools record on a real kernel, with the commands that the manual gives."""

import re

import pytest

from support import ROOT, folded, guest as guests, info, need, output, run, samples
from support.resources import coverage, table


def boot_early():
    blocks = (ROOT / "docs/inputs.md").read_text().split("```")[1::2]
    functions = ""
    for tool in "trace-cmd", "perf":
        (block,) = (block for block in blocks if block.startswith(f"\nsudo {tool} record"))
        commands = re.sub("^sudo ", "", block, flags=re.M).replace("COMMAND", '"$@"')
        functions += f"manual_{tool.replace('-', '_')}() {{{commands}}}\n"
    (events,) = (block for block in blocks if block.startswith("\n-e block:"))
    functions += f"resource_events() {{ echo '' {' '.join(events.split())}; }}\n"
    return guests.boot(
        "steady", ["peers"], ["trace-cmd", "perf", "chrt"], {"manual.sh": functions.encode()}
    )


@pytest.mark.parametrize(
    "name, file",
    [
        ("trace-cmd", "trace.dat"),
        ("option", "option.dat"),
        ("perf", "perf.txt"),
        ("text", "trace.txt"),
        ("text", "trace_pipe.txt"),
    ],
)
def test_the_chain_reaches_the_timer(steady, name, file):
    step = steady.step(f"peers/{name}")
    client = folded("chain", step.folder / file).of("client")
    assert client.total() == pytest.approx(step.measured("waited_ns"), rel=0.1)
    timer = client.under("pipe_read", "server", "worker", "do_nanosleep", "hrtimer_wakeup")
    assert timer.ending("[irq apic_timer]").total() > 0.8 * step.measured("slept_ns")
    assert not [note for note in info(step.folder / file)["warnings"] if "understood" in note]


@pytest.mark.parametrize("file", ["trace.dat", "perf.txt"])
def test_the_commands_give_samples(steady, file):
    assert samples(steady.folder / "peers" / file).of("burner").total() > 50


def test_trace_cmds_command_gives_interrupt_time(steady):
    assert folded("irq", steady.folder / "peers/trace.dat").under("[hardirq]", "apic_timer")


@pytest.mark.parametrize("file", ["option.dat", "trace.txt"])
def test_user_frames_come_before_the_kernels(steady, file):
    waits = folded("offcpu", steady.folder / "peers" / file).of("worker").under("do_nanosleep")
    assert waits and all(line.startswith("worker;0x") for line in waits)


def test_block_requests_are_those_that_trace_cmd_reports(steady):
    trace = steady.step("peers/blocks").folder / "blocks.dat"
    report = output(need("trace-cmd"), "report", "-i", trace)
    theirs = re.findall(r"block_rq_issue: +(\d+),(\d+) (\w+) \d+ \(\) (\d+) \+ (\d+)", report)
    fields = r'device=(\d+):(\d+) operation="(\w+)" sector=(\d+) sectors=(\d+)\n\t'
    assert re.findall(fields, run("dump", trace).stdout) == theirs and len(theirs) >= 20


@pytest.mark.parametrize("suffix", ["wft", "dat", "report", "script"])
def test_the_same_events_give_the_same_labels(steady, suffix):
    trace = steady.folder / f"peers/resources.{suffix}"
    # Only our own recorder stores the name of a disk whose number is not fixed.
    disk = f"[disk {'nullb0' if suffix == 'wft' else steady.text('peers/disk-number').strip()}]"
    waiters = {
        label: {party["name"] for party in row["waiters"]} for label, row in table(trace).items()
    }
    assert "tcp" in waiters["[tcp 127.0.0.5:62123]"] and "direct" in waiters[disk]
    assert "committer" in waiters["[journal nullb0]"] and "sync" in waiters["[work wb_workfn]"]
    lines = folded("chain", trace).of("direct").under("__iomap_dio_rw", "--")
    assert coverage(lines, disk) == 1 and lines.calling(disk, "--", "direct").total() > 0
    assert not [note for note in info(trace)["warnings"] if "understood" in note]
