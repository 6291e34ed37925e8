"""The critical path of real parallel programs, checked by halving what is on it and beside it.

In the steady guest the jobs sleep. `make check-critical` has them burn two CPUs in real time.
"""

import json

import pytest

from support import causes, folded, guest as guests, run

PROGRAMS = "make", "ninja", "xargs"
PLANTED_NS = 4e9
kinds = pytest.mark.parametrize(
    "kind", ["make", "ninja", "xargs", "background", "pipeline", "barrier"]
)


def boot_early():
    return guests.boot("steady", ["parallel"], PROGRAMS)


@pytest.fixture(scope="module")
def runs(request, steady):
    if request.config.getoption("burn"):
        return request.getfixturevalue("boot_alone")("6.1", ["parallel"], PROGRAMS)
    return steady


def planted(kind):
    return "slow" if kind == "barrier" else "workload huge.c"


def elapsed(runs, name):
    """By the thread table, which knows nothing of the path."""
    table = json.loads(run("threads", "--json", runs.step(f"parallel/{name}").trace).stdout)
    first = min(table["threads"], key=lambda row: row["tid"])
    return sum(first[f"{state}_ns"] for state in ("running", "runnable", "blocked", "unknown"))


@kinds
def test_the_widest_tower_is_the_planted_one(runs, kind):
    lines = folded("critical", runs.step(f"parallel/{kind}").trace)
    tower = lines.where(lambda frames: frames[1:3] == ["--", planted(kind)]).total()
    print(f"{kind}: {tower / 1e9:.2f} of {lines.total() / 1e9:.2f} s")
    assert lines.total() == elapsed(runs, kind)
    assert tower > 0.9 * PLANTED_NS and tower > lines.total() / 2


@kinds
def test_only_halving_the_tower_shortens_the_run(runs, kind):
    whole, on_path, beside = (
        elapsed(runs, kind + ending) for ending in ("", "-slow-halved", "-rest-halved")
    )
    print(f"{kind}: {whole / 1e9:.2f} s; halved {on_path / 1e9:.2f}; the rest {beside / 1e9:.2f}")
    assert on_path < 0.75 * whole and beside > 0.9 * whole


@kinds
def test_why_opens_with_the_planted_part(runs, kind):
    text = run("why", runs.step(f"parallel/{kind}").trace).stdout
    heading, first, *_ = text.split("\n\n")[1].splitlines()
    assert heading.startswith("The critical path") and f"%  {planted(kind)}, " in first


def test_other_arguments_name_a_step_only_when_asked_for(runs):
    trace = runs.step("parallel/make").trace
    for view in ["critical", "--format", "folded"], ["why"]:
        assert "job 4000" not in run(*view, trace).stdout
        assert "workload job 4000 huge.c" in run(*view, trace, "--arguments").stdout


def test_a_pools_convoy_is_one_finding(runs):
    held = causes(runs.step("parallel/convoy").trace)[0]
    convoy = "contender-* for a mutex [futex wanted] in nap_under_lock, held by another contender-*"
    assert held[0].startswith(convoy)
    assert any(cause.startswith(f"{convoy} ← nanosleep") for cause in held)
