"""Plugins from outside, built against the installed headers alone."""

import os
import pathlib
import re
import shutil
import subprocess

import pytest

from support import DATA, ROOT, folded, output, run
from support.tracedat import IDLE, Trace

DEMO = DATA / "demo.wft"
VIEW = '#include <wakeflame/plugin.h>\nstatic const struct wf_view v = {{ .name = "{}" }};\n'


@pytest.fixture(scope="module")
def example(clone):
    clone.shell(f"cp -r {clone.prefix}/share/doc/wakeflame/example mine; make -C mine", clone.home)
    return clone.home / "mine/latency.so"


@pytest.fixture
def build(clone):
    def build(source):
        pathlib.Path("p.c").write_text(source)
        output("gcc", f"-I{clone.prefix}/include", "-shared", "-fPIC", "-o", "p.so", "p.c")
        return "p.so"

    return build


@pytest.fixture
def installed(clone, tmp_path):
    """A program of its own, and its folder of plugins."""
    (tmp_path / "p/lib/wakeflame/plugins").mkdir(parents=True)
    (tmp_path / "p/bin").mkdir()
    shutil.copy(clone.program, "p/bin")
    return tmp_path / "p/lib/wakeflame/plugins"


def list_installed():
    return subprocess.run(
        ["p/bin/wakeflame", "plugins"], capture_output=True, text=True, check=True
    )


def test_the_example_counts_waits_for_a_cpu(example):
    t, a = Trace(cpus=1), ("a", 11)
    t.switch(0, 0, IDLE, "R", a)
    for number, microseconds in enumerate([3, 3, 9], 1):
        start = number * 100_000
        t.switch(start, 0, a, "S", IDLE)
        t.waking(start + 5000, 0, IDLE, a)
        t.switch(start + 5000 + microseconds * 1000, 0, IDLE, "R", a)
    for arguments in ["--plugin", example, "latency"], ["latency", f"--plugin={example}"]:
        rows = re.findall(r"^ *([\d.]+) us +(\d+)", run(*arguments, t.save()).stdout, re.M)
        assert [(float(end), int(count)) for end, count in rows] == [(4, 2), (8, 0), (16, 1)]


def test_the_manuals_view_gets_the_filters_and_a_tab_in_the_report(build):
    (source,) = re.findall(r"```c\n(.*?)```", (ROOT / "docs/plugins.md").read_text(), re.S)
    options = "--plugin", build(source), "--comm", "^client$"
    blocked = folded("wall", DEMO, *options).under("[blocked]").total()
    assert folded("states", DEMO, *options) == {"client;[sleep]": blocked}
    assert '"states"' in run("report", DEMO, *options, "-o", "-").stdout


def test_the_example_installs_where_the_program_looks(clone, example):
    clone.shell("make -C mine install", clone.home)
    try:
        assert "waits" in output(clone.program, "latency", DEMO)
        assert "latency" in output(clone.program, "--help")
    finally:
        (clone.prefix / "lib/wakeflame/plugins/latency.so").unlink()


@pytest.mark.parametrize(
    "source, message",
    [
        ("int nothing;", "no entry point 'wakeflame_plugin'"),
        (
            "const unsigned wakeflame_plugin = 1;",
            "version 1 of the plugin interface, and this is version 2; rebuild it",
        ),
        ("void wf_new(void); void f(void) { wf_new(); }", "undefined symbol: wf_new"),
        (VIEW.format("v") + "WF_PLUGIN(.view = 0);", "offers no input, view or output"),
        ("void wf_analyse(void); void f(void) { wf_analyse(); }", "undefined symbol: wf_analyse"),
        (VIEW.format("chain") + "WF_PLUGIN(.view = &v);", "'chain', is taken"),
        (VIEW.format("record") + "WF_PLUGIN(.view = &v);", "'record', is taken"),
        (VIEW.format("a b") + "WF_PLUGIN(.view = &v);", "a name must be"),
        (
            VIEW.format("v") + 'WF_PLUGIN(.input = &(const struct wf_input){ "i" });',
            "needs `recognises`",
        ),
        (
            VIEW.format("v") + 'WF_PLUGIN(.output = &(const struct wf_output){ "o" });',
            "needs `write`",
        ),
    ],
)
def test_a_bad_plugin_is_refused_with_the_cause(build, source, message):
    done = run("chain", "--plugin", build(source), DEMO, status=1)
    assert (
        "cannot load the plugin p.so" in done.stderr and message in done.stderr and not done.stdout
    )


def test_so_is_what_is_no_plugin():
    os.mkfifo("pipe")
    for path, message in ("none.so", "No such file"), ("pipe", "not a regular file"), (DEMO, "ELF"):
        assert message in run("plugins", "--plugin", path, status=1).stderr
    assert "takes no plugins" in run("--plugin", "p.so", "record", status=2).stderr


def test_one_plugin_offers_all_three_kinds(build):
    plugin = build((ROOT / "tests/release/plugin.c").read_text())
    pathlib.Path("t").write_text("naps\n100 7 S 0\n130 0 R 7\n150 7 D 0\n220 0 R 7\n300 7 S 0\n")
    run("states", "--plugin", plugin, "t", "-o", "t.csv", "--complete")
    assert pathlib.Path("t.csv").read_text() == "0,all,100\n1,napper,100\n2,D,70\n2,S,30\n"
    rows = run("offcpu", "--plugin", plugin, "t", "-f", "csv", "--unit", "ns").stdout
    assert rows.startswith("0,all,100\n")


def test_a_bad_installed_plugin_is_a_warning(installed, example):
    (installed / "a.so").write_text("not a plugin")
    shutil.copy(example, installed)
    done = list_installed()
    assert "warning: cannot load the plugin" in done.stderr and "latency" in done.stdout


@pytest.mark.parametrize("part", ["latency.so", ".", "..", "../.."])
def test_what_others_could_change_is_not_loaded(installed, example, part):
    shutil.copy(example, installed)
    (installed / part).chmod(0o777)
    done = list_installed()
    assert "another user could change" in done.stderr and "latency" not in done.stdout


def test_nothing_loads_from_the_working_directory(clone, example):
    for folder in ".", "plugins", "lib/wakeflame/plugins":
        os.makedirs(folder, exist_ok=True)
        shutil.copy(example, folder)
    shutil.copy(clone.program, ".")
    assert "latency" not in output("./wakeflame", "plugins") + output(clone.program, "plugins")
    assert "latency" in output("./wakeflame", "plugins", "--plugin", "latency.so")
