"""The build, its configuration, and the demo."""

import os
import pathlib
import re
import shutil
import subprocess

import pytest

from support import BUILD, DATA, ROOT, make, need, output


def test_the_committed_configuration_is_kconfigs_default(tmp_path):
    environment = {**os.environ, "KCONFIG_CONFIG": str(tmp_path / "config")}
    subprocess.run(
        [need("kconfig-conf"), "--alldefconfig", ROOT / "Kconfig"], env=environment, check=True
    )
    assert (tmp_path / "config").read_text() == (ROOT / "tools/defconfig").read_text()


def test_menuconfig_saves_a_configuration(tmp_path):
    need("kconfig-mconf")
    switch_off_the_first_entry_and_save = b"n\t\ny"
    make(
        f"KCONFIG_CONFIG={tmp_path}/config",
        "menuconfig",
        input=switch_off_the_first_entry_and_save,
        stdout=subprocess.DEVNULL,
        timeout=30,
    )
    saved = (tmp_path / "config").read_text()
    assert "# CONFIG_RECORD is not set" in saved and "CONFIG_VIEW_CHAIN=y" in saved


@pytest.mark.parametrize(
    "kept, present, absent",
    [
        ("", [], ["wf_view_", "wf_input_", "wf_output_", "tracefs_", "wf_recorder_"]),
        (
            "RECORD RECORDER_SCHED INPUT_TRACEDAT VIEW_OFFCPU OUTPUT_TOP",
            ["wf_recorder_sched", "wf_view_offcpu"],
            ["wf_recorder_tick", "chains_divide", "svg_script", "protobuf_c_"],
        ),
    ],
)
def test_an_option_that_is_off_leaves_its_code_out(tmp_path, kept, present, absent):
    (tmp_path / "config").write_text("".join(f"CONFIG_{name}=y\n" for name in kept.split()))
    make(f"O={tmp_path}/out", f"KCONFIG_CONFIG={tmp_path}/config")
    program = tmp_path / "out/wakeflame"
    symbols, full = output("nm", program), output("nm", BUILD / "wakeflame")
    assert all(name in symbols for name in present)
    assert all(name in full and name not in symbols for name in absent)
    if kept:
        assert "pipe_read" in output(program, "offcpu", DATA / "tiny-6.12.dat")
    else:
        assert "libtracefs" not in output("ldd", program)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("choice", ["allnoconfig", "allyesconfig"])
def test_the_smallest_and_largest_configurations_build_without_warnings(tmp_path, compiler, choice):
    environment = {**os.environ, "KCONFIG_CONFIG": str(tmp_path / "config")}
    output(need("kconfig-conf"), f"--{choice}", ROOT / "Kconfig", env=environment)
    as_distributions_build = ["CFLAGS=-O0 -flto=auto"] * (compiler == "gcc")
    settings = f"KCONFIG_CONFIG={tmp_path}/config", f"CC={need(compiler)}", *as_distributions_build
    make(f"O={tmp_path}", *settings)
    listed = output(tmp_path / "wakeflame", "plugins")
    assert listed == (output(BUILD / "wakeflame", "plugins") if choice == "allyesconfig" else "")


def test_plugins_use_public_headers_only():
    for source in (ROOT / "plugins").rglob("*.[ch]"):
        for header in re.findall(r'#include "(.*)"', source.read_text()):
            assert (ROOT / "plugins") in (source.parent / header).resolve().parents


def test_the_static_recorder_is_one_small_file_without_plugins():
    program = BUILD / "wakeflame-record"
    assert program.stat().st_size <= 2_500_000
    assert "no dynamic section" in output("readelf", "-d", program)
    assert b"Reset Zoom" not in program.read_bytes()
    assert "--max-size" in output(program, "--help")


def test_the_demo_falls_back_to_a_bundled_recording(tmp_path):
    """A stand-in that refuses to record keeps this test off the machine's own kernel."""
    for name in "tools", "tests/data":
        (tmp_path / name).mkdir(parents=True)
    shutil.copy(ROOT / "tools/bootstrap", "tools")
    shutil.copy(DATA / "demo.wft", "tests/data")
    pathlib.Path("Makefile").write_text("all workload:\n\t@true\n")
    os.mkdir("build")
    stand_in = pathlib.Path("build/wakeflame")
    stand_in.write_text(f'#!/bin/sh\n[ "$1" != record ] && exec {BUILD}/wakeflame "$@"\n')
    stand_in.chmod(0o755)
    environment = {key: value for key, value in os.environ.items() if key not in ("O", "MAKEFLAGS")}
    done = subprocess.run(
        ["tools/bootstrap", "demo"], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0 and "cannot record here" in done.stderr
    graphs = [pathlib.Path(line) for line in done.stdout.splitlines() if line.startswith("/")]
    assert "[irq timer" in graphs[-2].read_text()
    assert graphs[-1].name == "report.html" and "What held work up" in graphs[-1].read_text()
    assert {"oncpu", "offcpu", "chain"} <= {graph.stem for graph in graphs}
