"""Compressed, zipped and UTF-16 input: whole, cut and damaged."""

import bz2
import gzip
import lzma
import pathlib
import random
import zipfile

import pytest
import zstandard

from support import DATA, Lines, run
from support.saving import zipped

TINY = DATA / "tiny-6.12.dat"
STREAMS = {
    "gzip": gzip.compress,
    "zstd": zstandard.ZstdCompressor(write_checksum=True).compress,
    "xz": lambda data: lzma.compress(data, preset=1),
    "bzip2": lambda data: bz2.compress(data, 1),
}
NUMBERS = random.Random(1)
TEXT = "".join(f"main;f{NUMBERS.getrandbits(64):x};\U0001f525 {n + 1}\n" for n in range(20000))


def render(data, status=0):
    return run("render", "-", "-f", "folded", stdin=data, status=status)


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 0x10]) + data[at + 1 :]


@pytest.mark.parametrize("name", STREAMS)
def test_streams_that_follow_each_other_read_as_one(name):
    data, compress = TINY.read_bytes(), STREAMS[name]
    packed = compress(data[:70000]) + compress(data[70000:])
    pathlib.Path("packed").write_bytes(packed)
    expected = run("chain", TINY).stdout
    assert run("chain", "packed").stdout == run("chain", "-", stdin=packed).stdout == expected


@pytest.mark.parametrize("name", STREAMS)
def test_a_stream_needs_no_temporary_file_and_no_program(name):
    environment = {"TMPDIR": "/nonexistent", "PATH": "/nonexistent"}
    done = run("render", "-", "-f", "folded", stdin=STREAMS[name](b"a;b 1\n"), env=environment)
    assert (done.stdout, done.stderr) == ("a;b 1\n", "")


@pytest.mark.parametrize("name", STREAMS)
def test_a_cut_stream_gives_a_warning_and_its_first_lines(name):
    packed = STREAMS[name](TEXT.encode())
    size = len(packed) * 2 // 3
    done = render(packed[:size])
    assert f"the {name} data is cut short at byte {size}" in done.stderr
    lines = Lines.parse(done.stdout)
    assert len(lines) > 5000 and lines <= Lines.parse(TEXT)


@pytest.mark.parametrize("name", STREAMS)
def test_a_small_stream_that_is_cut_anywhere_says_so(name):
    packed = STREAMS[name](b"a;b 1\nc;d 2\n")
    for size in range(10, len(packed), 3):
        assert f"the {name} data is cut short" in render(packed[:size], (0, 1)).stderr


@pytest.mark.parametrize("name", STREAMS)
def test_a_changed_byte_in_a_stream_is_never_silent(name):
    first, second = (STREAMS[name](part.encode()) for part in (TEXT[:200000], TEXT[200000:]))
    for at in len(first) // 2, len(first) - 2, len(first) + 1, len(first) + len(second) // 2:
        assert f"the {name} data is " in render(flipped(first + second, at), (0, 1)).stderr


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2])
def test_a_zip_of_one_file_reads_as_that_file(method):
    packed = zipped({"tr\u00e4ce.dat": TINY.read_bytes()}, method)
    pathlib.Path("packed").write_bytes(packed)
    expected = run("chain", TINY).stdout
    assert run("chain", "packed").stdout == run("chain", "-", stdin=packed).stdout == expected


def test_folders_and_the_attributes_of_macos_are_not_files_of_a_zip():
    files = {"out/": "", "out/a": "a;b 1\n", "__MACOSX/out/": "", "__MACOSX/out/._a": "\0\5\26\7"}
    assert render(zipped(files)).stdout == "a;b 1\n"
    assert "holds no file" in render(zipped({"out/": ""}), 1).stderr


@pytest.mark.parametrize("first", ["a;b 1\n", "Read me first.\n", ""])
def test_a_zip_of_several_files_is_refused(first):
    done = render(zipped({"first": first, "second": "c;d 2\n"}), 1)
    assert "holds several files, so it is not clear which" in done.stderr and not done.stdout


def test_a_zip_that_is_cut_changed_or_encrypted_says_so():
    packed = zipped({"a": TEXT}, zipfile.ZIP_STORED)
    for size in 4, 100, len(packed) // 2, len(packed) - 1:
        assert "the zip data is damaged or cut short" in render(packed[:size], 1).stderr
    assert "CRC" in render(flipped(packed, len(packed) // 2), (0, 1)).stderr
    encrypted = bytearray(packed)
    encrypted[6] = encrypted[packed.rindex(b"PK\1\2") + 8] = 1
    assert "the zip is encrypted" in render(encrypted, 1).stderr


def test_layers_combine():
    packed = gzip.compress(zipped({"a": "a;b 1\n".encode("utf-16")}))
    assert render(packed).stdout == "a;b 1\n"


@pytest.mark.parametrize("order", ["utf-16-le", "utf-16-be"])
def test_utf_16_is_known_by_its_mark_alone(order):
    data = ("\ufeff" + TEXT).encode(order)
    done = render(data)
    assert Lines.parse(done.stdout) == Lines.parse(TEXT) and not done.stderr
    assert "not a trace" in render(data[2:], 1).stderr


@pytest.mark.parametrize("order", ["utf-16-le", "utf-16-be"])
def test_a_character_may_straddle_two_blocks_of_utf_16(order):
    text = "a;b 1\n" + "c" * (32768 - 8) + "\U0001f525 2\n"
    assert render(("\ufeff" + text).encode(order)).stdout == text


def test_broken_utf_16_ends_the_text_with_a_warning():
    start = "a;b 1\n".encode("utf-16")
    for rest, problem in (b"c", "cut short at byte 15"), (b"\xdc\xdcc\0", "before byte 16"):
        done = render(start + rest)
        assert done.stdout == "a;b 1\n" and problem in done.stderr
