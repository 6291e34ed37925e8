"""What recording costs, beside trace-cmd, perf and BPF, in guests."""

import os

from measuring import heading, row
from support import guest, info

BUDGETS = ("budget", "--budget 5000 --user-stacks none"), ("budget-user", "--budget 5000")

os.environ["PATH"] += ":/usr/sbin"
results = guest.boot("counting", ["cost"], ["trace-cmd", "perf", "offcputime", "wakeuptime"])


def whole(name):
    """Instructions for each further round trip, so that starting and stopping cancel out."""
    short, long = (results.step(f"cost/{name}-{length}") for length in ("short", "long"))
    rounds = int(results.text(f"cost/{name}.rounds"))
    return (long.measured("busy_ns", "time") - short.measured("busy_ns", "time")) / rounds


def while_recording(name):
    return results.step(f"cost/{name}-long").measured("round_trip_ns")


def events(name):
    """A tracer that slows the pair lets one preempt the other, which saves a sleep and a waking."""
    short, long = (info(results.step(f"cost/{name}-{size}").trace) for size in ("short", "long"))
    return (long["events"] - short["events"]) / int(results.text(f"cost/{name}.rounds"))


def added(name, count=whole):
    return count(name) - count("none")


heading(f"Instructions added to a ping-pong round trip of {whole('none'):,.0f}")
floor, trace_cmd, perf, bpf = map(added, ("floor", "trace-cmd", "perf", "bpf"))
trace_cmd_live = added("trace-cmd", while_recording)
row("events without stacks, no reader", f"{added('events'):,.0f}")
row("the same with a second, filtered instance", f"{added('filtered'):,.0f}")
row("kernel stacks, no reader: the floor", f"{floor:,.0f}")
row("trace-cmd", f"{trace_cmd:,.0f}; {trace_cmd_live:,.0f} while it records")
row("perf record -a -g", f"{perf:,.0f}")
row("BPF: offcputime and wakeuptime", f"{bpf:,.0f}")
ours = added("kernel")
row(
    "--user-stacks none",
    f"{ours:,.0f}, {ours / floor:.3f} of the floor",
    "at most 1.10",
    ours <= 1.1 * floor,
)
for name, what in (
    ("user", "the default"),
    ("no-copy", "--stack-copy 0"),
    ("ftrace", "--user-stacks ftrace"),
):
    ours = added(name)
    row(
        what,
        f"{ours:,.0f}, {ours / bpf:.2f} of BPF, {ours / perf:.2f} of perf",
        "below BPF",
        ours < bpf,
    )
for name, what in BUDGETS:
    part = added(name) / trace_cmd_live
    row(what, f"{added(name):,.0f}, {part:.3f} of trace-cmd", "at most 0.33", part <= 0.33)
heading("Events in a round trip")
for name, what in ("kernel", "--user-stacks none"), ("user", "the default"), *BUDGETS:
    row(what, f"{events(name):.1f}")
assert not any(
    info(results.step(f"cost/{name}-long").trace)["lost_events"]
    for name in ("kernel", "user", "budget")
)
