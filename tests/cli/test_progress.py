"""The line that a slow analysis shows on a terminal."""

import contextlib
import os
import pty
import re
import select
import subprocess
import time
import tty

import pytest

from support import DATA, WAKEFLAME, run

TRACE = DATA / "tiny-6.12.dat"
PROGRESS = re.compile(r"([a-z][^\r\n\033]*)\033\[K\r")
ERASE = "\033[K"


def trickle(process, is_slow_enough):
    """Gives the trace in small parts until that holds, and then the rest."""
    data = TRACE.read_bytes()
    at = 70_000
    process.stdin.write(data[:at])
    while not is_slow_enough():
        process.stdin.write(data[at : at + 2000])
        at += 2000
        assert at < len(data)
    process.stdin.write(data[at:])
    process.stdin.close()


def on_a_terminal(*arguments):
    ours, theirs = pty.openpty()
    tty.setraw(theirs)
    pipes = dict(stdin=subprocess.PIPE, stdout=theirs, stderr=theirs, bufsize=0)
    shown = b""
    with subprocess.Popen([WAKEFLAME, *arguments], **pipes) as process:
        os.close(theirs)
        trickle(process, lambda: select.select([ours], [], [], 0.1)[0])
        # Reading fails once the program has closed its end.
        with contextlib.suppress(OSError):
            while part := os.read(ours, 65536):
                shown += part
    os.close(ours)
    assert process.returncode == 0
    return shown.decode()


@pytest.mark.parametrize(
    "arguments, last_step",
    [
        (["why"], "working out why"),
        (["chain", "-f", "top"], "sorting the lines"),
        (["chain", "-o", "chain.svg"], "writing chain.svg"),
        (["report", "-o", "report.html"], "writing report.html"),
    ],
)
def test_each_step_is_shown_and_erased_before_any_output(arguments, last_step):
    shown = on_a_terminal(*arguments, "-")
    steps = PROGRESS.findall(shown)
    assert re.fullmatch(r"reading standard input: [\d.]+ KiB", steps[0])
    assert any(step.startswith("working out") for step in steps)
    assert re.fullmatch(re.escape(last_step) + r"(: \d+%)?", steps[-1])

    marked = PROGRESS.sub("\0", shown)
    assert not re.search("\0(?!\0|" + re.escape(ERASE) + ")", marked)
    quick = run(*arguments, "-", stdin=TRACE.read_bytes())
    assert quick.stdout in marked.replace("\0", "").replace(ERASE, "")


def test_a_pipe_gets_no_progress():
    pipes = dict(stdin=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0)
    with subprocess.Popen([WAKEFLAME, "chain", "-", "-o", "chain.svg"], **pipes) as process:
        end = time.monotonic() + 0.8
        trickle(process, lambda: time.sleep(0.1) or time.monotonic() > end)
        assert not re.search(b"\033|reading|working", process.stderr.read())
    assert process.returncode == 0
