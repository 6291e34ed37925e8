"""What the benchmarks share: timing a command, and a table of figures beside their targets."""

import atexit
import collections
import os
import resource
import subprocess
import tempfile
import time

from support import BUILD

FOLDER = BUILD / "bench"
Cost = collections.namedtuple("Cost", "seconds megabytes cpu_seconds")
MISSED = []


@atexit.register
def fail_if_missed():
    """A benchmark goes on after a miss, so that it still gives its other figures."""
    if MISSED:
        print(f"\nTargets missed: {len(MISSED)}", flush=True)
        os._exit(1)


def cpu_time_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(*command, runs=5):
    """The best times and the largest peak of memory."""
    times, peaks, cpu_times = [], [], []
    for _ in range(runs):
        with tempfile.NamedTemporaryFile("r") as usage:
            start, cpu_start = time.perf_counter(), cpu_time_of_children()
            subprocess.run(
                ["/usr/bin/time", "-f", "%M", "-o", usage.name, *map(str, command)],
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                check=True,
            )
            times.append(time.perf_counter() - start)
            cpu_times.append(cpu_time_of_children() - cpu_start)
            peaks.append(int(usage.read()) * 1024 / 1e6)
    return Cost(min(times), max(peaks), min(cpu_times))


def generate(name, *arguments):
    FOLDER.mkdir(exist_ok=True)
    with (FOLDER / name).open("wb") as out:
        subprocess.run([BUILD / "tests/generate", *map(str, arguments)], stdout=out, check=True)
    return FOLDER / name


def heading(text):
    print(f"\n{text}", flush=True)


def row(what, figure, target="", met=None):
    if met is not None and not met:
        MISSED.append(what)
    verdict = "" if met is None else "met" if met else "MISSED"
    print(f"  {what:<40} {figure:<44} {target:<24} {verdict}".rstrip(), flush=True)
