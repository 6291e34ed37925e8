"""Records real software in guests, each case with a planted cause or with none."""

import pytest

from support import diagnose, field


@pytest.mark.parametrize("case", field.CASES)
def test_why_finds_what_was_planted(case):
    folder = field.record(case)
    result, truth = diagnose(folder / "trace.wft"), (folder / "truth").read_text()
    found = field.held(result)
    print(f"\n{case}: {found[0]['text'] if found else ''}\n{truth}", end="")
    assert field.faults(case, result, folder / "truth") == []
    if "lock_share" in truth:
        field.check_lock_share(folder / "trace.wft", truth)
