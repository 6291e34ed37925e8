"""Refusals, namespaces, terminals and hidden symbols, on one kernel."""

import re

import pytest

from support import folded, guest as guests, info, run, samples


def boot_early():
    return guests.boot("steady", ["refusals", "surroundings"])


@pytest.mark.parametrize(
    "name, message",
    [
        ("no-command", "cannot run no-such-command: command not found"),
        ("unwritable", "cannot write /no/such/folder/t.wft: No such file"),
        ("link", "symbolic link"),
        ("planted", "another user's"),
        ("no-process", "no process 99999"),
        ("unmounted-user", "run as root"),
        ("user", "run as root"),
        ("no-tracefs", "there is no tracefs.*CONFIG_FTRACE"),
        ("namespace-pid", "-p does not work inside a pid namespace"),
        ("bad-script", "cannot run ./script.*interpreter"),
        ("huge-buffer", "smaller --buffer-size"),
    ],
)
def test_a_refusal_names_the_cause(steady, name, message):
    step = steady.step(f"refusals/{name}", 1)
    assert re.search(message, step.err) and step.instances == []


def test_refusals_change_nothing(steady):
    assert steady.text("refusals/old.wft") == "precious\n"
    assert steady.text("refusals/mounts") == "0\n"
    assert not list((steady.folder / "refusals").glob(".wakeflame*"))


def test_doctor_gives_the_remedy(steady):
    assert re.search(
        "MISSING +tracefs.*run as root", steady.step("refusals/user-doctor", 1).text("out")
    )
    assert re.search(
        "MISSING +symbols.*kptr_restrict", steady.step("surroundings/hidden-doctor").text("out")
    )


@pytest.mark.parametrize("name", ["namespace", "namespace-only"])
def test_a_command_in_a_pid_namespace_is_the_target(steady, name):
    step = steady.step(f"surroundings/{name}")
    lines = folded("offcpu", step.trace)
    assert {line.split(";")[0] for line in lines} - {"workload"} == {
        "client",
        "server",
        "worker",
    }
    assert lines.of("client").total() == pytest.approx(step.measured("waited_ns"), rel=0.2)


def test_a_terminal_shows_progress_and_never_gets_the_stream(steady):
    shown = steady.step("surroundings/terminal").text("out")
    assert len(re.findall(r"recording: .*? events, 0 lost", shown)) >= 3 and "Recorded" in shown
    assert "is a terminal" in steady.step("surroundings/terminal-stream").text("out")


def test_a_recording_is_private_and_belongs_to_whoever_ran_sudo(steady):
    assert steady.step("surroundings/sudo").text("owner") == "600 1234 567\n"


@pytest.mark.parametrize("view", ["oncpu", "offcpu", "chain"])
def test_the_guest_draws_the_same_graph_as_the_workstation(steady, view):
    step = steady.step(f"surroundings/{view}")
    without_debug_files = "--sysroot", "."
    drawn = run(view, step.folder / "sudo.wft", "-f", "svg", *without_debug_files)
    assert step.text("svg") == drawn.stdout


def test_hidden_symbols_give_addresses_and_the_remedy(steady):
    step = steady.step("surroundings/hidden")
    assert "kptr_restrict" in step.err and "kptr_restrict" in run("offcpu", step.trace).stderr
    assert all(
        re.fullmatch(r"client(;0xffff[0-9a-f]+)+", line)
        for line in folded("offcpu", step.trace).of("client")
    )


@pytest.fixture(scope="module")
def low_resolution(boot_alone):
    return boot_alone("low-resolution", ["timers"])


def test_without_high_resolution_timers_the_vector_is_sampled(low_resolution):
    step = low_resolution.step("timers/burn")
    summary = info(step.trace)
    assert summary["tick"] == "local timer vector"
    # The emulator drops periodic ticks whenever its host is busy, so the kernel's count is used.
    ticks = step.measured("ticked_ns") / summary["tick_ns"]
    assert samples(step.trace).of("burner").total() == pytest.approx(ticks, rel=0.1)
    assert "cannot sample that way" in low_resolution.step("timers/forced", 1).err


def test_a_cpu_with_neither_a_tick_nor_timers_is_named(low_resolution):
    step = low_resolution.step("timers/tickless")
    assert "CPUs 1 stop their tick and have no high-resolution timers" in step.err
    # Its few samples may all be from before it took its name.
    running = folded("oncpu", step.trace).total()
    assert running == pytest.approx(step.measured("major_ns") + step.measured("minor_ns"), rel=0.5)
    assert running == folded("wall", step.trace).under("[running]").total()


@pytest.fixture(scope="module")
def tickless(boot_alone):
    return boot_alone("tickless", ["tickless"])


@pytest.mark.parametrize("name", ["tickless", "tickless-bare"])
def test_a_nohz_full_cpu_is_sampled_with_perfs_clock(tickless, name):
    step = tickless.step(f"tickless/{name}")
    ticks = folded("oncpu", step.trace).of("splitter").total() / info(step.trace)["tick_ns"]
    splitter = samples(step.trace).of("splitter")
    # The emulator drops timer interrupts whenever its host is busy.
    assert 0.4 * ticks < splitter.total() < 1.1 * ticks and "stop their tick" not in step.err
    assert splitter.under("hot_major" if name == "tickless" else "[user]").total() > 0.2 * ticks


def test_without_perf_a_nohz_full_cpu_is_named(tickless):
    step = tickless.step("tickless/tickless-ftrace")
    assert "CPUs 1 stop their tick" in step.err
    assert "CPUs 1 stop their tick" in run("oncpu", step.trace).stderr
    assert "ok       nohz_full" in tickless.step("tickless/doctor").text("out")
