"""A kernel whose clocksource is jiffies."""

import pytest

from support import folded, guest as guests


def boot_early():
    return guests.boot("coarse", ["coarse"])


@pytest.mark.parametrize("name", ["budget", "only"])
def test_events_that_tie_keep_their_user_stacks(steady, name):
    step = steady.step(f"coarse/{name}")
    assert "clocksource is jiffies" in step.err
    waits = folded("offwake", step.trace, "--state", "S").of("client").under("pipe_read")
    assert waits.total() > 0.9e9
    assert waits.under(*guests.CLIENTS_WAIT) == waits
