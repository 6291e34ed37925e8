"""Names from a trace stay text in every output."""

import json
import re
import xml.etree.ElementTree

import pytest

from support import folded, run
from support.tracedat import IDLE, Trace

SVG = "{http://www.w3.org/2000/svg}"
SHOWN = {
    '<x>&"y"': '<x>&"y"',
    "]]></script>": "]]></script>",
    "\x1b[2Jnew\nline": r"\x1b[2Jnew\x0aline",
    "bad\udcff\udcfe": r"bad\xff\xfe",
    "caf\u00e9 \u202e": "caf\u00e9 " + r"\xe2\x80\xae",
    "back\\slash": "back\\slash",
    "": "[tid 106]",
}


def sleeping(*names):
    t = Trace(cpus=len(names))
    for cpu, name in enumerate(names):
        t.switch(0, cpu, (name, 100 + cpu), "S", IDLE, "nap")
        t.switch(5000, cpu, IDLE, "R", (name, 100 + cpu))
    return t.save()


@pytest.mark.parametrize(
    "command",
    ["offcpu", "offcpu -f folded", "offcpu -f svg", "dump", "why", "threads", "threads --json"],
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
