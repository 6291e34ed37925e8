"""The stacks that bcc, bpftrace, Go and perf report print."""

import os
import pathlib
import re

import pytest

from support import BUILD, Lines, need, output, printed as p, run
from support.saving import AS_PEOPLE_SAVE

GO_PROGRAM = """package main
import ("os"; "runtime"; "runtime/pprof"; "sync"; "time")
var kept [][]byte
func hoard() { for i := 0; i < 3000; i++ { kept = append(kept, make([]byte, 10000)) } }
func await(m *sync.Mutex, w *sync.WaitGroup) { m.Lock(); time.Sleep(1e6); m.Unlock(); w.Done() }
func main() {
    var m sync.Mutex; var w sync.WaitGroup
    runtime.SetBlockProfileRate(1); runtime.SetMutexProfileFraction(1); hoard()
    for i := 0; i < 20; i++ { w.Add(1); go await(&m, &w) }
    w.Wait(); m.Lock()
    for i := 0; i < 7; i++ { go await(&m, &w) }
    time.Sleep(2e8); runtime.GC(); runtime.GC()
    for _, name := range []string{"heap", "block", "mutex", "goroutine"} {
        for debug, suffix := range []string{".pb", ".txt", ".dump"} {
            file, _ := os.Create(name + suffix); pprof.Lookup(name).WriteTo(file, debug)
        }
    }
}
"""


def render(data, *options, status=0):
    pathlib.Path("input").write_bytes(data if isinstance(data, bytes) else data.encode())
    return run("render", "input", "-f", "folded", *options, status=status)


def lines(data, *options):
    return Lines.parse(render(data, *options).stdout)


@pytest.mark.parametrize("name", p.EXAMPLES)
def test_each_tools_stacks_as_people_save_them(name):
    text, expected = p.EXAMPLES[name]
    assert lines(text) == expected and render(text).stderr == ""
    assert [way for way, save in AS_PEOPLE_SAVE.items() if lines(save(text)) != expected] == []


@pytest.mark.parametrize(
    "text, unit",
    [
        (p.BCC_PROFILE, "40 samples"),
        (p.BCC_OFFWAKE, "700 us"),
        ("    schedule\n    -     a (1)\n        9\n", "9 us"),
        (p.GO_BLOCKS, "2,500 ns"),
    ],
)
def test_the_unit_is_the_tools(text, unit):
    pathlib.Path("input").write_text(text)
    assert run("render", "input").stdout.startswith(f"Profile: {unit}\n")


@pytest.mark.parametrize("text", [p.BCC_PROFILE, p.BPFTRACE, p.GO_GOROUTINES])
def test_a_text_that_ends_inside_a_stack_says_so(text):
    cut = render(text[: re.search(r"std::map|operator|2 @", text).start() + 1])
    assert cut.stdout.count("\n") == 1 and re.search("inside a stack|cut short", cut.stderr)


def test_bpftraces_maps_are_kept_apart():
    both = p.BPFTRACE + p.BPFTRACE_USER_FIRST
    assert lines(both) == lines(p.BPFTRACE) and "--event chooses" in render(both).stderr
    assert lines(both, "--event", "ns") == lines(p.BPFTRACE_USER_FIRST)
    assert lines(both, "--event", "@calls") == {"app": 9}
    assert "no map 'x'" in render(both, "--event", "x", status=1).stderr
    assert "without clearing it" in render(p.BPFTRACE * 2).stderr
    histogram = "@[\n    f+1\n]:\n[0, 1)   3 |@@@   |\n"
    assert "count() and sum()" in render(histogram, status=1).stderr


def test_perf_reports_percentages_and_what_it_leaves_open():
    shares = p.PERF_REPORT.replace("30 leaf", "60.00% leaf").replace("7 leaf", "14.00% leaf")
    assert (
        "Web Content;[smaller stacks] 6\n"
        in render(shares.replace("10 idle", "20.00% idle")).stdout
    )
    children = p.PERF_REPORT.replace("Overhead", "Children")
    assert "--no-children" in render(children, status=1).stderr
    assert "from either end" in render(p.PERF_REPORT.replace("Symbol", "Source"), status=1).stderr
    tree = re.sub(r"^\d+ .*", "            |--60.00%--draw", p.PERF_REPORT, flags=re.M)
    assert "without '-g folded'" in render(tree, status=1).stderr


def test_gos_texts_agree_with_its_binary_profiles():
    pathlib.Path("p.go").write_text(GO_PROGRAM)
    cache = {"GOCACHE": str(BUILD / "tests/go-cache"), "CGO_ENABLED": "0"}
    output(need("go"), "run", "p.go", env={**os.environ, **cache})
    for name, function, options in [
        ("heap", "main.hoard", []),
        ("heap", "main.hoard", ["--event", "alloc_objects"]),
        ("block", "main.await", []),
        ("block", "main.await", ["--event", "contentions"]),
        ("mutex", "main.await", []),
        ("goroutine", "main.await", []),
    ]:
        text, binary = (
            lines(pathlib.Path(name + suffix).read_bytes(), *options).under(function).total()
            for suffix in (".txt", ".pb")
        )
        assert text == pytest.approx(binary, rel=1e-3) and text > 0
    assert "debug=1" in run("render", "goroutine.dump", status=1).stderr
