"""A guest joined to its host, from constructed recordings whose truth is known."""

import json
import pathlib
import struct

import pytest

from support import findings, folded, machines, run
from support.machines import HOG, HOST_START, MS, SECOND, US

KVM = "--host", "host.wft"
XEN = *KVM, "--xentrace", "xen.bin"
DB = "db", 2


def on_kvm(seed=1, seconds=3, guest=None, **burning):
    guest, host = guest or machines.Guest(), machines.KvmHost(seconds + 2)
    rival = host.add_domain("db", 200)
    turns = machines.schedule(seed, seconds, (HOG, HOG, rival))
    machines.burn(guest, turns, **burning)
    host.run(host.add_domain("web", 100), turns)
    guest.save("guest.wft"), host.save("host.wft")
    return guest, host, turns


def on_xen(seed=1, error=machines.steady):
    guest, host = machines.Guest(hypervisor="xen", error=error), machines.Dom0(5, error)
    turns = machines.schedule(seed, 3, (HOG, HOG, DB))
    machines.burn(guest, turns)
    host.run(1, turns)
    guest.save("guest.wft"), host.save("host.wft")
    pathlib.Path("xen.bin").write_bytes(host.xentrace())
    return guest, host, turns


def joined(*options):
    return json.loads(run("info", "--json", "guest.wft", *options).stdout)["joined"]


def refusal(*options, status=1):
    done = run("why", "guest.wft", *options, status=status)
    assert not done.stdout
    return done.stderr


def diagnosis(*options):
    return run("why", "guest.wft", *options).stdout


def check_thieves(options, turns, rival, tolerance=0.01):
    lines, lost = folded("critical", "guest.wft", *options), machines.stolen_by(turns)
    for name, frame in ("hog", "hog"), (rival, "[domain db]"):
        line = f"burner;[steal];--;[host];{frame}"
        assert lines[line] == pytest.approx(lost[name], abs=tolerance * lost.total())
    alone = folded("critical", "guest.wft")
    assert lines.total() == alone.total() and lines.under("spin") == alone.under("spin")


def test_under_kvm_the_vcpus_own_waits_explain_steal():
    check_thieves(KVM, on_kvm()[2], "CPU 0/KVM")
    first, second = findings("guest.wft", *KVM)[:2]
    assert first["cause"] == dict(group="hog", site=None, resource="[steal]", machine="host")
    assert "for the hypervisor, which ran the host's hog (steal)" in first["text"]
    assert second["cause"]["group"] == "[domain db]"


def test_under_xen_xentrace_does():
    check_thieves(XEN, on_xen()[2], "db")
    assert joined(*XEN)["domain"] == "web" and "unsteady" not in diagnosis(*XEN)


@pytest.mark.parametrize("seed", range(4))
def test_a_time_in_which_xens_clock_is_unsteady_is_bridged(seed):
    lost = machines.stolen_by(on_xen(seed, machines.unsteady)[2])
    lines = folded("critical", "guest.wft", *XEN).under("[steal]")
    hog, dom0, db = (lines.ending(name).total() for name in ("hog", "[domain 0]", "[domain db]"))
    # Which of dom0's threads ran is known by its own clock alone.
    assert (hog + dom0, db) == pytest.approx((lost["hog"], lost["db"]), abs=0.05 * lost.total())
    assert hog > 0.75 * lost["hog"] and not lines.ending("[idle]")
    assert "Xen's clock was unsteady for 2." in diagnosis(*XEN)
    other = machines.Guest(hypervisor="xen")
    machines.burn(other, machines.schedule(seed + 10, 3))
    other.save("guest.wft")
    assert "in which Xen's clock was unsteady" in refusal(*XEN)


@pytest.mark.parametrize("only", ["0", "1"])
def test_an_estimate_of_steal_is_followed_too(only):
    turns = on_kvm(guest=machines.Guest(target_only=only), has_kprobe=False)[2]
    check_thieves(KVM, turns, "CPU 0/KVM", tolerance=0.05)


@pytest.mark.parametrize("drift", [0, 0.0005, -0.0025])
@pytest.mark.parametrize("seed", range(4))
def test_the_clocks_error_is_within_its_bound(drift, seed):
    guest, _, turns = on_kvm(seed, guest=machines.Guest(drift))
    found, start = joined(*KVM), turns[0][0]
    assert abs(found["offset_ns"] - (start - guest.clock(start))) <= found["bound_ns"] < MS
    assert found["domain"] == "web" and found["runs"] >= len(turns) - 2


