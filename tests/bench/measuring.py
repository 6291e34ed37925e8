"""What the benchmarks share: timing a command, and a table of figures beside their targets."""

import collections
import subprocess
import tempfile
import time

from support import BUILD

FOLDER = BUILD / "bench"
Cost = collections.namedtuple("Cost", "seconds megabytes")


def measure(*command, runs=5):
    """The best time and the largest peak of memory."""
    times, peaks = [], []
    for _ in range(runs):
        with tempfile.NamedTemporaryFile("r") as usage:
            start = time.perf_counter()
            subprocess.run(
                ["/usr/bin/time", "-f", "%M", "-o", usage.name, *map(str, command)],
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                check=True,
            )
            times.append(time.perf_counter() - start)
            peaks.append(int(usage.read()) * 1024 / 1e6)
    return Cost(min(times), max(peaks))


def generate(name, *arguments):
    FOLDER.mkdir(exist_ok=True)
    with (FOLDER / name).open("wb") as out:
        subprocess.run([BUILD / "tests/generate", *map(str, arguments)], stdout=out, check=True)
    return FOLDER / name


def heading(text):
    print(f"\n{text}", flush=True)


def row(what, figure, target="", met=None):
    verdict = "" if met is None else "met" if met else "MISSED"
    print(f"  {what:<40} {figure:<44} {target:<24} {verdict}".rstrip(), flush=True)
