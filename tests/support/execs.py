"""The execs in a recording, with their arguments."""

import collections

from support import wft

Exec = collections.namedtuple("Exec", "tid file arguments subject")


def execs_in(trace):
    """`arguments` and `subject` are None where they are absent."""
    events = wft.Recording(trace.read_bytes()).events
    found = {(e["tid"], e["time"]): e for e in events if e["type"] == wft.ARGUMENTS}
    execs = []
    for event in (event for event in events if event["type"] == wft.EXEC):
        own = found.get((event["tid"], event["time"]), {})
        execs.append(
            Exec(event["tid"], event["other_name"], own.get("other_name"), own.get("name") or None)
        )
    return execs


def named_rightly(execs, lifetime=5000):
    """Those children of `workload execs` that have a subject. None may have anything wrong."""
    for each in execs:
        assert each.arguments in (None, f"linger {lifetime} --password hunter2 {each.tid}.c")
        assert each.subject in (None, f"{each.tid}.c")
    return [each for each in execs if each.subject]
