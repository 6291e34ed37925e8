"""Runs each cmocka program as one test."""

import pathlib
import subprocess

import pytest

from support import WAKEFLAME


@pytest.mark.parametrize(
    "name", sorted(p.stem for p in pathlib.Path(__file__).parent.glob("test_*.c"))
)
def test_program(name):
    done = subprocess.run(
        [WAKEFLAME.parent / "tests" / name], capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0 and "PASSED" in done.stderr, done.stdout + done.stderr
