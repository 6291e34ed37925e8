"""What tools/bootstrap asks of each package manager. Stand-ins play them."""

import os
import pathlib
import shutil
import subprocess

import pytest

from support import ROOT, output

TOOLS = "bash dirname awk tr nproc sed grep env flock".split()
# Each says that only make is installed.
QUERIES = {
    "apt-get": ("dpkg-query", '[ "$4" = make ] && echo installed'),
    "dnf": ("rpm", '[ "$3" = make ]'),
    "apk": ("apk", '[ "$1" != info ] || [ "$3" = make ]'),
    "pacman": ("pacman", '[ "$1" != -T ] || [ "$2" = make ]'),
}


def bootstrap(command, **scripts):
    """Returns what was run, and what it said."""
    folder, log = pathlib.Path("bin").resolve(), pathlib.Path("log").resolve()
    folder.mkdir()
    for tool in TOOLS:
        (folder / tool).symlink_to(shutil.which(tool))
    for name, script in {"sudo": 'exec "$@"', "make": "exit 7", **scripts}.items():
        (folder / name).write_text(f'#!/bin/sh\necho "{name} $*" >>{log}\n{script}\n')
        (folder / name).chmod(0o755)
    done = subprocess.run(
        [ROOT / "tools/bootstrap", command], env={"PATH": folder}, capture_output=True, text=True
    )
    assert done.returncode == 7, done.stderr
    return log.read_text().splitlines(), done.stderr


def stand_ins(manager):
    query, answer = QUERIES[manager]
    return {manager: "", query: answer, "apt-cache": '[ "$2" = pkgconf ] || echo "$2 | 1.0"'}


@pytest.mark.parametrize(
    "manager, start, packages",
    [
        ("apt-get", "apt-get -qq install -y --no-install-recommends gcc", "libtracefs-dev"),
        ("dnf", "dnf install -y -q gcc", "libtracefs-devel glibc-devel glibc-static"),
        ("apk", "apk add -q gcc", "libtracefs-dev linux-headers zstd-dev"),
        ("pacman", "pacman -S --needed --noconfirm gcc", "libtracefs libutf8proc"),
    ],
)
def test_it_installs_just_what_is_missing_and_then_builds(manager, start, packages):
    lines, _ = bootstrap("demo", **stand_ins(manager))
    (install,) = [line for line in lines if line.startswith(start)]
    words = set(install.split())
    assert words >= set(packages.split()) and not words & {"make", "-"}
    assert any(line.startswith("sudo ") and install in line for line in lines) == bool(os.geteuid())
    assert lines[-1].startswith("make ")


def test_apt_is_not_asked_for_what_it_lacks():
    lines, said = bootstrap("demo", **stand_ins("apt-get"))
    assert "there is no pkgconf here" in said and "pkgconf" not in lines[-2]


def test_what_has_no_name_elsewhere_is_listed():
    assert "your system's form of: clang-format" in bootstrap("lint", **stand_ins("dnf"))[1]


def test_without_a_package_manager_it_lists_the_packages_and_builds():
    lines, said = bootstrap("demo")
    assert "nothing is installed" in said and "libtracefs-dev" in said and len(lines) == 1


def test_every_package_of_the_build_has_its_other_names():
    wanted = output(ROOT / "tools/bootstrap", "packages").splitlines()[0].split()[2:]
    text = (ROOT / "tools/packaging/package-names").read_text()
    rows = [line.split() for line in text.splitlines() if not line.startswith("#")]
    assert [row[0] for row in rows] == wanted and {len(row) for row in rows} == {4}
