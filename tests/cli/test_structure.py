"""Which folder may include which, as docs/architecture.md describes it."""

import pathlib
import re

from support import ROOT, structure

LIBRARY = """include base elf symbols events wft ftrace unwind perf debuginfo readers resources
    timeline profile paths chains machines lanes sites analysis diagnosis views""".split()
RECORDER = """proc tracefs common sources pipeline user perf arguments resources flight budget
    capture""".split()
# The static recorder must stay small, so it takes nothing that only analysis needs.
FOR_RECORDERS = """include base elf symbols events wft ftrace unwind perf resources timeline
    sites""".split()
STAGES = "drain decode join name store".split()


def within(part, folders):
    return {f"{part}/{folder}" for folder in folders}


def allowed(folder):
    part, _, name = folder.partition("/")
    if part == "libtrace":
        return within(part, LIBRARY[: LIBRARY.index(name) + 1])
    if part == "recorders":
        own = within(part, RECORDER[: RECORDER.index(name) + 1])
        return own | within("libtrace", FOR_RECORDERS)
    if part == "plugins":
        return {"libtrace/include", folder} | ({"plugins/input"} if name == "output" else set())
    return {folder, "tools/cli"} | {
        "": {"tools/analyze", "libtrace/include"},
        "cli": {"libtrace/include"},
        "record": allowed("recorders/capture"),
        "analyze": within("libtrace", LIBRARY) | {"plugins/output"},
    }[name]


def folder_of(path):
    return "/".join(path.parent.parts[:2])


def test_each_folder_includes_only_what_it_may():
    graph = {source: set(structure.includes(source)) for source in structure.sources()}
    assert (
        pathlib.Path("libtrace/chains/store.h") in graph[pathlib.Path("libtrace/analysis/host.h")]
    )
    assert [
        f"{source} includes {header}"
        for source, headers in graph.items()
        for header in headers
        if folder_of(header) not in allowed(folder_of(source))
    ] == []
    assert structure.cycles(graph) + structure.cycles(structure.by_folder(graph)) == []


def test_no_stage_includes_a_later_one():
    for number, stage in enumerate(STAGES):
        for suffix in "ch":
            headers = structure.includes(pathlib.Path(f"recorders/pipeline/{stage}.{suffix}"))
            assert not {header.stem for header in headers} & set(STAGES[number + 1 :])


def test_no_files_or_folders_call_each_other_in_a_circle():
    calls = structure.calls()
    assert (
        pathlib.Path("libtrace/chains/track.c") in calls[pathlib.Path("libtrace/chains/divide.c")]
    )
    assert structure.cycles(calls) + structure.cycles(structure.by_folder(calls)) == []
    assert structure.cycles({1: {2}, 2: {3}, 3: {1}})


def test_the_library_reads_nothing_from_proc():
    library = [source for source in structure.sources() if source.parts[0] == "libtrace"]
    # A descriptor of its own says nothing of the machine.
    about_machine = re.compile('"/proc/(?!self/fd/)[%a-z]')
    assert [path for path in library if about_machine.search((ROOT / path).read_text())] == []


def test_the_manual_names_every_folder():
    manual = (ROOT / "docs/architecture.md").read_text()
    assert [name for name in LIBRARY + RECORDER if f"`{name}/" not in manual] == []
