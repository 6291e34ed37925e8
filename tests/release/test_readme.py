"""Every command that the README shows, and the main job from the packages."""

import pathlib
import re

import pytest

from support import ROOT, folded, guest as guests, info, need, output

FENCED = re.findall(r"^```(\w*)\n(.*?)^```", (ROOT / "README.md").read_text(), re.M | re.S)
# tests/cli/test_manual.py runs those that come with their output.
BLOCKS = [block for language, block in FENCED if language != "console"]
COMMANDS = [line.split("#")[0].strip() for block in BLOCKS for line in block.splitlines()]
RUN_BY_CI = "tools/bootstrap test"
BUILDING = [
    line for line in COMMANDS if re.match("(sudo )?make|tools/", line) and line != RUN_BY_CI
]
USING = [line for line in COMMANDS if line not in [*BUILDING, RUN_BY_CI]]


@pytest.fixture(scope="module")
def built(clone):
    need("dpkg-deb")
    pretend_sudo = f'sudo() {{ "$@" DESTDIR={clone.home}/system; }}'
    return clone.shell("\n".join([pretend_sudo, *BUILDING]))


@pytest.fixture(scope="module")
def guest(clone, built):
    files = {"readme.sh": "\n".join(USING).encode()}
    for name in "wakeflame", "wakeflame-record":
        files[f"checkout/build/{name}"] = (clone.folder / "build" / name).read_bytes()
        (package,) = (clone.folder / "build").glob(f"{name}_*.deb")
        files[f"packages/{name}.deb"] = package.read_bytes()
    return guests.boot("steady", ["readme"], files=files)


def test_ci_runs_the_test_command():
    assert RUN_BY_CI in COMMANDS and RUN_BY_CI in (ROOT / ".ci/run").read_text()


def test_the_demo_draws_graphs_and_install_installs(clone, built):
    graphs = [pathlib.Path(line) for line in built.splitlines() if re.fullmatch(r"/\S+\.svg", line)]
    assert len(graphs) == 4 and "[irq timer" in graphs[-1].read_text()
    assert (clone.home / "system/usr/local/bin/wakeflame").is_file()


def test_the_commands_record_and_draw(guest):
    step = guest.step("readme/readme")
    assert re.search("waited .* worker ← nanosleep in chain", step.text("out"))
    for name in re.findall(r"-o (\S+\.(?:svg|html))", " ".join(USING)):
        thread = "burner" if name == "on.svg" else "client"
        assert thread in (step.folder / name).read_text()
    assert info(step.folder / "guest.wft")["switches"] > 0


def test_the_packages_do_the_main_job(guest):
    assert "client" in guest.step("readme/packaged-chain").text("out")
    for name in "packaged", "packaged-static":
        chains = folded("chain", guest.step(f"readme/{name}").trace).of("client")
        assert chains.under("server", "worker").total() > 0.5 * chains.total()


def test_only_the_analyzers_package_needs_libraries(clone, built):
    packages = sorted((clone.folder / "build").glob("*.deb"))
    recorder, analyzer = (
        output("dpkg-deb", "-f", package, "Depends").strip() for package in packages
    )
    assert not recorder and "libtraceevent1" in analyzer
