"""Results give no argument away, and replace no trace."""

import gzip
import pathlib
import shutil
import signal
import subprocess
import time

import pytest

from support import DATA, WAKEFLAME, info, run, wft

DEMO = DATA / "demo.wft"
FORMATS = "top folded svg html pprof dot callgraph".split()
RESULTS = [["offcpu", "-f", name] for name in FORMATS] + [["why"], ["threads"], ["report"]]


def with_command(**facts):
    events = [
        dict(time=100, type=69, tid=7),
        dict(time=100, type=1, tid=7, name="sh", detail=ord("S"), stack="nap"),
        dict(time=9000, type=1, other=7, other_name="sh", detail=ord("R")),
    ]
    pathlib.Path("p.wft").write_bytes(wft.build(events, sched="1", **facts))
    return "p.wft"


def written(*arguments):
    done = run(*arguments, "-o", "out")
    data = pathlib.Path("out").read_bytes()
    return (gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data).decode(
        "latin1"
    ) + done.stderr


@pytest.mark.parametrize("command", RESULTS, ids=" ".join)
def test_arguments_appear_only_when_asked_for(command):
    trace = with_command(command="/home/me/tool --password=hunter2")
    plain, shown = written(*command, trace), written(*command, trace, "--arguments")
    assert "hunter2" not in plain and "/home/me" not in plain
    assert ("--password=hunter2" in shown.replace("&#45;", "-")) == ("folded" not in command)
    assert info(trace)["command"].endswith("hunter2")


def test_a_program_is_named_whole_where_the_recording_says_where_it_ends():
    trace = with_command(command="/opt/my tool secret", program="my tool")
    assert "target: my tool\n" in run("why", trace).stdout


def other_traces():
    text = "a-1 [000] d..2. 5.000001: sched_waking: comm=b pid=2 prio=120 target_cpu=000\n"
    return {
        "wft": DEMO.read_bytes(),
        "cut wft": DEMO.read_bytes()[:40],
        "packed wft": gzip.compress(DEMO.read_bytes(), mtime=0),
        "trace.dat": (DATA / "tiny-6.12.dat").read_bytes(),
        "ftrace": text.encode(),
        "perf script": b"app 9 10.5: 1 cpu-clock:\n\t5678 main (/bin/app)\n",
        "perf.data": b"PERFILE2h\0\0\0",
        "perfetto": b"\x0a\x02\x08\x01" * 3,
    }


@pytest.mark.parametrize("kind", other_traces())
def test_no_graph_or_text_replaces_a_trace(kind):
    pathlib.Path("a").write_bytes(other_traces()[kind])
    pathlib.Path("f").write_text("a;b 1\n")
    for command in ["why", DEMO], ["offcpu", DEMO], ["report", DEMO], ["render", "f"]:
        assert "a holds a trace" in run(*command, "-o", "a", status=2).stderr
    assert pathlib.Path("a").read_bytes() == other_traces()[kind]


@pytest.mark.parametrize("command", RESULTS + [["threads", "--json"]], ids=" ".join)
def test_a_result_may_be_made_again(command):
    assert written(*command, DEMO, "--all") == written(*command, DEMO, "--all")


@pytest.mark.parametrize(
    "line",
    [
        "offcpu - -o a <a",
        "convert - -o a <a",
        "why a >>a",
        "why - -o /dev/fd/5 <b 5>>a",
        "why b --kallsyms k -o k",
    ],
)
def test_an_input_is_safe_from_redirections(line):
    for name in "a", "b":
        shutil.copy(DEMO, name)
    pathlib.Path("k").write_text("ffffffff81000000 T _stext\n")
    assert subprocess.run(f"'{WAKEFLAME}' {line}", shell=True, capture_output=True).returncode == 2
    assert pathlib.Path("a").read_bytes() == DEMO.read_bytes()
    assert pathlib.Path("k").read_text().endswith("_stext\n")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("command", ["why", "convert"])
def test_a_signal_leaves_no_unfinished_file(command, number):
    def take_signals():
        signal.signal(number, signal.SIG_DFL)

    pathlib.Path("out").write_text("old")
    arguments = [WAKEFLAME, command, "-", "-o", "out"]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, preexec_fn=take_signals) as process:
        process.stdin.write(other_traces()["ftrace"] * 2000)
        process.stdin.flush()
        while not list(pathlib.Path().glob(".wakeflame*")):
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(number)
        assert process.wait() == -number
    assert [(path.name, path.read_text()) for path in pathlib.Path().iterdir()] == [("out", "old")]


@pytest.mark.parametrize("command", ["why", "threads", "offcpu"])
def test_a_warning_is_seen_once(command):
    arguments = [WAKEFLAME, command, DATA / "lossy-6.1.dat"]
    seen = subprocess.run(arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert seen.stdout.count("events were lost") == 1
    assert "events were lost" in run(*arguments[1:], "-o", "out").stderr
