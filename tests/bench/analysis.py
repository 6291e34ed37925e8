"""File sizes, and the analyzer's time and memory beside trace-cmd and FlameGraph."""

import shutil

from measuring import FOLDER, generate, heading, measure, row
from support import DATA, WAKEFLAME, info, run

BUSY = DATA / "busy-6.12.dat"


def cost_of(view, *arguments, runs=5):
    return measure(WAKEFLAME, view, *arguments, runs=runs)


def text(cost):
    return f"{cost.seconds:.3f} s, {cost.megabytes:.0f} MB"


def converted(dat):
    FOLDER.mkdir(exist_ok=True)
    run("convert", "-o", FOLDER / f"{dat.stem}.wft", dat)
    return FOLDER / f"{dat.stem}.wft"


def sizes(busy):
    heading("Size of a .wft")
    part = busy.stat().st_size / BUSY.stat().st_size
    row(
        BUSY.stem,
        f"{busy.stat().st_size:,} bytes, {part:.3f} of the .dat",
        "at most 0.25",
        part <= 0.25,
    )
    xen = converted(DATA / "xen-pv-6.1.dat")
    each = xen.stat().st_size / info(xen)["events"]
    row(xen.stem, f"{xen.stat().st_size:,} bytes, {each:.2f} an event", "at most 4", each <= 4)


def beside_trace_cmd(busy):
    heading("The busy trace")
    peer = measure("trace-cmd", "report", "--profile", BUSY, runs=2)
    row("trace-cmd report --profile", text(peer))
    for view, trace, faster, most in [
        ("offcpu", busy, 80, 48),
        ("offwake", busy, 60, 48),
        ("chain", busy, 40, 96),
        ("offcpu", BUSY, 15, 64),
    ]:
        cost = cost_of(view, trace)
        ratio = peer.seconds / cost.seconds
        row(
            f"{view} from {trace.suffix}",
            f"{text(cost)}; {ratio:.0f} times as fast",
            f"{faster} times, {most} MB",
            ratio >= faster and cost.megabytes <= most,
        )
    row("why from .wft", text(cost_of("why", busy)))


def ten_times(busy):
    heading("Ten times the busy trace")
    long = converted(generate("repeated", "repeat", 10, busy, info(busy)["duration_ns"] + 1000))
    for view in "oncpu offcpu offwake wakeup wall irq runq threads chain why".split():
        once, tenfold = cost_of(view, busy), cost_of(view, long, runs=3)
        ratio, keeps_history = tenfold.seconds / once.seconds, view in (
            "runq",
            "threads",
            "chain",
            "why",
        )
        most = 200 if keeps_history else 1.25 * once.megabytes
        row(
            view,
            f"{ratio:.1f} times the time; {once.megabytes:.0f} to {tenfold.megabytes:.0f} MB",
            "12 times, " + ("200 MB" if keeps_history else "flat"),
            ratio <= 12 and tenfold.megabytes <= most,
        )
    window = "--from", "1s", "--to", "2s"
    for view, *options in ("offcpu",), ("oncpu",), ("chain", "--comm", "^(client|ping)"):
        row(" ".join([view, *window, *options]), text(cost_of(view, long, *window, *options)))


def deep():
    trace = generate("deep.wft", "deep", 2000000)
    summary = info(trace)
    counts = (f"{summary[key]:,} {key}" for key in ("events", "cpus", "threads"))
    heading(f"A deep trace: {', '.join(counts)}")
    row("size", f"{trace.stat().st_size / summary['events']:.2f} bytes an event")
    offcpu = cost_of("offcpu", trace)
    row("offcpu", text(offcpu))
    row("offwake", text(cost_of("offwake", trace)))
    for view in "chain", "why":
        cost = cost_of(view, trace, runs=2)
        ratio = cost.cpu_seconds / offcpu.cpu_seconds
        row(
            view,
            f"{text(cost)}; {ratio:.1f} times offcpu",
            "10 times, 300 MB",
            ratio <= 10 and cost.megabytes <= 300,
        )


def perf_text():
    trace = generate("perf.txt", "perf-text", 100000)
    size, ours = trace.stat().st_size / 1e6, cost_of("oncpu", trace, "-f", "folded")
    heading(f"{size:.0f} MB of perf script text to folded stacks")
    row("wakeflame", f"{size / ours.seconds:.0f} MB/s, {ours.megabytes:.0f} MB")
    script = shutil.which("stackcollapse-perf.pl")
    if not script:
        row("stackcollapse-perf.pl", "not on the PATH, so not compared")
        return
    peer = measure("perl", script, trace, runs=2)
    ratio = peer.seconds / ours.seconds
    row(
        "stackcollapse-perf.pl",
        f"{size / peer.seconds:.0f} MB/s; we are {ratio:.0f} times as fast",
        "15 times",
        ratio >= 15,
    )


busy_wft = converted(BUSY)
sizes(busy_wft)
beside_trace_cmd(busy_wft)
ten_times(busy_wft)
deep()
perf_text()
