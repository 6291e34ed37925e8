"""Who includes and who calls whom. Run as a program, it prints the cycles of a build."""

import collections
import graphlib
import pathlib
import re
import subprocess

from support import BUILD, ROOT

PARTS = "libtrace", "plugins", "recorders", "tools"


def sources():
    found = (path for part in PARTS for path in (ROOT / part).rglob("*.[ch]"))
    return sorted(path.relative_to(ROOT) for path in found)


def includes(source):
    """The project's headers that a file names."""
    text = (ROOT / source).read_text()
    for name in re.findall(r"#include <(wakeflame/.*)>", text):
        yield pathlib.Path("libtrace/include", name)
    for name in re.findall(r'#include "(.*)"', text):
        yield pathlib.Path(name) if "/" in name else source.parent / name


def calls():
    """For each compiled file, the files whose functions or data it uses."""
    owners, uses = {}, collections.defaultdict(set)
    objects = (source.with_suffix(".o") for source in sources() if source.suffix == ".c")
    built = [path for path in objects if (BUILD / "obj" / path).exists()]
    listing = subprocess.check_output(["nm", "-AgP", *built], cwd=BUILD / "obj", text=True)
    for line in listing.splitlines():
        file, symbol, kind = line.split()[:3]
        source = pathlib.Path(file).with_suffix(".c")
        if kind == "U":
            uses[source].add(symbol)
        else:
            owners[symbol] = source
    return {user: {owners[s] for s in symbols if s in owners} for user, symbols in uses.items()}


def cycles(graph):
    """Enough of them that the graph has none without their last steps."""
    graph, found = {node: set(edges) - {node} for node, edges in graph.items()}, []
    while True:
        try:
            graphlib.TopologicalSorter(graph).prepare()
            return found
        except graphlib.CycleError as error:
            cycle = error.args[1][::-1]
            found.append(" -> ".join(map(str, cycle)))
            graph[cycle[-2]].remove(cycle[-1])


def by_folder(graph):
    folders = collections.defaultdict(set)
    for user, used in graph.items():
        folders[user.parent] |= {path.parent for path in used}
    return folders


if __name__ == "__main__":
    print(*cycles(calls()), *cycles(by_folder(calls())), sep="\n")
