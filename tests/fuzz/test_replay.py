"""Replays the fuzzers' seeds and all that they have found, under ASan and UBSan."""

import os

import pytest

from support import BUILD, fuzzing, make, need


@pytest.fixture(scope="module")
def seeds(tmp_path_factory):
    need("clang")
    make(f"O={BUILD}", "fuzzer")
    folder = tmp_path_factory.mktemp("seeds")
    fuzzing.write_seeds(folder)
    return folder


@pytest.mark.parametrize("target", fuzzing.TARGETS)
def test_no_sanitizer_objects(seeds, target):
    files = [*(seeds / target).iterdir(), *(fuzzing.FUZZ / "found").glob(f"{target}-*")]
    done = fuzzing.fuzz(target, *files, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("Executed ") == len(files) > 0


def test_every_finding_belongs_to_a_target():
    names = os.listdir(fuzzing.FUZZ / "found")
    assert names and all(name.split("-")[0] in fuzzing.TARGETS for name in names)
