"""What recording costs real programs, beside perf and trace-cmd, on this machine. It needs root.

Each tracer follows just the command. They take turns in each round, so that a change in the
machine's speed meets them all. What a tracer takes for `true` is left out of its CPU time, and
given apart. LOADS, TRACERS and ROUNDS in the environment narrow it; ";" joins names.
"""

import collections
import os
import pathlib
import statistics
import subprocess
import tempfile

from measuring import cpu_time_of_children, heading, row
from support import ROOT, WAKEFLAME, info

SCRIPT = ROOT / "tests/bench/servers.sh"
SERVERS = "redis", "nginx", "pgbench"
INSTANCE = pathlib.Path("/sys/kernel/tracing/instances/trace-cmd-beside-wakeflame")
OURS = f"{WAKEFLAME} record --only -o trace"
PERF = "perf record -q -B -N -o trace -g -e sched:sched_switch -e sched:sched_waking"
TRACERS = {
    "none": "",
    "default": f"{OURS} --",
    "perf": f"{PERF} --",
    "perf -z": f"{PERF} -z --",
    "trace-cmd": f"trace-cmd record -q -o trace -B {INSTANCE.name} -b 32768 -F -c"
    " -e sched_switch -R stacktrace -e sched_waking -R stacktrace",
    "--budget 0": f"{OURS} --budget 0 --",
    "--budget 5000": f"{OURS} --budget 5000 --",
    "with --min-wait": f"{OURS} --budget 5000 --min-wait 1ms --",
    "--without irq,tcp": f"{OURS} --without irq,tcp --",
}
ONLY_FOR_SERVERS = "perf -z", "--budget 5000", "with --min-wait", "--without irq,tcp"
Run = collections.namedtuple("Run", "cpu rate p99 size")


def chosen(variable, choices):
    return os.environ[variable].split(";") if variable in os.environ else list(choices)


def trace_command(folder, tracer, *command):
    """Gives the CPU time of both, and what the command printed."""
    before = cpu_time_of_children()
    command = [*TRACERS[tracer].split(), *command]
    done = subprocess.run(command, cwd=folder, capture_output=True, check=True)
    return cpu_time_of_children() - before, done.stdout.decode()


def run_once(folder, load, tracer):
    """CPU time and the file's size are for each unit of work."""
    trace = folder / "trace"
    cpu, out = trace_command(folder, tracer, SCRIPT, load)
    cpu -= to_start_and_stop[tracer]
    words = next(line for line in out.splitlines() if line.startswith("work ")).split()
    said = dict(zip(words[::2], map(float, words[1::2])))
    assert not TRACERS[tracer].startswith(OURS) or info(trace)["lost_events"] == 0
    size = trace.stat().st_size if trace.exists() else 0
    trace.unlink(missing_ok=True)
    work = said["work"]
    return Run(cpu / work, said["rate"], said.get("p99"), size / work)


def ratios(runs, peers, figure):
    """Each round against the peer's in that round."""
    return [getattr(run, figure) / getattr(peer, figure) for run, peer in zip(runs, peers)]


def spread(values, form=".2f"):
    return f"{statistics.median(values):{form}} ({min(values):{form}}-{max(values):{form}})"


def report(load, runs):
    plain = runs["none"]
    heading(f"{load}: {spread([run.rate for run in plain], ',.5g')} a second untraced")
    cpu = {tracer: ratios(own, plain, "cpu") for tracer, own in runs.items()}
    for tracer, own in runs.items():
        rate = ratios(own, plain, "rate")
        figure = f"CPU {spread(cpu[tracer])}, throughput {spread(rate)}"
        if load in SERVERS:
            figure += f", p99 {spread([run.p99 for run in own], '.0f')} us"
        if tracer == "default" and "perf" in runs:
            is_met = statistics.median(cpu[tracer]) <= statistics.median(cpu["perf"])
            row(tracer, figure, "CPU at most perf's", is_met)
        elif tracer in ("--budget 5000", "with --min-wait"):
            row(tracer, figure, "throughput 0.90", statistics.median(rate) >= 0.9)
        else:
            row(tracer, figure)
    for tracer in "default", "--budget 0":
        if tracer in runs and "perf -z" in runs:
            sizes = ratios(runs[tracer], runs["perf -z"], "size")
            target = ("at most 0.50", statistics.median(sizes) <= 0.5) * (tracer == "default")
            row(f"the file, {tracer}", f"{spread(sizes)} of perf's with -z", *target)


with tempfile.TemporaryDirectory() as name:
    os.chmod(name, 0o777)
    subprocess.run([SCRIPT, "prepare"], cwd=name, check=True)
    heading("CPU time to start and stop")
    to_start_and_stop = {}
    for tracer in chosen("TRACERS", TRACERS):
        try:
            times = [trace_command(name, tracer, "true")[0] for _ in range(3)]
        except subprocess.CalledProcessError as error:
            if TRACERS[tracer].startswith(OURS):
                raise
            if INSTANCE.exists():
                INSTANCE.rmdir()
            row(tracer, "not measured: " + " ".join(error.stderr.decode().split()))
            continue
        to_start_and_stop[tracer] = statistics.median(times)
        row(tracer, f"{spread(times)} s")
    for load in chosen("LOADS", (*SERVERS, "build", "threads")):
        runs = collections.defaultdict(list)
        for _ in range(int(os.environ.get("ROUNDS", 3))):
            for tracer in to_start_and_stop:
                if load in SERVERS or tracer not in ONLY_FOR_SERVERS:
                    runs[tracer].append(run_once(pathlib.Path(name), load, tracer))
        report(load, runs)
