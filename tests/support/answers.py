"""The figures of tests/data/*.json, worked out from wakeflame's output."""

import json

from support import DATA, folded, info, samples

NAMES = sorted(path.stem for path in DATA.glob("*.json"))
EXACT = ("--state", "all", "--complete")


def expected(name):
    return json.loads((DATA / f"{name}.json").read_text())


def measured(trace, keys):
    """`keys` is an expected result, which says what to measure."""
    summary = info(trace)
    offcpu, offwake = folded("offcpu", trace, *EXACT), folded("offwake", trace, *EXACT)

    def by_waker(thread, waker):
        woken = offwake.of(thread).under("--")
        if waker == "interrupt":
            return woken.ending("[irq", "[softirq").total()
        return woken.where(lambda frames: frames[-1] == waker).total()

    def under(thread, frame):
        return offcpu.of(thread).under(frame).total()

    return {
        **{key: summary[key] for key in ("events", "gaps", "switches")},
        "offcpu_ns_total": offcpu.total(),
        "offcpu_ns": {thread: offcpu.of(thread).total() for thread in keys["offcpu_ns"]},
        "offcpu_ns_under": {key: under(*key.split()) for key in keys["offcpu_ns_under"]},
        "offcpu_ns_by_waker": {key: by_waker(*key.split()) for key in keys["offcpu_ns_by_waker"]},
        "burner_ticks": samples(trace).of("burner").total(),
    }
