"""What was built against the headers of a release still loads, and still works."""

import pathlib
import re
import tarfile

import pytest

from support import BUILD, DATA, ROOT, output, run

RELEASED = sorted((DATA / "released").glob("headers-*.tar.xz"))
# Only the host makes these, or it is told their size, so they may gain members at their ends.
MAY_GROW = """input view output plugin input_options view_options output_options
    thread span sample handler summary"""


@pytest.fixture(params=RELEASED, ids=lambda path: path.name)
def headers(request):
    with tarfile.open(request.param) as archive:
        archive.extractall("old")
    names = sorted(path.name for path in pathlib.Path("old/wakeflame").iterdir())
    pathlib.Path("all.c").write_text("".join(f"#include <wakeflame/{name}>\n" for name in names))
    return "old"


def interface(include):
    """Each function's prototype, member's offset, enumerator's value and struct's size."""
    output(
        "gcc",
        f"-I{include}",
        "-c",
        "-g",
        "-fno-eliminate-unused-debug-types",
        "-aux-info",
        "functions",
        "all.c",
    )
    facts = set(re.findall(r"extern (.*\bwf_.*);", pathlib.Path("functions").read_text()))
    owner = ""
    for entry in re.split(r"\n <", output("readelf", "--debug-dump=info", "all.o")):
        values = dict(re.findall(r"DW_AT_(\w+) *: (?:\(.*\): )?(.*)", entry))
        name = values.get("name", "")
        if entry.startswith("1>"):
            owner = name if name.startswith("wf_") else ""
            if owner and "byte_size" in values and owner[3:] not in MAY_GROW.split():
                facts.add(f"sizeof {owner} {values['byte_size']}")
        elif owner and name:
            facts.add(
                f"{owner}.{name} {values.get('data_member_location', values.get('const_value'))}"
            )
    return facts


def test_no_layout_or_prototype_has_changed_and_the_program_has_every_function(headers):
    old = interface(headers)
    assert {"wf_event.time 0", "sizeof wf_event 48", "wf_span_kind.WF_BLOCKED 2"} <= old
    assert old - interface(ROOT / "libtrace/include") == set()
    functions = set(re.findall(r"(wf_\w+) \(", " ".join(old)))
    assert "wf_host_emit" in functions
    assert (
        functions - set(output("nm", "-D", "--defined-only", BUILD / "wakeflame").split()) == set()
    )


def test_a_plugin_of_all_three_kinds_gives_the_same_result(headers):
    output(
        "gcc",
        f"-I{headers}",
        "-O2",
        "-shared",
        "-fPIC",
        "-o",
        "p.so",
        ROOT / "tests/release/plugin.c",
    )
    pathlib.Path("t").write_text("naps\n100 7 S 0\n130 0 R 7\n150 7 D 0\n220 0 R 7\n300 7 S 0\n")
    run("states", "--plugin", "p.so", "t", "-o", "t.csv", "--complete")
    assert pathlib.Path("t.csv").read_text() == "0,all,100\n1,napper,100\n2,D,70\n2,S,30\n"
    assert run("offcpu", "--plugin", "p.so", "t", "-f", "csv", "--unit", "ns").stdout.startswith(
        "0,all,100\n"
    )
