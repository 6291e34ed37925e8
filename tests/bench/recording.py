"""What recording costs, beside trace-cmd, perf and BPF, in guests."""

import os

from measuring import heading, row
from support import guest, info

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
    short, long = (info(results.step(f"cost/{name}-{size}").trace) for size in ("short", "long"))
    return (long["events"] - short["events"]) / int(results.text(f"cost/{name}.rounds"))


def added(name, count=whole, work=""):
    return count(work + name) - count(work + "none")


def budgets(work):
    peer = added("trace-cmd", while_recording, work)
    for name, options in ("budget", " --user-stacks none"), ("budget-user", ""):
        cost = added(name, work=work)
        figure = f"{cost:,.0f}, {cost / peer:.3f} of trace-cmd; {events(work + name):.1f} events"
        row(f"--budget 5000{options}", figure, "at most 0.30", cost <= 0.30 * peer)


heading(f"Instructions added to a ping-pong round trip of {whole('none'):,.0f}")
floor, trace_cmd, perf, bpf = map(added, ("floor", "trace-cmd", "perf", "bpf"))
trace_cmd_live = added("trace-cmd", while_recording)
row("events without stacks, no reader", f"{added('events'):,.0f}")
row("the same and a second, filtered instance", f"{added('filtered'):,.0f}")
row("kernel stacks, no reader: the floor", f"{floor:,.0f}")
row("trace-cmd", f"{trace_cmd:,.0f}; {trace_cmd_live:,.0f} while it records")
row("perf record -a -g", f"{perf:,.0f}")
row("BPF: offcputime and wakeuptime", f"{bpf:,.0f}")
ours = added("kernel")
row(
    "--budget 0 --user-stacks none",
    f"{ours:,.0f}, {ours / floor:.3f} of the floor; {events('kernel'):.1f} events",
    "at most 1.10",
    ours <= 1.1 * floor,
)
for name, what in (
    ("user", "--budget 0"),
    ("no-copy", "--budget 0 --stack-copy 0"),
    ("ftrace", "--budget 0 --user-stacks ftrace"),
):
    ours = added(name)
    row(
        what,
        f"{ours:,.0f}, {ours / bpf:.2f} of BPF, {ours / perf:.2f} of perf",
        "below BPF",
        ours < bpf,
    )
plain = added("no-resources")
extra = added("user") / plain - 1
row(
    "--budget 0 without resources",
    f"{plain:,.0f}; they add {extra:.1%}",
    "at most 10%",
    extra <= 0.1,
)
ours = added("default")
row("the default", f"{ours:,.0f}, {ours / perf:.2f} of perf", "below perf", ours < perf)
budgets("")

# Stack walks slow the pair so much that one preempts the other, which saves a sleep and a waking.
heading(f"The same where both sleep in every round trip, of {whole('lockstep-none'):,.0f}")
row("trace-cmd, while it records", f"{added('trace-cmd', while_recording, 'lockstep-'):,.0f}")
budgets("lockstep-")
assert not any(
    info(results.step(f"cost/{name}-long").trace)["lost_events"]
    for name in ("kernel", "user", "budget")
)

heading("An idle system, at an instruction a nanosecond")
idle = results.step("cost/idle")
share = (idle.measured("recording", "time") - idle.measured("alone", "time")) / 60e9
row("the default", f"{share:.3%} of one CPU", "at most 0.2%", share <= 0.002)