def test_the_bound_is_stated():
    on_kvm()
    for command in ["info"], ["why"], ["report", "-o", "-"], ["chain", "-f", "svg"]:
        assert "with the clocks aligned to within" in run(*command, "guest.wft", *KVM).stdout


def test_a_host_that_covers_a_part_is_used_for_that_part():
    _, host, turns = on_kvm(seconds=20)
    host.events = [
        dict(e, time=HOST_START + 9 * SECOND) if e["type"] > 64 else e for e in host.events
    ]
    host.save("host.wft", HOST_START + 9 * SECOND, HOST_START + 11 * SECOND)
    assert "covers only 10% of the guest's" in run("why", "guest.wft", *KVM).stdout
    stolen = folded("critical", "guest.wft", *KVM).under("[steal]")
    assert stolen.under("[host]").total() == pytest.approx(0.1 * stolen.total(), rel=0.2)


@pytest.mark.parametrize("seed", range(2, 12))
def test_another_run_of_the_same_load_does_not_match(seed):
    host = on_kvm(seed)[1]
    on_kvm()
    host.save("host.wft")
    assert "the recordings do not match" in refusal(*KVM)


def test_recordings_of_different_times_are_said_to_be():
    host = on_kvm(2)[1]
    on_kvm(guest=machines.Guest(recorded="2026-03-01T10:05:00Z"))
    host.facts["recorded"] = "2026-03-01T10:00:00Z"
    host.save("host.wft")
    assert "do not overlap" in refusal(*KVM) and "300 s after the host's" in refusal(*KVM)


def test_wrong_dates_do_not_matter_if_the_events_match():
    host = on_kvm(guest=machines.Guest(recorded="1970-01-01T00:00:07Z"))[1]
    host.facts["recorded"] = "2026-03-01T10:00:00Z"
    host.save("host.wft")
    assert joined(*KVM)["domain"] == "web"


def test_a_load_that_matches_at_any_time_is_refused():
    turns = [(at, at + 9 * MS, at + 20 * MS, HOG) for at in range(0, 5 * SECOND, 20 * MS)]
    turns = [(*(HOST_START + time for time in turn[:3]), HOG) for turn in turns[1:]]
    guest, host = machines.Guest(), machines.KvmHost(5)
    machines.burn(guest, turns[100:150])
    host.run(host.add_domain("web", 100), turns)
    guest.save("guest.wft"), host.save("host.wft")
    assert "match in several ways" in refusal(*KVM)


def test_guest_settles_a_doubt():
    _, host, turns = on_kvm()
    host.run(host.add_domain("twin", 300), [(*turn[:3], ("cat", 60)) for turn in turns], cpu=1)
    host.save("host.wft")
    assert "name it with --guest" in refusal(*KVM)
    assert findings("guest.wft", *KVM, "--guest", "twin")[0]["cause"]["group"] == "cat"
    assert findings("guest.wft", *KVM, "--guest", "100")[0]["cause"]["group"] == "hog"
    assert "no domain 'www'; it has db, web, twin" in refusal(*KVM, "--guest", "www")
    assert "do not match" in refusal(*KVM, "--guest", "db")


def with_disk(backend=("1.xvda-0", 70), **options):
    guest, host = machines.Guest(hypervisor="xen"), machines.Dom0(5)
    delayed = machines.write(guest, host, backend, 1, **options)
    guest.save("guest.wft"), host.save("host.wft")
    return delayed


def test_a_disk_wait_follows_its_request():
    delayed = with_disk()
    lines = folded("chain", "guest.wft", *KVM)
    behind = lines.calling("[disk xvda]", "--", "[host]", "[disk sda]", "hog")
    assert behind.total() == pytest.approx(delayed, rel=0.03)
    assert lines.total() == folded("chain", "guest.wft").total()
    first = findings("guest.wft", *KVM)[0]
    assert first["cause"] == dict(group="hog", site=None, resource="[disk sda]", machine="host")
    assert "behind the requests of the host's hog on its [disk sda]" in first["text"]
    assert "under Xen that needs --xentrace" in run("why", "guest.wft", *KVM).stdout


def test_and_to_the_cpu_that_its_backend_lacked():
    delayed = with_disk(behind="cpu")
    behind = folded("chain", "guest.wft", *KVM).calling("[host]", "[runqueue]", "hog")
    assert behind.total() == pytest.approx(delayed, rel=0.03)
    first = findings("guest.wft", *KVM)[0]
    assert "whose backend waited for a CPU behind the host's hog" in first["text"]


