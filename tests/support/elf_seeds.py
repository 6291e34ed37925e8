"""Small ELF files for the fuzzers, with each source of names in them."""

import pathlib
import struct

from support.binaries import shell

LINK = "-shared -fPIC -nostdlib -Wl,-z,max-page-size=16,-z,noseparate-code"
PROGRAM = """extern int far(int), taken(void);
static inline __attribute__((always_inline)) int twice(int n) { return far(n) * 2; }
long run(int n) { return twice(n) + taken() + (long)taken; }
__asm__(".text; sizeless: ret");
"""
# As the system's linker leaves it: Go's table among other data, and found through the module.
GO = """
    .text
code:    .skip 64
    .section .go.buildinfo, "aw"
    .byte 0
    .section .data.rel.ro, "aw"
    .quad 0
table:    .long 0xfffffff1, 0x08010000
    .quad 1, 0, 0, 72, 0, 0, 80, 88
    .asciz "main.fn"
    .byte 0, 2, 4, 32, 20, 31, 4, 0
    .long 0, 12, 64, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0
    .section .noptrdata, "aw"
    .quad table
    .skip 17 * 8
    .quad 2, 0, 0, 0, code
    .section .note.GNU-stack, "", @progbits
"""


def made_by(script):
    shell(script, p_c=PROGRAM, go_s=GO)
    return pathlib.Path("p").read_bytes()


def go_program():
    return made_by(f"gcc {LINK} -s -o p go.s")


def debug_files():
    yield go_program()
    for compiler in "gcc -m32", "gcc -Wl,-z,ibtplt", "clang --target=aarch64-linux-gnu", "gcc -g":
        yield made_by(f"{compiler} -O1 {LINK} -o p p.c")
    yield made_by("cp p symbols; objcopy --compress-debug-sections=zstd p")
    yield made_by("objcopy -S --add-gnu-debuglink=symbols p")
    yield made_by("xz -k symbols; objcopy --add-section .gnu_debugdata=symbols.xz p")


def kernel_core():
    """As tests/fuzz/recorder.c expects it: a call at 0x100b, of 0x1100."""
    header = struct.pack("<32xQ14x2H6x", 64, 56, 1)
    segment = struct.pack("<I4x2Q8xQ16x", 1, 120, 0x1000, 16)
    return header + segment + struct.pack("<11xBi", 0xE8, 0xF0)
