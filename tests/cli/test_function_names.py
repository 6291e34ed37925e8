"""The name that a binary gives to an address, and how it is demangled."""

import pathlib
import re

import pytest

from support import need, output, run, wft
from support.binaries import address_of, go_build, names, sample, shell, symbols

ASSEMBLY = """
    .text
    .globl typed, untyped, sized, last
    .type typed, @function
typed:    nop
    ret
untyped: nop
    ret
    .type sized, @function
sized:    nop
label:    nop
    ret
    .size sized, . - sized
    int3
last:    nop
    ret
    .section .note.GNU-stack, "", @progbits
"""
CALLER = """
extern void first(void), second(void), taken(void), _ZN4shop3buyEi(void);
static void fast(void) {}
static void *choose(void) { return fast; }
static void chosen(void) __attribute__((ifunc("choose")));
void *run(void) { first(); second(); taken(); _ZN4shop3buyEi(); chosen(); return taken; }
"""
GO = """package main
%s
//go:noinline
func tally() int { return len("a") }
func main() { println(tally()) }
"""


def test_assembly_without_a_size_is_named_up_to_whatever_comes_next():
    shell("gcc -shared -nostdlib -o lib a.s", a_s=ASSEMBLY)
    at = symbols("lib")
    places = at["typed"] + 1, at["untyped"] + 1, at["label"], at["last"] - 1, at["last"] + 1
    trace = sample("lib", [*places, at["last"] + 2])
    assert names(trace)[0] == ["typed", "untyped", "sized", "[lib]", "last", "[lib]"]


@pytest.mark.parametrize(
    "stripping, rules", [("-s", "-fno-asynchronous-unwind-tables"), ("-x", "")]
)
def test_it_does_not_lend_its_name_to_a_stripped_neighbour(stripping, rules):
    hidden = "__attribute__((used)) static int hidden(int n) { return n * 3; }"
    shell(f"gcc -shared -nostdlib {rules} -o lib a.s b.c", a_s=ASSEMBLY, b_c=hidden)
    trace = sample("lib", [symbols("lib")["hidden"] + 1])
    output("strip", stripping, "lib")
    assert names(trace)[0] == ["[lib]"]


@pytest.mark.parametrize(
    "compiler",
    [
        "gcc",
        "gcc -Wl,-z,now",
        "gcc -fcf-protection -Wl,-z,ibtplt",
        "gcc -m32",
        "gcc -m32 -Wl,-z,ibtplt",
        "clang --target=aarch64-linux-gnu",
        "clang --target=aarch64-linux-gnu -mbranch-protection=standard -Wl,-z,pac-plt",
    ],
)
def test_each_instruction_of_a_stub_is_named_after_its_target(compiler):
    objdump = need("aarch64-linux-gnu-objdump") if "aarch64" in compiler else "objdump"
    shell(f"{compiler} -shared -fPIC -nostdlib -o lib c.c", c_c=CALLER)
    listing = output(objdump, "-d", "--no-show-raw-insn", "lib")
    stubs = re.findall(r"<([^>\n-]*)@plt>:\n((?:.+\n)+)", listing)
    wanted = {
        int(address, 16): ("chosen" if "*ABS*" in name else name) + "@plt"
        for name, code in stubs
        for address in re.findall(r"^ *(\w+):\t(?!nop)", code, re.M)
    }
    assert len(set(wanted.values())) == 5
    found, _ = names(sample("lib", wanted))
    assert found == [name.replace("_ZN4shop3buyEi", "shop::buy") for name in wanted.values()]


def test_the_stub_that_calls_the_loader_has_no_name():
    shell("gcc -shared -fPIC -nostdlib -o lib c.c", c_c=CALLER)
    start = address_of("lib", r"push +\w+\(%rip\)")
    assert names(sample("lib", [start, start + 6]))[0] == ["[lib]"] * 2


