"""Rotation, record --min-wait, and dumps for the waits that hold work up."""

import datetime
import json
import os
import pathlib
import re

import pytest

from support import causes, folded, guest as guests, info, need, output, run, wft

boot_early = guests.boot_for_small_modules
GO_ENVIRONMENT = {**os.environ, "TZ": "UTC"}


def files_of(step):
    return sorted(step.folder.glob(f"{step.name}-*.wft*"))


@pytest.fixture
def parts(steady):
    return files_of(steady.step("days/rotated"))


def test_each_part_is_whole_and_starts_where_the_last_ended(steady, parts):
    assert len(parts) >= 5
    assert [path.name for path in parts] == [f"rotated-{n + 1:06}.wft" for n in range(len(parts))]
    summaries = list(map(info, parts))
    for path, summary, later in zip(parts, summaries, summaries[1:]):
        assert (summary["truncated"], summary["warnings"]) == (False, [])
        assert summary["duration_ns"] == 10**9 == later["start_ns"] - summary["start_ns"]
        assert {line.split(";")[0] for line in folded("offcpu", path)} >= {"client", "server"}
    total = sum(summary["events"] for summary in summaries)
    assert f"Recorded {total:,} events" in steady.step("days/rotated").err


def switches_of_chain(*files):
    run("convert", "-o", "joined.wft", *reversed(files))
    switches = wft.events_of(pathlib.Path("joined.wft"), wft.SWITCH)
    own = [event for event in switches if event["name"] in ("client", "server")]
    return [(e["tid"], e["other"], e["detail"], *(e["user_stack"] or ())) for e in own]


def up_to_a_cut(*switches):
    """Without the frames that either recorder says it did not reach."""
    cuts = [len(switch) - 1 for switch in switches if switch[-1] == (0, "[truncated]")]
    return [switch[: min(cuts, default=None)] for switch in switches]


def test_the_parts_hold_every_frame_that_one_long_file_does(steady):
    parts = files_of(steady.step("days/copied"))
    switches = switches_of_chain(*parts)
    assert switches == switches_of_chain(steady.step("days/long-copied").trace)
    assert len(parts) >= 5 and len(switches) >= 4 * 200


def test_the_parts_hold_what_one_long_file_does(steady, parts):
    expected = switches_of_chain(steady.step("days/long").trace)
    for pair in zip(switches_of_chain(*parts), expected, strict=True):
        of_parts, of_long = up_to_a_cut(*pair)
        assert of_parts == of_long
    client = "--comm", "^client$", "--state", "S"
    ours, long = folded("chain", *parts, *client), folded(
        "chain", steady.step("days/long").trace, *client
    )
    assert ours.total() == pytest.approx(long.total(), rel=0.002) and ours.total() > 4e9
    assert not ours.under("[before trace]")


@pytest.mark.parametrize("view", ["offcpu", "offwake", "chain", "wall", "runq"])
def test_the_parts_read_as_one_trace_and_their_own_totals_add_up(parts, view):
    run("convert", "-o", "joined.wft", *parts)
    together = folded(view, *parts)
    assert together == folded(view, "joined.wft")
    assert together.total() == sum(folded(view, path).total() for path in parts)
    assert together.total() == folded(view, *parts, "--by-file").total()


def test_a_missing_part_is_not_papered_over(parts):
    gapped = parts[:2] + parts[3:]
    assert folded("wall", *gapped).total() == sum(folded("wall", path).total() for path in gapped)
    assert "a part between them is missing" in run("why", *gapped, status=2).stderr
    assert "it is the same part" in run("why", parts[0], parts[0], status=2).stderr
    assert "wakeflame chain FILES " in run("why", *parts).stdout
    assert causes(*parts) == causes(*reversed(parts)) != ([], [])


def test_a_damaged_part_ends_the_trace_and_is_named(parts, tmp_path):
    cut = tmp_path / "cut.wft"
    cut.write_bytes(parts[2].read_bytes()[:-200])
    summary = json.loads(run("info", "--json", *parts[:2], cut, *parts[3:]).stdout)
    assert summary["truncated"] and 2e9 <= summary["duration_ns"] <= 3e9
    assert any("cut.wft" in warning for warning in summary["warnings"])


def test_keep_deletes_only_this_recordings_old_files(steady):
    names = [path.name for path in files_of(steady.step("days/kept"))]
    assert names == ["kept-000007.wft", "kept-000011.wft", "kept-000012.wft"]


def test_a_killed_recorders_last_file_opens_and_is_not_taken_for_whole(steady):
    *whole, last = files_of(steady.step("days/killed", 128 + 9))
    assert len(whole) >= 2 and not any(info(path)["truncated"] for path in whole)
    assert last.name.endswith(".wft.part") and info(last)["truncated"]


def test_pprof_says_when_and_where_a_part_was_recorded(parts):
    starts = []
    for path in parts[:2]:
        run("offcpu", path, "-o", "part.pprof")
        raw = output(need("go"), "tool", "pprof", "-raw", "part.pprof", env=GO_ENVIRONMENT)
        date = re.search(r"^Time: (\S+ [\d:]+)(\.\d+)? \+0000", raw, re.M)
        assert date[1].replace(" ", "T") + "Z" == info(path)["recorded"]
        starts.append(datetime.datetime.fromisoformat(date[1]).timestamp() + float(date[2] or 0))
        assert re.search(r"^Duration: 1s$", raw, re.M)
        assert f"host:[{info(path)['host']}]" in raw
    assert starts[1] - starts[0] == pytest.approx(1, abs=0.01)


def test_min_wait_keeps_just_the_long_waits_stacks_and_every_time_and_waker(steady):
    brief, whole = (steady.step(f"days/{name}").trace for name in ("brief", "all"))
    short = folded("offwake", brief, "--max-wait", "9999999ns", "--complete", "--state", "S")
    assert short.under("[no stack]", "--") == short
    long = folded("offwake", brief, "--min-wait", "10ms", "--state", "S")
    assert not long.under("[no stack]")
    assert long.of("client").under(*guests.CLIENTS_WAIT) == long.of("client") != {}

    def wakers(trace):
        rows = json.loads(run("threads", "--json", "--by", "name", trace).stdout)["threads"]
        return {row["name"]: row["main_waker"] for row in rows if row["switches"] > 15}

    assert wakers(brief) == wakers(whole) and len(wakers(whole)) >= 4
    assert "kept only those of waits from 10.0 ms on" in run("offcpu", brief).stderr
    assert info(brief)["warnings"] == [] and info(brief)["min_wait_ns"] == 10**7


def reasons(steady, name):
    dumps = files_of(steady.step(f"days/{name}"))
    return {re.search(r"for (\S+) \(", info(dump)["dump"])[1] for dump in dumps}


@pytest.mark.parametrize(
    "name, threads",
    [("idle", ""), ("any", "forker"), ("lock", "sleeper"), ("reply", "client"), ("others", "")],
)
def test_only_a_wait_that_holds_work_up_causes_a_dump(steady, name, threads):
    assert reasons(steady, name) == set(threads.split())
