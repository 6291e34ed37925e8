"""Builds small programs, and asks the analyzer what it calls an address in one."""

import os
import pathlib
import re
import subprocess

from support import BUILD, need, output, run, wft

# The pause instruction marks the address to look up.
PROGRAM = """struct job { long id, size, owner, state, started, ended; } job;
static inline __attribute__((always_inline)) void relax(void) { __builtin_ia32_pause(); }
static __attribute__((noinline)) void spin(void) { job.id++; relax(); }
int main(void) { spin(); }
"""
WITH_LINES = ["spin (p.c:3);relax (p.c:2)"]
SEPARATE = "objcopy --only-keep-debug app app.dbg; strip app"


def shell(script, **sources):
    """Writes each source, with a dot for the underscore in its name, and runs the script."""
    for name, text in sources.items():
        pathlib.Path(name.replace("_", ".")).write_text(text)
    subprocess.run(["sh", "-ec", script], check=True)


def build_id(program):
    """As docs/format.md defines it, for a file that is not Go's."""
    found = re.search(r"Build ID: (\w+)", output("readelf", "-n", program))
    if found:
        return found[1]
    output("objcopy", "-O", "binary", "-j", ".text", program, "code")
    value = 0xCBF29CE484222325
    for byte in pathlib.Path("code").read_bytes():
        value = (value ^ byte) * 0x100000001B3 % 2**64
    return f"sum-{value:016x}"


def symbols(program):
    rows = re.findall(r"^(\w+) \w (.*)$", output("nm", program), re.M)
    return {name: int(address, 16) for address, name in rows}


def address_of(program, instruction):
    """Of the first instruction whose text matches."""
    listing = output("objdump", "-d", "--no-show-raw-insn", program)
    return int(re.search(rf"^ *(\w+):\t{instruction}", listing, re.M)[1], 16)


def sample(program, addresses):
    """Writes a trace with a sample at each address, which the recorder could not name."""
    module = os.path.abspath(program), build_id(program)
    events = [
        dict(time=100 + n, type=3, tid=9 + n, name=f"t{n}", user_stack=("", *module, address))
        for n, address in enumerate(addresses)
    ]
    pathlib.Path("t.wft").write_bytes(wft.build(events))
    return "t.wft"


def names(trace, *options, **settings):
    """The frames of each sample of sample(), and the warnings."""
    done = run("oncpu", trace, "-f", "folded", *options, **settings)
    found = sorted((int(n), name) for n, name in re.findall(r"^t(\d+);(.*) 1$", done.stdout, re.M))
    return [name for _, name in found], done.stderr


def go_build(*arguments, **environment):
    """$WAKEFLAME_GO may name another release's `go`."""
    go = os.environ.get("WAKEFLAME_GO") or need("go")
    settings = dict(os.environ, GOCACHE=str(BUILD / "tests/go-cache"), CC="gcc", **environment)
    subprocess.run([go, "build", *arguments], env=settings, check=True)


def build(flags="-g", then="", compiler="gcc"):
    """Builds PROGRAM as app, samples its pause, and runs the script `then`."""
    shell(f"{compiler} -O2 {flags} -c p.c; gcc {flags} -o app p.o", p_c=PROGRAM)
    trace = sample("app", [address_of("app", "pause")])
    shell(then)
    return trace


def build_with_dwz():
    """Leaves app.dbg and common.dbg in served/, where no path leads to them."""
    share = f"cp app.dbg twin; {need('dwz')} -m common.dbg -M $PWD/common.dbg app.dbg twin"
    return build(then=f"{SEPARATE}; {share}; mkdir served; mv *.dbg served")
