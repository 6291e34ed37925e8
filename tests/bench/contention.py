"""why, chain and report beside offcpu, on lock storms that it records here with --only."""

import os

from measuring import FOLDER, heading, measure, row
from support import BUILD, WAKEFLAME, folded, info, run

LOADS = ("mutex", 50, 200), ("mutex", 200, 50), ("mutex", 500, 2), ("pool", 50, 10000)
MOST_MB, MOST_REPORT_MB, MOST_GROWTH = 300, 10, 12
TIMES_OFFCPU = dict(why=10, chain=10, report=25)


def record(*load):
    FOLDER.mkdir(exist_ok=True)
    trace = FOLDER / ("-".join(map(str, load)) + ".wft")
    run(
        "record",
        "--only",
        "--budget",
        0,
        "-o",
        trace,
        "--",
        BUILD / "tests/workload-dynamic",
        *load,
    )
    return trace


def total_of(view, trace):
    """Without frames, so that the lines are few."""
    return folded(view, trace, "--hide", ".").total()


def share_at_cause(trace):
    lines = folded("chain", trace, "--hide", "^([^-d]|d[^o]|do_[^n])")
    return lines.under("--", "do_nanosleep").total() / lines.total()


def compare(trace, smaller=None):
    events, page = info(trace)["events"], FOLDER / "report.html"
    heading(f"{trace.stem}: {events:,} events")
    costs = {"offcpu": measure(WAKEFLAME, "offcpu", trace, runs=3)}
    row("offcpu", f"{costs['offcpu'].cpu_seconds:.2f} s of CPU, {costs['offcpu'].megabytes:.0f} MB")
    for view, most in TIMES_OFFCPU.items():
        output = ["-o", page] if view == "report" else []
        cost = costs[view] = measure(WAKEFLAME, view, trace, *output, runs=2)
        ratio = cost.cpu_seconds / costs["offcpu"].cpu_seconds
        growth = cost.cpu_seconds / smaller[view].cpu_seconds if smaller else 1
        row(
            view,
            f"{ratio:.1f} times that, {cost.megabytes:.0f} MB"
            + (f"; {growth:.1f} times the small one" if smaller else ""),
            f"{most}, {MOST_MB} MB" + (f"; {MOST_GROWTH}" if smaller else ""),
            ratio <= most and cost.megabytes <= MOST_MB and growth <= MOST_GROWTH,
        )
    size = page.stat().st_size / 1e6
    row("the report's size", f"{size:.1f} MB", f"{MOST_REPORT_MB} MB", size <= MOST_REPORT_MB)
    difference = total_of("chain", trace) - total_of("offcpu", trace)
    row("chain's total less offcpu's", f"{difference} ns", "0", difference == 0)
    row("chains that reach the holder's nap", f"{100 * share_at_cause(trace):.0f}%")
    return costs


if os.geteuid():
    heading("Contention: not measured, since recording needs root")
else:
    for kind, threads, length in LOADS:
        small = compare(record(kind, threads, length))
        compare(record(kind, 10 * threads, length), small)
        compare(record(kind, threads, 10 * length), small)
