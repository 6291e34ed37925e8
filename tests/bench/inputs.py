"""perf.data to folded stacks beside `perf script` alone, and memory against an input's length."""

import os
import subprocess
import sys

from measuring import FOLDER, heading, measure, row
from support import ROOT, WAKEFLAME, info, need

PYTHON = """import json, sys, time, zlib
end = time.time() + float(sys.argv[1])
while time.time() < end:
    zlib.compress(json.dumps(json.loads(json.dumps([{"a": str(j)} for j in range(9999)]))).encode())
"""


def record(name, options, command):
    quiet = dict(stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    subprocess.run([need("perf"), "record", "-o", name, *options.split(), "--", *command], **quiet)
    return name


def compare(what, data, target):
    # Otherwise perf runs addr2line, which takes minutes for a compiler.
    theirs = measure("perf", "script", "--no-inline", "-i", data, runs=3)
    ours = measure(WAKEFLAME, "oncpu", data, "-f", "folded", runs=3)
    ratio = theirs.seconds / ours.seconds
    figure = f"{ours.seconds:.2f} s, {ours.megabytes:.0f} MB; {ratio:.1f} times perf script"
    row(f"{what}, {info(data)['samples']:,} samples", figure, str(target), ratio >= target)


FOLDER.mkdir(exist_ok=True)
os.chdir(FOLDER)
os.environ["HOME"] = str(FOLDER)
python = [sys.executable, "-c", PYTHON, "30"]
build = ["sh", "-c", f"rm -rf built; make -s -j2 -C {ROOT} O=$PWD/built $PWD/built/libwakeflame.a"]
go = ["sh", "-c", "rm -rf go-cache; GOCACHE=$PWD/go-cache CGO_ENABLED=0 go build net/http go/types"]
heading("perf.data to folded stacks")
for name, command in ("Go's compiler", go), ("Python", python), ("gcc", build):
    compare(f"{name}, -g", record("chains.data", "-g -F 15000", command), 5)
    compare(f"{name}, DWARF", record("dwarf.data", "--call-graph dwarf -F 3000", command), 10)

heading("Memory of offcpu, for a recording and for one ten times as long")
events = "-g --switch-events -e sched:sched_switch -e sched:sched_waking -m 16M"
peaks = {"perf.data": [], "perf.txt": []}
for rounds in 20000, 200000:
    record("perf.data", events, ["perf", "bench", "sched", "pipe", "-l", str(rounds)])
    subprocess.run("perf script --ns --show-switch-events >perf.txt 2>/dev/null", shell=True)
    for name, sizes in peaks.items():
        sizes.append(measure(WAKEFLAME, "offcpu", name, runs=1).megabytes)
for name, (short, long) in peaks.items():
    row(name, f"{short:.0f} MB, then {long:.0f} MB", "no growth", long < 1.2 * short)
for name in "chains.data", "dwarf.data", *peaks:
    os.unlink(name)
