"""Real programs on this machine's own kernel, with default settings. It needs root."""

import os
import pathlib
import signal
import subprocess
import tempfile
import time

import pytest

from support import WAKEFLAME, folded, need, output, run, samples
from support.unwinding import events, is_whole, peers_stacks, short_share

HERE = pathlib.Path(__file__).parent
PROGRAMS = "python3 perl cc1plus postgres mariadbd nginx redis-server orders ledger".split()
COMPILERS = {
    "orders": ["g++", "-O2", "-pthread", HERE / "programs/orders.cpp"],
    "ledger": ["rustc", "-C", "opt-level=2", HERE / "programs/ledger.rs"],
}
MOST_SHORT = 0.02


@pytest.fixture(params=PROGRAMS)
def load(request, monkeypatch):
    """The program's name, and the command that records it."""
    name = request.param
    # The servers' users must be able to write here.
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        monkeypatch.chdir(folder)
        if name in COMPILERS:
            output(need(COMPILERS[name][0]), *COMPILERS[name][1:], "-o", name)
        yield name, ["record", "--only", "-o", "load.wft", "--", HERE / "loads.sh", name]


def test_stacks_are_whole(load):
    name, recording = load
    run(*recording)
    options = "load.wft", "--by", "process"
    sampled, waited = (
        lines.where(lambda frames: frames[0].rpartition("-")[0] == name)
        for lines in (samples(*options), folded("offcpu", *options))
    )
    print(
        f"\n{name}: {short_share(sampled):.2%} of {sampled.total()} samples and",
        f"{short_share(waited):.2%} of {waited.total() / 1e9:.1f} s of waiting are short",
    )
    assert sampled.total() > 100
    assert short_share(sampled) <= MOST_SHORT and short_share(waited) <= MOST_SHORT


def test_deep_waits_just_after_a_burst_have_copies_of_their_own(tmp_path):
    program, trace = tmp_path / "bursts", tmp_path / "bursts.wft"
    output("gcc", "-O2", HERE / "programs/bursts.c", "-o", program)
    run("record", "--only", "-o", trace, "--", program)
    deep = [
        event
        for event in events(trace)
        if "state=S" in event.fields and any(name == "wait_deeply" for _, name in event.frames)
    ]
    exact = [e for e in deep if "inferred" not in e.fields and e.frames[-1][1] == "main"]
    print(f"\nafter bursts: {len(exact)} of {len(deep)} deep waits are whole and exact")
    assert len(exact) >= (1 - MOST_SHORT) * len(deep) > 90


def descendants(pid):
    for children in pathlib.Path(f"/proc/{pid}/task").glob("*/children"):
        for child in children.read_text().split():
            yield int(child)
            yield from descendants(child)


def look_while_stopped(pid):
    """Each thread's stack as eu-stack has it, and the times between which they were stopped."""
    start = time.monotonic()
    os.kill(pid, signal.SIGSTOP)
    try:
        time.sleep(0.02)
        text = subprocess.run(
            [need("eu-stack"), "-q", "-n", "0", "-p", str(pid)], capture_output=True, text=True
        )
        return start, time.monotonic(), peers_stacks(text.stdout) if text.returncode == 0 else {}
    finally:
        os.kill(pid, signal.SIGCONT)


def test_stopped_threads_have_the_stacks_that_eu_stack_finds(load):
    name, recording = load
    recorder, looks = subprocess.Popen([WAKEFLAME, *recording], stdout=subprocess.DEVNULL), []
    while recorder.poll() is None:
        time.sleep(0.1)
        try:
            for pid in list(descendants(recorder.pid))[-2:]:
                if pathlib.Path(f"/proc/{pid}/comm").read_text().strip() == name:
                    looks.append(look_while_stopped(pid))
        except (FileNotFoundError, ProcessLookupError):
            continue
    # Where the budget skips a stop's stack, the recorder reads it from /proc, as a sleeper's.
    stops = [e for e in events("load.wft") if "state=T" in e.fields or e.kind == "sleeper"]
    results = []
    for start, end, stacks in looks:
        for tid, peers in stacks.items():
            own = [stop for stop in stops if stop.tid == tid and start < stop.time < end]
            if own:
                results.append(is_whole(own[-1].frames, peers))
    print(f"\n{name}: {len(results)} stacks agree, and {sum(results)} of them are whole")
    assert len(results) >= 10
