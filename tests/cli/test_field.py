"""Recordings of real software with planted causes. `make check-field` records them afresh."""

import re

import pytest

from support import DATA, diagnose, field, run

RECORDED = DATA / "field"


@pytest.mark.parametrize("case", field.CASES)
def test_why_finds_what_was_planted(case):
    result = diagnose(RECORDED / f"{case}.wft")
    assert field.faults(case, result, RECORDED / f"{case}.truth") == []


def test_the_lock_share_is_that_of_postgresqls_own_wait_events():
    field.check_lock_share(RECORDED / "hot-row.wft", (RECORDED / "hot-row.truth").read_text())


@pytest.mark.parametrize("case", ["slow-backend", "healthy-nginx"])
def test_the_recorder_is_no_finding(case):
    found = run("why", "--json", RECORDED / f"{case}.wft").stdout
    assert '"client"' in found and not re.search("wakeflame-recor|wf-watchdog", found)
