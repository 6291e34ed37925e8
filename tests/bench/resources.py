"""What resources add to PostgreSQL's file and to a system call, on this machine. It needs root."""

import os
import re
import statistics
import tempfile

from measuring import heading, row
from support import BUILD, ROOT, info, run

WITHOUT = "--without", "descriptors,block,work,stalls,tcp,cgroups"
ROUNDS = 3


def bytes_for_a_switch(host, *options):
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        trace = f"{folder}/load.wft"
        load = ROOT / "tests/real/loads.sh", "postgres", host
        run("record", "--only", "--budget", 0, "-o", trace, *options, "--", *load, cwd=folder)
        return os.path.getsize(trace) / info(trace)["switches"]


def system_call_ns(*options):
    command = BUILD / "tests/workload", "system-calls", 1000000
    said = run("record", "--only", "-o", BUILD / "bench/calls.wft", *options, "--", *command).stdout
    return int(re.search(r"call_ns (\d+)", said)[1])


heading("Resources, with --only on this machine")
for name, host in ("a Unix socket", ""), ("TCP", "127.0.0.1"):
    pairs = [(bytes_for_a_switch(host), bytes_for_a_switch(host, *WITHOUT)) for _ in range(ROUNDS)]
    ours, plain = map(statistics.median, zip(*pairs))
    figure = f"{ours:.2f} bytes a switch, {plain:.2f} without: {ours / plain - 1:+.1%}"
    row(f"The file of pgbench over {name}", figure, "at most 25% more", ours <= 1.25 * plain)

(BUILD / "bench").mkdir(exist_ok=True)
traced, plain = (min(system_call_ns(*each) for _ in range(ROUNDS)) for each in ((), WITHOUT))
row("A system call while closes are traced", f"{traced} ns, {plain} without")
