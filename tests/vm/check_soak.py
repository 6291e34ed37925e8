"""An hour of a guest's time, with rotation and churning processes."""

import dataclasses
from statistics import median

import pytest

from support import folded, guest as guests, info


@pytest.fixture(scope="module")
def soak():
    machine = dataclasses.replace(
        guests.MACHINES["steady"], minutes=90, arguments="SCENARIO_SECONDS=4000"
    )
    return guests.boot("steady", ["soak"], machine=machine).step("soak/soak")


@pytest.mark.parametrize("column, slack", [(0, 500), (1, 0), (2, 4)], ids=["kB", "fds", "maps"])
def test_nothing_grows(soak, column, slack):
    minutes = [int(line.split()[column]) for line in soak.text("use").splitlines()]
    print(minutes)
    assert len(minutes) == 60 and median(minutes[-20:]) <= median(minutes[5:25]) + slack


def test_every_file_is_whole_and_none_is_missing(soak):
    parts = sorted(soak.folder.glob("soak-*"))
    summaries = list(map(info, parts))
    print(soak.err)
    assert len(parts) > 60
    for summary, later in zip(summaries, summaries[1:]):
        assert (summary["truncated"], summary["lost_events"]) == (False, 0)
        assert summary["duration_ns"] == 60e9 == later["start_ns"] - summary["start_ns"]
    assert f"Recorded {sum(summary['events'] for summary in summaries):,} events" in soak.err
    assert folded("wall", *parts).total() == sum(folded("wall", part).total() for part in parts)
    last = folded("offwake", parts[-2], "--state", "S").of("client").under("pipe_read")
    assert last.under(*guests.CLIENTS_WAIT).total() > 0.9 * last.total() > 0
