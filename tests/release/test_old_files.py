"""Recordings of every released format version give the results that they gave then."""

import functools
import hashlib
import json
import lzma

import pytest

from support import DATA, Lines, run, wft

RELEASED = DATA / "released"
RECORDINGS = sorted(RELEASED.glob("format-*.wft"))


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


def check_but_for_steal(now, then):
    """0.1.0 charged steal to the stacks that lost it."""
    assert now.total() == then.total()
    assert now - now.under("[steal]") <= then


@functools.cache
def spared_threads(recording):
    return {
        event["name"]
        for event in wft.Recording(recording.read_bytes()).events
        if event["type"] == wft.SWITCH and event["tid"] and not event["stack"]
    }


def check_but_for_estimates(now, then, spared):
    """Which sample stands in for a skipped stack is not in the file, and may be chosen better."""
    for thread in {line.split(";")[0] for line in now + then}:
        assert now.of(thread).total() == then.of(thread).total()
    assert now.where(spared.isdisjoint) == then.where(spared.isdisjoint)
    assert (now & then).total() >= 0.97 * then.total()


@pytest.mark.parametrize("digest", sorted(RELEASED.glob("*.sha256")), ids=lambda path: path.name)
def test_a_long_recording_has_every_event_and_stack_that_it_had(digest):
    run("convert", "-o", "again.wft", recording := RELEASED / f"{digest.name.split('.')[0]}.wft")
    for path in recording, "again.wft":
        events = run("dump", path).stdout.encode()
        assert hashlib.sha256(events).hexdigest() == digest.read_text().strip()


@pytest.mark.parametrize("recording", RECORDINGS, ids=lambda path: path.name)
def test_it_opens_whole_and_converts_without_change(recording):
    expected = json.loads(lzma.decompress(recording.with_suffix(".json.xz").read_bytes()))
    run("convert", "-o", "again.wft", recording)
    facts = expected.pop("info --json")
    assert facts.items() <= json.loads(run("info", "--json", recording).stdout).items()
    assert len(expected) > 5
    for command, lines in expected.items():
        for path in recording, "again.wft":
            done = run(*command.split(), path)
            text = done.stdout
            if "--json" in command:
                now, then = json.loads(text), json.loads("".join(lines))
                assert set(then.pop("warnings")) <= set(now["warnings"])
                assert without_new_keys(now, then) == then, command
            elif "[steal]" in text and "[steal]" not in "".join(lines):
                check_but_for_steal(Lines.parse(text), Lines.parse("\n".join(lines) + "\n"))
            elif "estimated from samples" in done.stderr:
                then = Lines.parse("\n".join(lines) + "\n")
                check_but_for_estimates(Lines.parse(text), then, spared_threads(recording))
            else:
                assert text.splitlines() == lines, command