@pytest.mark.parametrize("cgo", [True, False])
def test_stripped_position_independent_go_is_named_by_its_own_table(cgo):
    pathlib.Path("main.go").write_text(GO % ('import "C"' * cgo))
    go_build("-buildmode=pie", "-ldflags=-w -B 0x12345678", "main.go", CGO_ENABLED="1")
    at, wanted = symbols("main"), ["main.tally", "main.main", "runtime.main"]
    output("strip", "main")
    trace = sample("main", [at[name] for name in wanted] + [at["runtime.text"] - 1])
    assert names(trace)[0] == wanted + ["[main]"]

    # Go 1.26 stores no address in the table's header, and some linkers leave it to the loader.
    image = pathlib.Path("main").read_bytes()
    image, count = re.subn(
        rb"(?s)([\xf0\xf1]\xff\xff\xff\0\0\x01\x08.{3}\0{5}.{3}\0{5}).{8}",
        lambda header: header[1] + bytes(8),
        image,
    )
    pathlib.Path("main").write_bytes(image)
    assert count == 1 and names(trace)[0] == wanted + ["[main]"]


@pytest.mark.parametrize("function, is_go", [("runtime.nanotime1", True), ("read_clock", False)])
def test_only_c_is_advised_to_keep_frame_pointers(function, is_go):
    stack = [("[truncated]", "/bin/app", ""), (function, "/bin/app", "")]
    pathlib.Path("t.wft").write_bytes(wft.build([dict(time=1, type=3, tid=9, user_stack=stack)]))
    warning = run("oncpu", "t.wft").stderr
    assert "100% of the user stacks stop short" in warning and "(app)" in warning
    assert ("-fno-omit-frame-pointer" not in warning) == ("Go programs" in warning) == is_go


def demangled(name):
    pathlib.Path("t.wft").write_bytes(wft.one_sample(function=name, module="m", build_id=""))
    return re.fullmatch("sampled;(.*) 1\n", run("oncpu", "t.wft", "-f", "folded").stdout)[1]


def test_a_cxx_name_of_thousands_of_characters_is_read_whole_and_demangled():
    need("g++")
    columns = ", ".join(f"column<{n}>" for n in range(600))
    source = f"""template <int> struct column {{}};
        template <class...> struct table {{ static void scan() {{}} }};
        template struct table<{columns}>;"""
    shell("g++ -shared -nostdlib -o lib t.cc", t_cc=source)
    ((mangled, address),) = [pair for pair in symbols("lib").items() if "scan" in pair[0]]
    assert len(mangled) > 6000
    assert names(sample("lib", [address]))[0] == [f"table<{columns} >::scan"]


@pytest.mark.parametrize("nested", ["P", "I1A", "F", "Xsr", "Z", "J"])
@pytest.mark.parametrize("length", [4_000, 12_000, 16_000, 1_000_000])
def test_a_name_that_nests_without_end_stays_as_it_is(nested, length):
    name = "_Z1fI" + nested * (length // len(nested))
    assert demangled(name) == name


def test_a_name_that_would_overflow_the_demanglers_stack_stays_as_it_is():
    templates, references = "J" + "1aIiE" * 500 + "E", "J" + "RT_" * 500 + "E"
    name = f"_Z1fI{templates * 3}{references * 5}Ev"
    assert demangled(name) == name


@pytest.mark.parametrize(
    "parts, plain",
    [
        (["app", "gr$uf6$$udf$e"], "app::größe"),
        (["app", "_$u4e2d$$u1f980$"], "app::中🦀"),
        (
            ["_$LT$app..Ma$udf$$LT$T$C$U$GT$$u20$as$u20$core..Eq$GT$", "eq"],
            "<app::Maß<T,U> as core::Eq>::eq",
        ),
        (["app", "a$u1b$b$ud800$c$u110000$"], "app::a$u1b$b$ud800$c$u110000$"),
    ],
)
def test_rusts_legacy_names_get_their_letters_back(parts, plain):
    parts = "".join(f"{len(part)}{part}" for part in [*parts, "h0123456789abcdef"])
    assert demangled(f"_ZN{parts}E") == plain
