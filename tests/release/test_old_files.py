"""Recordings of every released format version give the results that they gave then."""

import json
import lzma

import pytest

from support import DATA, run

RECORDINGS = sorted((DATA / "released").glob("format-*.wft"))


def test_there_is_one_of_the_version_that_is_written_now():
    run("convert", "-o", "now.wft", RECORDINGS[0])
    with open("now.wft", "rb") as now:
        assert now.read(12) in [path.read_bytes()[:12] for path in RECORDINGS]


def without_new_keys(now, then):
    if isinstance(then, dict):
        return {key: without_new_keys(now[key], then[key]) for key in then}
    if isinstance(then, list):
        return [without_new_keys(*pair) for pair in zip(now, then, strict=True)]
    return now


@pytest.mark.parametrize("recording", RECORDINGS, ids=lambda path: path.name)
def test_it_opens_whole_and_converts_without_change(recording):
    expected = json.loads(lzma.decompress(recording.with_suffix(".json.xz").read_bytes()))
    run("convert", "-o", "again.wft", recording)
    facts = expected.pop("info --json")
    assert facts.items() <= json.loads(run("info", "--json", recording).stdout).items()
    assert len(expected) > 5
    for command, lines in expected.items():
        for path in recording, "again.wft":
            text = run(*command.split(), path).stdout
            if "--json" in command:
                then = json.loads("".join(lines))
                assert without_new_keys(json.loads(text), then) == then, command
            else:
                assert text.splitlines() == lines, command
