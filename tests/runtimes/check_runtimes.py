"""Real programs in Node, Java and Python, recorded on this machine with --only. It needs root.

Only `make check-runtimes` collects this file.
"""

import os
import pathlib
import re
import shutil
import subprocess

import pytest

from support import WAKEFLAME, need, run, samples

NODE_MODULES = pathlib.Path("/usr/share/nodejs")
JAVA_METHOD = r"\S+ [\w.$/]+\.[\w$<>]+\("
COMPILE_OFTEN = """
public class Often {
    public static void main(String[] words) {
        var javac = javax.tools.ToolProvider.getSystemJavaCompiler();
        for (int i = 0; i < Integer.parseInt(words[0]); i++) {
            javac.run(null, null, null, "Shop.java");
            System.out.println(ProcessHandle.current().pid());
        }
    }
}
"""
SHOP_METHOD = """
    int sell%d(java.util.List<String> all) {
        return all.stream().filter(x -> x.length() > 1).mapToInt(String::length).sum();
    }
"""


def eslint():
    for copy in range(4):
        shutil.copytree(NODE_MODULES / "eslint/lib/rules", f"rules/{copy}")
    options = "--no-eslintrc --no-inline-config --env es2020 --quiet -f unix --rule indent:1"
    return [need("node"), NODE_MODULES / "eslint/bin/eslint.js", *options.split(), "rules"]


def javac(rounds=30):
    methods = "".join(SHOP_METHOD % number for number in range(600))
    pathlib.Path("Shop.java").write_text(f"class Shop {{{methods}}}")
    pathlib.Path("Often.java").write_text(COMPILE_OFTEN)
    subprocess.run([need("javac"), "Often.java"], check=True)
    return [need("java"), "Often", str(rounds)]


def tabnanny():
    python = need(os.environ.get("NEW_PYTHON", "python3"))
    ask = "import os, sys; assert sys.version_info >= (3, 12); print(os.path.dirname(os.__file__))"
    library = subprocess.run([python, "-c", ask], capture_output=True, text=True)
    assert library.returncode == 0, "set NEW_PYTHON to a Python 3.12 or later"
    return [python, "-m", "tabnanny", library.stdout.strip()]


@pytest.fixture(autouse=True)
def runtimes_as_installed(monkeypatch):
    monkeypatch.setenv("NODE_PATH", str(NODE_MODULES))
    for variable in "NODE_OPTIONS", "JAVA_TOOL_OPTIONS", "PYTHONPERFSUPPORT":
        monkeypatch.delenv(variable, raising=False)


def record(*words):
    return run("record", "--only", "-o", "t.wft", *words)


def share(lines, pattern):
    found = lines.where(lambda frames: any(re.match(pattern, frame) for frame in frames))
    return found.total() / lines.total()


def without_helper_threads(lines):
    """Those that compile and collect garbage run none of the program's functions."""
    helper = re.compile(r"(C\d|G1|GC|VM) |node::.*PlatformWorkerThread")
    return lines.where(lambda frames: not any(map(helper.match, frames)))


@pytest.mark.parametrize(
    "program, own",
    [(eslint, "(JS|LazyCompile|Function):"), (javac, JAVA_METHOD), (tabnanny, "py::")],
)
def test_jit_names_a_programs_own_functions(program, own):
    done = record("--jit", "--", *program())
    lines = samples("t.wft")
    working = without_helper_threads(lines)
    named, anonymous = share(working, own), share(lines, r"\[anon\]")
    print(
        f"\n{program.__name__}: {lines.total()} samples, {anonymous:.1%} with [anon]; "
        f"{working.total()} outside helper threads, {named:.1%} with its own functions, "
        f"{share(working, '.truncated'):.1%} truncated"
    )
    assert named > 0.95 and anonymous < 0.05
    assert "have no names" not in done.stderr


@pytest.mark.parametrize(
    "program, remedy",
    [(eslint, "--perf-basic-prof"), (lambda: javac(3), "Compiler.perfmap"), (tabnanny, "-X perf")],
)
def test_without_jit_there_is_one_line_with_the_remedy(program, remedy):
    for text in record("--", *program()).stderr, run("oncpu", "t.wft", "-f", "folded").stderr:
        (line,) = [line for line in text.splitlines() if "have no names" in line]
        assert remedy in line and "--jit" in line


def test_java_that_a_time_limit_ends_has_names():
    run("record", "--only", "--jit", "-d", 4, "-o", "t.wft", "--", *javac(10**6), status=(0, 143))
    assert share(samples("t.wft"), r"\[anon\]") < 0.05


def test_jcmd_may_write_the_map_again_and_again():
    command = [WAKEFLAME, "record", "--only", "-o", "t.wft", "--", *javac(10**6)]
    command.insert(command.index("Often"), "-XX:+PreserveFramePointer")
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as recorder:
        for _ in range(5):
            pid = recorder.stdout.readline().strip()
            subprocess.run([need("jcmd"), pid, "Compiler.perfmap"], check=True)
        recorder.terminate()
        recorder.communicate()
    working = without_helper_threads(samples("t.wft"))
    assert share(working, JAVA_METHOD) > 0.7
    # A name from a shifted line would be the end of one, or a whole line.
    assert not share(working, "0x|[0-9a-f]+ ")
