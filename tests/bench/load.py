"""The default recording on a very busy system and on an idle one, in a guest."""

import re

from measuring import heading, row
from support import guest, info, run

results = guest.boot("6.1", ["load"], ["perf"])
heading("With default settings, on two CPUs")
busy = info(results.step("load/messaging").trace)
lost = busy["lost_events"] + busy["lost_user_stacks"]
row("perf bench sched messaging", f"{busy['events']:,} events, {lost} lost", "none lost", not lost)
idle = results.step("load/idle")
rate = len(
    re.findall(
        r"waking .*woken_name=\"wakeflame",
        run(
            "dump",
            idle.trace,
        ).stdout,
    )
) / (info(idle.trace)["duration_ns"] / 1e9)
extra = (idle.measured("recording", "switches") - idle.measured("before", "switches")) / 2 / 10
row(
    "an idle system's recording",
    f"{rate:.1f} wakeups a second; {extra:.1f} with others'",
    "at most 20",
    max(rate, extra) <= 20,
)