def test_a_loop_device_is_not_followed():
    with_disk(disk=7 << 20)
    assert folded("chain", "guest.wft", *KVM) == folded("chain", "guest.wft")
    assert "chains end at [disk xvda]: in the host it is a file" in diagnosis(*KVM)


def test_nor_is_a_disk_whose_requests_the_host_does_not_show():
    guest, _, turns = on_kvm()
    for sector, (got, *_) in enumerate(turns):
        guest.request(got + 10 * US, machines.ISSUE, machines.GUEST_DISK, 8 * sector, HOG)
        guest.request(got + 20 * US, machines.DONE, machines.GUEST_DISK, 8 * sector, HOG)
    guest.save("guest.wft")
    assert f"[disk xvda]: none of its {len(turns)} requests show" in diagnosis(*KVM)


def test_what_is_not_a_hosts_recording_is_refused():
    host = on_xen()[1]
    assert "shows no guests" in refusal("--host", "guest.wft")
    assert "give --xentrace" in refusal(*KVM)
    assert "missing.wft" in refusal("--host", "missing.wft")
    assert "need --host" in refusal("--xentrace", "xen.bin", status=2)
    assert "one file" in refusal(*KVM, "--base", "guest.wft", status=2)
    assert "is the input" in refusal(*XEN, "-o", "xen.bin", status=2)
    assert "must be a file" in run("why", "-", *KVM, status=2).stderr
    host.facts["target_only"] = "1"
    host.save("host.wft")
    assert "without --only" in refusal(*KVM)


def refusal_of_xentrace(data):
    pathlib.Path("xen.bin").write_bytes(data)
    return refusal(*XEN)


def test_a_damaged_xentrace_file_is_refused_with_the_place():
    host = on_xen()[1]
    whole, size = host.xentrace(), len(host.xentrace())
    assert f"byte {size - 5}: it is cut short" in refusal_of_xentrace(whole[:-5])
    assert f"byte {size}: no CPU's records start" in refusal_of_xentrace(whole + bytes(12))
    assert "byte 12: a record runs past" in refusal_of_xentrace(machines.stretch(host.records[:12]))
    assert "not the binary file" in refusal_of_xentrace(b"CPU0 123 (+ 0) runstate_change\n")
    assert "-e 0x21000" in refusal_of_xentrace(machines.stretch(struct.pack("<I", 0x28001)))
    assert "xen.bin" in refusal_of_xentrace(b"")


def test_xentrace_of_another_time_or_boot_is_refused():
    other = on_xen(2)[1].xentrace()
    late = machines.Dom0(5)
    late.run(1, machines.schedule(1, 3, start=HOST_START + 60 * SECOND))
    on_xen()
    assert "does not match the host's recording" in refusal_of_xentrace(other)
    assert "does not overlap the host's recording" in refusal_of_xentrace(late.xentrace())


def test_xentraces_lost_records_are_said_and_blame_nobody():
    _, host, turns = on_xen()
    first, last = 16 * (1 + 4 * 40), 16 * (1 + 4 * 60)
    began, ended = machines.cycles(turns[40][1]), machines.cycles(turns[60][0])
    loss = struct.pack("<IQ2IQ", 1 << 31 | 4 << 28 | 0x1F001, ended, 80, 0, began)
    pathlib.Path("xen.bin").write_bytes(
        machines.stretch(host.records[:first] + loss + host.records[last:])
    )
    assert "xentrace lost 80 records" in diagnosis(*XEN)
    unknown = folded("critical", "guest.wft", *XEN).ending("[unknown]").total()
    assert unknown == pytest.approx(machines.stolen_by(turns[40:60]).total(), rel=0.05)


def test_names_of_the_host_stay_text():
    guest, host = machines.Guest(), machines.KvmHost(5)
    turns = machines.schedule(1, 3, [("a;b\n<i>\x1b[31m", 50)])
    machines.burn(guest, turns)
    host.run(host.add_domain("<script>\x1b", 100), turns)
    guest.save("guest.wft"), host.save("host.wft")
    for command in ["why"], ["info"], ["critical", "-f", "folded"], ["report", "-o", "-"]:
        assert "\x1b" not in run(*command, "guest.wft", *KVM).stdout
    assert "<i>" not in run("critical", "-f", "svg", "guest.wft", *KVM).stdout
    assert len(folded("critical", "guest.wft", *KVM).under("[host]")) == 1
