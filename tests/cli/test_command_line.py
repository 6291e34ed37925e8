"""Usage, exit statuses, and where the output goes."""

import os
import pathlib
import subprocess

import pytest

from support import DATA, WAKEFLAME, folded, info, run
from support.tracedat import IDLE, Trace

TRACE = DATA / "tiny-6.12.dat"


@pytest.mark.parametrize(
    "arguments, message",
    [
        ([], "Usage:"),
        (["flame"], "no command 'flame'"),
        (["offcpus"], "did you mean 'offcpu'?"),
        (["recrod"], "did you mean 'record'?"),
        (["crit"], "did you mean 'critical'?"),
        (["offcpu", TRACE, "--titel=x"], "did you mean --title?"),
        (["offcpu", TRACE, "--all=yes"], "--all takes no value"),
        (["offcpu", TRACE, "-Z"], "unknown option -Z"),
        (["offcpu"], "name a file"),
        (["offcpu", TRACE, "--bogus"], "unknown option --bogus"),
        (["offcpu", TRACE, "-o"], "needs a value"),
        (["offcpu", TRACE, "-f", "png"], "no format 'png'"),
        (["offcpu", TRACE, "--unit", "samples"], "measures time"),
        (["offcpu", TRACE, "--unit", "days"], "not one of"),
        (["offcpu", TRACE, "--state", "Q"], "--state"),
        (["offcpu", TRACE, "--width", "12"], "from 200"),
        (["chain", TRACE, "--depth", "0"], "from 1"),
        (["offcpu", TRACE, "--comm", "(a"], "not a valid regular expression"),
        (["offcpu", TRACE, "--hide", "a{2"], "not a valid regular expression"),
        (["offcpu", TRACE, "--from", "2", "--to", "1s"], "window is empty"),
        (["why", TRACE, "--min-wait", "2", "--max-wait", "1"], "no wait can match"),
        (["offcpu", TRACE, "--cpu", "3-1"], "not a list of numbers"),
        (["offcpu", TRACE, "--normalize"], "needs --base"),
        (["critical", TRACE], "choose one with --tid"),
        (["why", "--by", "cpu", TRACE], "not one of pool|name"),
        (["convert", TRACE], "-o"),
        (["record", "--only"], "needs a command, -p or --cgroup"),
        (["record", "-d", "soon"], "not a time"),
        (["record", "-d", "0"], "more than zero"),
        (["record", "-p", "1", "--", "true"], "not both"),
        (["record", "--max-size", "1K"], "at least"),
        (["record", "--only", "--without", "disk", "--", "true"], "no recorder 'disk'"),
    ],
)
def test_wrong_usage_exits_with_2_and_names_the_cause(arguments, message):
    done = run(*arguments, status=2)
    assert message in done.stderr and not done.stdout
    assert not os.listdir()


def test_every_command_has_help_with_an_example():
    listed = run("--help").stdout.split("Example")[0].splitlines()
    commands = [line.split()[0] for line in listed if line.startswith("  ")]
    assert {"record", "chain", "info"} <= set(commands)
    for command in commands:
        assert f"Example:\n  wakeflame {command}" in run(command, "--help").stdout


@pytest.mark.parametrize(
    "content, message",
    [(None, "No such file"), (b"", "is empty"), (b"\x7fELF\2\1\1\0", "not a trace")],
)
def test_an_input_that_is_no_trace_fails_and_leaves_the_output_alone(content, message):
    if content is not None:
        pathlib.Path("input").write_bytes(content)
    pathlib.Path("old.svg").write_text("precious")
    done = run("offcpu", "input", "-o", "old.svg", status=1)
    assert "input: " in done.stderr and message in done.stderr
    assert pathlib.Path("old.svg").read_text() == "precious"
    assert set(os.listdir()) <= {"input", "old.svg"}


def test_the_format_comes_from_the_option_then_the_extension_and_is_otherwise_top():
    for name, options in ("a.svg", ()), ("b.folded", ()), ("c.svg", ("-f", "folded")), ("d", ()):
        assert run("offcpu", TRACE, "-o", name, *options).stdout == ""
    text = {path.name: path.read_text() for path in pathlib.Path().iterdir()}
    assert text["a.svg"].startswith("<?xml")
    assert text["b.folded"] == text["c.svg"] == run("offcpu", TRACE, "-f", "folded").stdout
    assert text["d"] == run("offcpu", TRACE).stdout
    assert "flat%" in text["d"]


def test_the_input_is_never_overwritten():
    pathlib.Path("t.dat").write_bytes(TRACE.read_bytes())
    for command in "offcpu", "convert":
        assert "is the input" in run(command, "t.dat", "-o", "./t.dat", status=2).stderr


@pytest.mark.parametrize("command", ["offcpu", "dump", "info"])
def test_a_failed_write_is_an_error(command):
    with open("/dev/full", "w") as full:
        done = subprocess.run([WAKEFLAME, command, TRACE], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 1 and b"No space left" in done.stderr


def test_info_has_the_promised_keys():
    summary = info(TRACE)
    assert (summary["cpus"], summary["lost_events"], summary["truncated"]) == (1, 0, False)
    assert summary["kernel"].startswith("6.12") and summary["hypervisor"] is None
    assert 3e9 < summary["duration_ns"] < 6e9


def recursive():
    t = Trace()
    for start, length, stack in (0, 30, "f;g;f;leaf"), (100, 10, "f"), (200, 60, "g;leaf"):
        t.switch(start, 0, ("a", 11), "S", IDLE, stack)
        t.switch(start + length, 0, IDLE, "R", ("a", 11))
    return t.save()


def test_top_counts_recursion_once():
    table = run("offcpu", recursive(), "--unit", "ns").stdout.split("name\n")[1]
    assert [row.split() for row in table.splitlines()] == [
        ["90", "90.00%", "90", "90.00%", "leaf"],
        ["10", "10.00%", "40", "40.00%", "f"],
        ["0", "0.00%", "100", "100.00%", "a"],
        ["0", "0.00%", "90", "90.00%", "g"],
    ]


def test_reverse_merges_from_the_innermost_frame():
    assert folded("offcpu", recursive(), "--reverse") == {
        "leaf;f;g;f;a": 30,
        "f;a": 10,
        "leaf;g;a": 60,
    }


def test_a_result_that_rounds_to_nothing_says_so():
    assert "choose a smaller --unit" in run("offcpu", recursive(), "--unit", "ms").stderr
