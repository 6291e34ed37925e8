"""The places and the forms in which debug data comes."""

import os
import re
import shutil

import pytest

from support import need, output
from support.binaries import SEPARATE, WITH_LINES, address_of, build, build_with_dwz
from support.binaries import names, sample, shell

LAMBDA = """static inline __attribute__((always_inline)) void relax() { __builtin_ia32_pause(); }
void (*task)();
int main(int count, char **) {
    if (count) { auto each = []() __attribute__((noinline)) { relax(); }; each(); task = each; }
}
"""


def move(file, folder):
    os.makedirs(folder, exist_ok=True)
    shutil.move(file, folder)


def damage(file, section, kept=24):
    """By default, keeps as much as the header of a compressed section."""
    header = re.search(rf" {section} +\w+ +\w+ (\w+) (\w+)", output("readelf", "-SW", file))
    with open(file, "r+b") as image:
        image.seek(int(header[1], 16) + kept)
        image.write(b"\xff" * (int(header[2], 16) - kept))


@pytest.mark.parametrize("id", ["sha1", "none"])
def test_a_debug_link_is_followed_to_each_of_its_places(id, tmp_path):
    link = "objcopy --add-gnu-debuglink=app.dbg app"
    trace = build(f"-g -Wl,--build-id={id}", f"{SEPARATE}; {link}")
    assert names(trace, "--lines") == (WITH_LINES, "")
    move("app.dbg", ".debug")
    assert names(trace, "--lines") == (WITH_LINES, "")
    move(".debug/app.dbg", "given")
    assert names(trace)[0] == ["[app]"]
    assert names(trace, "--lines", "--symbols", "given") == (WITH_LINES, "")
    move("given/app.dbg", f"root/usr/lib/debug{tmp_path}")
    move("app", f"root{tmp_path}")
    assert names(trace, "--lines", "--sysroot", "root") == (WITH_LINES, "")


@pytest.mark.parametrize("id, reason", [("sha1", "its build id"), ("none", "its checksum")])
def test_a_linked_file_of_another_build_is_refused(id, reason):
    link = "objcopy --add-gnu-debuglink=app.dbg app"
    other = f"gcc -g -O2 -Dspin=other -Wl,--build-id={id} -o other p.c"
    replace = "objcopy --only-keep-debug other app.dbg"
    trace = build(f"-g -Wl,--build-id={id}", f"{SEPARATE}; {link}; {other}; {replace}")
    found, warnings = names(trace)
    assert found == ["[app]"] and f"app.dbg is not used for app: {reason}" in warnings


def test_a_debug_file_with_only_symbols_gives_names():
    assert names(build("", f"{SEPARATE}; mv app.dbg app.debug")) == (["spin"], "")


def test_symbols_that_are_packed_inside_the_program_give_names():
    pack = "xz app.dbg; objcopy --add-section .gnu_debugdata=app.dbg.xz app"
    trace = build("", f"{SEPARATE}; {pack}")
    assert names(trace) == (["spin"], "")
    damage("app", ".gnu_debugdata")
    found, warnings = names(trace)
    assert found == ["[app]"] and ".gnu_debugdata is not used for app" in warnings


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("version", [4, 5])
def test_split_dwarf_gives_inlined_frames_or_a_warning(compiler, version):
    trace = build(f"-gdwarf-{version} -gsplit-dwarf", compiler=need(compiler))
    assert names(trace, "--lines") == (WITH_LINES, "")
    os.remove("p.dwo")
    found, warnings = names(trace)
    assert found == ["spin"] and "p.dwo cannot be read: it is missing" in warnings


@pytest.mark.parametrize("method", ["zlib", "zstd"])
def test_compressed_sections_give_lines_or_a_warning(method):
    trace = build(then=f"objcopy --compress-debug-sections={method} app")
    assert method.upper() in output("readelf", "-t", "app")
    assert names(trace, "--lines") == (WITH_LINES, "")
    damage("app", ".debug_info")
    found, warnings = names(trace, "--lines")
    assert found == ["spin"] and "its debug data cannot be read" in warnings


@pytest.mark.parametrize("section", ["info", "abbrev", "line", "str", "rnglists"])
def test_a_damaged_section_is_never_passed_over_in_silence(section):
    trace = build()
    damage("app", f".debug_{section}", kept=0)
    (found,), warnings = names(trace, "--lines")
    assert found.startswith("spin") and "its debug data cannot be read" in warnings


def test_a_missing_section_of_names_is_said():
    found, warnings = names(build(then="objcopy --remove-section .debug_str app"))
    assert found == ["spin"] and "a function's name is damaged" in warnings


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_lambda_inside_its_parents_entry_has_lines_and_inlined_frames(level):
    shell(f"{need('g++')} -g {level} -o app p.cc", p_cc=LAMBDA)
    (found,), _ = names(sample("app", [address_of("app", "pause")]), "--lines")
    assert re.fullmatch(r"main::\{lambda.*::operator\(\) \(p.cc:4\);relax \(p.cc:1\)", found)


def test_what_dwz_has_moved_to_a_shared_file_is_found_or_missed_aloud():
    trace = build_with_dwz()
    shutil.move("served/app.dbg", "app.debug")
    assert names(trace, "--lines", "--symbols", "served") == (WITH_LINES, "")
    found, warnings = names(trace)
    assert found == ["spin"] and "common.dbg cannot be read: it is missing" in warnings
