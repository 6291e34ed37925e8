"""The dot and callgraph outputs, as Graphviz reads them."""

import json
import os
import pathlib
import subprocess
import xml.etree.ElementTree

from support import DATA, need, run
from support.pprof import PROFILE


class Graph:
    def __init__(self, profile, *options):
        pathlib.Path("in").write_bytes(profile if isinstance(profile, bytes) else profile.encode())
        source = run("render", "in", "-f", "dot", *options).stdout
        done = subprocess.run(
            [need("dot"), "-Tdot_json"], input=source, text=True, capture_output=True, check=True
        )
        parsed = json.loads(done.stdout)
        names = [box["label"].split("\\n")[0] for box in parsed["objects"]]
        self.boxes = dict(zip(names, parsed["objects"]))
        self.edges = {(names[e["tail"]], names[e["head"]]): e for e in parsed.get("edges", [])}

    def weights(self):
        return {key: int(edge["label"].split()[0]) for key, edge in self.edges.items()}


def test_boxes_have_flat_and_cumulative_values_and_recursion_counts_once():
    graph = Graph("main;f;g;f;g 60\nmain;f;f 30\nmain 10\n")
    assert graph.boxes["f"]["label"] == r"f\n30 samples (30.00%)\nof 90 samples (90.00%)"
    assert graph.weights() == {("main", "f"): 90, ("f", "g"): 60, ("g", "f"): 60}
    fonts = [float(graph.boxes[name]["fontsize"]) for name in ("main", "f", "g")]
    saturations = [float(graph.boxes[name]["color"].split()[1]) for name in ("g", "f", "main")]
    assert fonts == sorted(set(fonts)) and saturations == sorted(set(saturations))


def test_edges_across_dropped_names_are_dotted():
    profile = "main;hot 900\n" + "".join(f"main;via{i};leaf 4\n" for i in range(25))
    graph = Graph(profile)
    assert graph.weights() == {("main", "hot"): 900, ("main", "leaf"): 100}
    assert [edge.get("style") for edge in graph.edges.values()] == [None, "dotted"]
    assert len(Graph(profile, "--node-percent", "0").boxes) == 28
    assert set(Graph(profile, "--nodes", "2").boxes) == {"main", "hot"}
    assert set(Graph(profile, "--edge-percent", "11").edges) == {("main", "hot")}


def test_at_most_80_names_are_kept():
    assert len(Graph("".join(f"main;f{i} 1\n" for i in range(150))).boxes) == 80


def test_an_inlined_call_and_a_hop_say_so():
    assert [key for key, edge in Graph(PROFILE).edges.items() if "(inline)" in edge["label"]] == [
        ("outer", "inlined")
    ]
    assert "(woken by)" in Graph("a;nap;--;wake;b 5\n").edges["nap", "wake"]["label"]


def drawn_text(*arguments):
    need("dot")
    root = xml.etree.ElementTree.fromstring(run(*arguments, "-f", "callgraph").stdout)
    return [text.text for text in root.iter("{http://www.w3.org/2000/svg}text")]


def test_names_stay_text():
    names = ['say "hi"', "a\\N\\", "<b>&lt", "x -> y}", "]]></script>"]
    pathlib.Path("in").write_text("".join(f"main;{name} 1\n" for name in names) + "main;\x1b 1\n")
    assert {*names, r"\x1b"} <= {text.replace("\u00a0", " ") for text in drawn_text("render", "in")}


def test_a_view_is_drawn_with_its_warnings():
    text = drawn_text("chain", DATA / "lossy-6.1.dat")
    assert "pipe_read" in text and any("16,679 events were lost" in line for line in text)


def test_without_graphviz_the_message_says_what_to_do():
    done = run(
        "offcpu",
        DATA / "demo.wft",
        "-f",
        "callgraph",
        "-o",
        "g.svg",
        status=1,
        env={"PATH": "/none"},
    )
    assert "install graphviz" in done.stderr and not os.listdir()
