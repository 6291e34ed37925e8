"""The tree for a terminal."""

import fcntl
import os
import pathlib
import pty
import re
import struct
import subprocess
import termios

import pytest

from support import DATA, WAKEFLAME, folded, run

TRACE = DATA / "field/hot-row.wft"


def tree(lines, *options):
    pathlib.Path("in.folded").write_text(lines)
    text = run("render", "in.folded", "-f", "tree", *options).stdout
    return text.partition("\n\n")[2].splitlines()


def on_terminal(*arguments, rows=24, columns=80, **environment):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **environment}
    text = b""
    with subprocess.Popen([WAKEFLAME, *arguments], stdout=theirs, env=environment):
        os.close(theirs)
        try:
            while block := os.read(ours, 65536):
                text += block
        except OSError:
            pass
    os.close(ours)
    return text.decode().replace("\r\n", "\n")


def test_runs_share_a_row_and_the_kernels_boilerplate_is_folded():
    call = "entry_SYSCALL_64_after_hwframe;do_syscall_64"
    lines = f"app;main;{call};ksys_read;schedule;__schedule 60\napp;main;parse 39\napp;main;log 1\n"
    assert tree(lines) == [
        "100.0% 100  app › main",
        " 60.0%  60   ksys_read",
        " 39.0%  39   parse",
        "  1.0%   1   log",
    ]
    assert tree(lines, "--rows", "3")[3:] == ["(none below 2.0%; --rows 0 shows all)"]


def test_a_rows_figure_is_that_of_the_stack_to_its_last_frame():
    assert tree("a;b 5\na;b;c 95\n") == [" 95.0%  95  a › b › c"]
    assert tree("a;b 20\na;b;c 80\n") == ["100.0% 100  a › b", " 80.0%  80   c"]


def test_a_comparison_shows_what_has_vanished():
    assert tree("a 30 0\nb 10 20\n") == ["  0.0%  0  was 30  a", "100.0% 20  was 10  b"]


def test_each_waker_starts_a_row_and_its_name_ends_it():
    text = run("chain", DATA / "demo.wft", "-f", "tree", "--comm", "client").stdout
    lines = folded("offwake", DATA / "demo.wft", "--comm", "client", unit="us")
    shown = re.search(r"% +([\d,]+) +← pipe_write ‹ .* ‹ server\n", text)[1].replace(",", "")
    assert 0.95 < int(shown) / lines.ending("server").total() <= 1


@pytest.mark.parametrize("view, rows, columns", [("offcpu", 24, 80), ("chain", 50, 60)])
def test_on_a_terminal_it_is_the_default_and_fits_the_screen(view, rows, columns):
    text = on_terminal(view, TRACE, rows=rows, columns=columns, NO_COLOR="1")
    heading, _, body = text.partition("\n\n")
    used = sum(len(line) // columns + 1 for line in heading.splitlines()) + 1 + body.count("\n")
    assert rows // 2 < used < rows and max(map(len, body.splitlines())) <= columns
    assert "\33" not in text and "__schedule" not in text and "pgbench" in body
    coloured = on_terminal(view, TRACE, rows=rows, columns=columns)
    assert coloured != text == re.sub("\33\\[[0-9;]*m", "", coloured)


def test_a_pipe_still_gets_the_table_and_no_colour():
    assert "flat%" in run("offcpu", TRACE).stdout
    assert "flat%" in on_terminal("offcpu", TRACE, "-f", "top")
    assert "\33" not in run("offcpu", TRACE, "-f", "tree").stdout


def test_names_stay_text_and_long_ones_are_cut():
    (row,) = tree("\33[2J;" + "x" * 500 + " 1\n")
    assert "\33" not in row and len(row) == 120 and row.endswith("x…")
