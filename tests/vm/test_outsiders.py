"""What --only keeps of the processes around its target."""

import pytest

from support import guest as guests, wft

boot_early = guests.boot_for_storms


def names_in(trace):
    return {event["tid"]: event["name"] for event in wft.events_of(trace, wft.SWITCH)}


def threads_read_from_proc(trace):
    names = names_in(trace)
    return {names.get(event["tid"]) for event in wft.events_of(trace, wft.SLEEPER, wft.RESOURCE)}


@pytest.mark.parametrize("target", ["server", "shop", "ftrace"])
def test_nothing_is_read_of_an_outsiders_wait(steady, target):
    volley, loopback = (
        steady.step(f"outsiders/{load}-{target}").trace for load in ("volley", "loopback")
    )
    assert threads_read_from_proc(volley) == {"server"}
    assert threads_read_from_proc(loopback) <= {"server"}
    for trace in volley, loopback:
        stacks = [
            e["user_stack"] for e in wft.events_of(trace, wft.SWITCH) if e["name"] == "client"
        ]
        assert stacks and not any(address for stack in stacks for address, _ in stack or ())


def segments_by_owner(step):
    """The target's and the outsiders'."""
    port = int((step.folder / "outsiders.port").read_text())
    segments = wft.events_of(step.trace, wft.TCP_SEGMENT)
    theirs = [segment for segment in segments if port in divmod(segment["value"], 1 << 16)]
    return len(segments) - len(theirs), len(theirs)


def wakings_by_own_data(trace):
    children = {fork["other"] for fork in wft.events_of(trace, wft.FORK)}
    wakings = [e for e in wft.events_of(trace, wft.WAKING) if e["other"] in children]
    return [e for e in wakings if "tcp_rcv_established" in (name for _, name in e["stack"] or ())]


@pytest.mark.parametrize("name", ["beside", "beside-no-irq", "beside-by-option"])
def test_an_outsiders_connection_is_not_stored_though_its_packets_land_on_the_target(steady, name):
    assert segments_by_owner(steady.step("outsiders/beside-all"))[1] >= 4
    step = steady.step(f"outsiders/{name}")
    own, theirs = segments_by_owner(step)
    assert theirs == 0 and own >= len(wakings_by_own_data(step.trace)) >= 25


def test_an_orphan_of_the_target_is_no_outsider(steady):
    assert "client" in threads_read_from_proc(steady.step("outsiders/orphan").trace)
