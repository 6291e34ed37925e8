"""Real guests with their hosts: kept recordings, or under `make check-pairs` fresh ones."""

import functools
import itertools
import json
import re

import pytest

from support import DATA, ROOT, findings, folded, pair, run

KEPT = DATA / "pairs"
recorded = functools.cache(pair.record)


@pytest.fixture
def files(request):
    """Gives the guest's recording of a case such as xen/disk, and then the host's options."""

    def of(case):
        kind, name = case.split("/")
        is_fresh = kind in request.config.getoption("boot").split(",")
        return pair.files(recorded(kind) if is_fresh else KEPT / kind, name)

    return of


def first_finding(files):
    found = findings(*files)[0]
    print(found["text"])
    return found


def steal_of(thread, *files):
    return folded("wall", *files).of(thread).under("[steal]")


@pytest.mark.parametrize("case", ["xen/disk", "xen/volume", "kvm/disk"])
def test_the_neighbour_at_the_disk_is_named_first(files, case):
    first = first_finding(files(case))
    assert first["group"] == "writer" and first["share"] > 0.5
    assert first["cause"] == dict(group="hog", site=None, resource="[disk vdc]", machine="host")


@pytest.mark.parametrize("case", ["xen/cpu", "xen/unsteady", "kvm/cpu"])
def test_so_is_the_neighbour_at_the_cpu(files, case):
    both = pair.files(KEPT / "xen", "unsteady") if "unsteady" in case else files(case)
    first = first_finding(both)
    assert first["group"] == "burner" and first["ns"] > 0.75 * steal_of("burner", both[0]).total()
    assert first["cause"] == dict(group="hog", site=None, resource="[steal]", machine="host")


def test_each_vcpu_has_its_own_neighbour(files):
    for thread, neighbour in ("left", "hog"), ("right", "[domain rival]"):
        lost = steal_of(thread, *files("xen/two"))
        assert lost.ending(neighbour).total() > 0.5 * lost.total() > 0
    assert not steal_of("left", *files("xen/two")).ending("[domain rival]")


@pytest.mark.parametrize(
    "case, thread", [("xen/disk-alone", "writer"), ("xen/cpu-alone", "burner")]
)
def test_a_guest_that_is_alone_has_no_neighbour(files, case, thread):
    found = findings(*files(case), "--comm", thread)
    assert found and not [each for each in found if "hog" in each["text"]]
    assert sum(each["share"] for each in found if each["cause"]["machine"]) < 0.5


def test_a_file_is_not_followed(files):
    assert (
        "chains end at [disk xvdd]: in the host it is a file"
        in run("why", *files("xen/file")).stdout
    )


@pytest.mark.parametrize("case", ["xen/volume", "xen/two", "kvm/disk", "kvm/cpu"])
@pytest.mark.parametrize("view", ["chain", "critical", "wall"])
def test_the_guests_totals_stay_the_same(files, case, view):
    assert folded(view, *files(case)).total() == folded(view, files(case)[0]).total() > 0


@pytest.mark.parametrize(
    "case, name", [("xen/cpu", "cpu"), ("xen/cpu", "estimated"), ("kvm/cpu", "cpu")]
)
def test_steal_agrees_with_proc_stat(files, case, name):
    """The command prints the counts of the one CPU that it keeps busy, before and after."""
    trace = files(case)[0].with_name(f"{name}.wft")
    rows = [row.split() for row in trace.with_suffix(".out").read_text().splitlines()]
    before, after = (int(row[8]) * 10**7 for row in rows if row[0] == "cpu0")
    first, *_, last = re.findall(r'^(\S+) .* rename .*"grep"', run("dump", trace).stdout, re.M)
    lines = folded("oncpu", trace, "--all", "--cpu", 0, "--from", f"@{first}", "--to", f"@{last}")
    print(f"{lines.under('[steal]').total() / (after - before):.3f} of /proc/stat's")
    assert lines.under("[steal]").total() == pytest.approx(after - before, rel=0.05)
    assert ("is an estimate" in run("why", trace).stdout) == (name == "estimated")


def test_the_offset_is_the_same_in_every_recording_of_one_boot(files):
    joins = [
        json.loads(run("info", "--json", *files(f"xen/{name}")).stdout)["joined"]
        for name in ("disk", "cpu", "two")
    ]
    for one, other in itertools.combinations(joins, 2):
        assert abs(one["offset_ns"] - other["offset_ns"]) <= one["bound_ns"] + other["bound_ns"]
    assert all(each["domain"] == "guest" and each["bound_ns"] < 5 * 10**6 for each in joins)


def test_no_guests_recording_matches_another_of_the_hosts(files):
    cases = "xen/disk-alone xen/disk xen/cpu-alone xen/cpu xen/two kvm/disk kvm/cpu".split()
    for guest, host in itertools.permutations(map(files, cases), 2):
        assert "the recordings do not" in run("info", guest[0], *host[1:], status=1).stderr


def test_two_guests_whose_ticks_keep_step_are_not_taken_for_one(files):
    assert "the recordings do not" in run("info", *files("strangers/ticks"), status=1).stderr


def test_the_guide_shows_what_why_says():
    guide = " ".join((ROOT / "docs/xen.md").read_text().split())
    disk, cpu = pair.files(KEPT / "xen", "disk"), pair.files(KEPT / "xen", "cpu")
    for both in disk[:1], disk, cpu:
        assert findings(*both)[0]["text"] in guide
