"""Names from a trace stay text in every output."""

import json
import pathlib
import re
import xml.etree.ElementTree

import pytest

from support import Lines, folded, large, run
from support.names import SHOWN, sleeping

SVG = "{http://www.w3.org/2000/svg}"


@pytest.mark.parametrize(
    "command",
    [f"offcpu -f {format}" for format in ("top", "folded", "svg", "html", "dot", "callgraph")]
    + ["dump", "why", "threads", "threads --json", "report"],
)
def test_no_control_character_is_printed(command):
    assert not re.search("[\0-\x08\x0b-\x1f\u202e]", run(*command.split(), sleeping(*SHOWN)).stdout)


def test_the_svg_is_valid_and_has_each_name_as_text():
    root = xml.etree.ElementTree.fromstring(run("offcpu", sleeping(*SHOWN), "-f", "svg").stdout)
    titles = {title.text.rsplit(" (", 1)[0] for title in root.iter(SVG + "title")}
    embedded = {name for name, _ in json.loads(root.find(SVG + "metadata").text)["frames"]}
    assert set(SHOWN.values()) <= titles & embedded
    assert len(root.findall(SVG + "script")) == 1


def test_a_label_is_never_cut_inside_a_character():
    for width in range(200, 260, 3):
        svg = run(
            "offcpu", sleeping(*("\u00e9" * 6 + c for c in "abcde")), "-f", "svg", "--width", width
        )
        assert re.search(">\u00e9+\\.\\.<", svg.stdout)


def test_folded_names_cannot_be_mistaken_for_structure():
    lines = folded("offcpu", sleeping("a;b", "thread 123", "12345"), "--reverse")
    assert lines == {"nap;a:b": 5000, "nap;thread_123": 5000, "nap;12345": 5000}


def test_pprof_and_the_call_graph_have_each_name_as_text():
    trace = sleeping(*SHOWN)
    run("offcpu", trace, "-o", "out.pprof")
    assert (
        run("render", "out.pprof", "-f", "folded").stdout
        == run("offcpu", trace, "-f", "folded").stdout
    )
    root = xml.etree.ElementTree.fromstring(run("offcpu", trace, "-f", "callgraph").stdout)
    assert set(SHOWN.values()) <= {text.text for text in root.iter(SVG + "text")}


@pytest.mark.parametrize("lines", [large.wide(), large.deep()], ids=["wide", "deep"])
def test_pruning_a_large_profile_changes_no_total(lines):
    pathlib.Path("large.folded").write_text(lines)
    expected = Lines.parse(lines)
    assert Lines.parse(run("render", "large.folded", "-f", "folded").stdout) == expected
    run("render", "large.folded", "-o", "out.pprof")
    assert Lines.parse(run("render", "out.pprof", "-f", "folded").stdout) == expected
    for format in "top", "svg", "dot", "callgraph":
        text = run("render", "large.folded", "-f", format).stdout
        assert f"{expected.total():,} samples" in text and len(text) < 6e6


def test_the_table_of_threads_lines_up_in_a_terminal():
    names = {"plain": 5, "\u706b\u706b": 4, "cafe\u0301": 4, "\x1b\x1b\x1b": 12}
    lines = run("threads", sleeping(*names)).stdout.splitlines()
    heading = next(line for line in lines if "delay max" in line)
    for name, columns in names.items():
        shown = name.replace("\x1b", "\\x1b")
        row = next(line for line in lines if shown in line).replace(shown, "x" * columns)
        assert row.rindex("  ") == heading.index("  main waker")
