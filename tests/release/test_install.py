"""What make install and make deb put in place."""

import os
import pathlib
import pty
import re
import select

import pytest

from support import DATA, need, output, run

EMBEDDER = """
#include <wakeflame/wft.h>
static struct wf_error *count(void *switches, const struct wf_event *event)
{ *(int *)switches += event->type == WF_EVENT_SWITCH; return NULL; }
int main(int argc, char **argv)
{
    struct wf_trace trace = { 0 }; struct wf_source *source; int switches = 0;
    if (wf_source_open(argv[1], &source) ||
        wf_wft_read(source, &trace, &(struct wf_event_sink){ count, &switches }))
        return 1;
    printf("%d", switches);
}
"""


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def test_destdir_gets_everything_and_uninstall_takes_just_that_away(clone):
    stage = clone.home / "a stage"
    clone.shell(f"make install DESTDIR='{stage}' PREFIX=/opt/w")
    assert (
        files_under(stage / "opt/w")
        == files_under(clone.prefix)
        > {"bin/wakeflame", "bin/wakeflame-record"}
    )
    assert "prefix=/opt/w\n" in (stage / "opt/w/lib/pkgconfig/libwakeflame.pc").read_text()
    (stage / "opt/w/lib/wakeflame/plugins/theirs.so").touch()
    clone.shell(f"make uninstall DESTDIR='{stage}' PREFIX=/opt/w")
    assert files_under(stage) == {"opt/w/lib/wakeflame/plugins/theirs.so"}
    assert clone.shell("git status --short") == ""


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_each_header_compiles_alone(clone, compiler):
    headers = sorted((clone.prefix / "include/wakeflame").iterdir())
    for header in headers:
        pathlib.Path(f"{header.stem}.c").write_text(f"#include <wakeflame/{header.name}>\n")
    sources = [f"{header.stem}.c" for header in headers]
    assert "plugin.c" in sources
    output(
        need(compiler),
        f"-I{clone.prefix}/include",
        "-Wall",
        "-Wextra",
        "-Werror",
        "-fsyntax-only",
        *sources,
    )


@pytest.mark.parametrize("file", ["bin/wakeflame", "lib/libwakeflame.so"])
def test_what_is_exported_is_what_the_headers_declare(clone, file):
    headers = sorted((clone.prefix / "include/wakeflame").iterdir())
    text = "".join(header.read_text() for header in headers)
    pathlib.Path("all.c").write_text("".join(f"#include <wakeflame/{h.name}>\n" for h in headers))
    output("gcc", f"-I{clone.prefix}/include", "-fsyntax-only", "-aux-info", "all.txt", "all.c")
    declared = re.findall(r" extern .*?\b(wf_\w+) \(", pathlib.Path("all.txt").read_text())
    declared += re.findall(r"^extern .*?(wf_\w+)\[", text, re.M)
    symbols = output("nm", "-D", "--defined-only", "-j", clone.prefix / file).split()
    # Those with a version are the program's copies of libc's variables.
    assert {name for name in symbols if "@" not in name} == set(declared) > {"wf_host_emit"}


@pytest.mark.parametrize("shared", [True, False])
def test_a_program_links_the_library_by_pkg_config(clone, shared):
    pathlib.Path("p.c").write_text(EMBEDDER)
    asked = ["--cflags", "--libs", "libwakeflame", *([] if shared else ["--static"])]
    flags = output("pkg-config", *asked, env=clone.environment)
    output(
        "gcc",
        "p.c",
        *(flags if shared else flags.replace("-lwakeflame", "-l:libwakeflame.a")).split(),
    )
    assert ("[libwakeflame.so.2]" in output("readelf", "-d", "a.out")) == shared
    assert (
        output("./a.out", DATA / "demo.wft")
        == re.search(r'"switches": (\d+)', run("info", "--json", DATA / "demo.wft").stdout)[1]
    )


def test_each_command_has_a_man_page_with_all_its_options(clone):
    commands = re.findall(r"^  (\w+)  ", run("--help").stdout, re.M)
    assert len(commands) > 20
    for command in commands:
        page = clone.prefix / f"share/man/man1/wakeflame-{command}.1"
        text = output(need("groff"), "-man", "-Tascii", "-P-cbou", "-rLL=300n", page)
        assert output("sh", "-c", f"groff -man -ww -z {page} 2>&1") == ""
        assert "EXAMPLE" in text and f"wakeflame-{command} - " in text
        assert all(
            option in text for option in re.findall(r"--[a-z-]+", run(command, "--help").stdout)
        )


def test_systemd_accepts_the_unit_and_the_recorder_its_options(clone):
    unit = clone.prefix / "lib/systemd/system/wakeflame.service"
    assert clone.shell(f"{need('systemd-analyze')} verify --man=no {unit} 2>&1") == ""
    settings = dict(line.split("=", 1) for line in unit.read_text().splitlines() if "=" in line)
    command = settings["ExecStart"].replace("%S/wakeflame", str(clone.home))
    # Without root, it gets as far as tracefs.
    assert "run as root" in clone.shell(f"export {settings['Environment']}; ! {command} 2>&1")


def type_into(shell, setup, line, environment):
    """What the command line holds after a tab."""
    pid, terminal = pty.fork()
    if not pid:
        os.execvpe(shell[0], shell, environment)
    os.write(terminal, f"{setup}\n{line}\t\001echo >typed \nexit\n".encode())
    try:
        while select.select([terminal], [], [], 60)[0] and os.read(terminal, 4096):
            pass
    except OSError:
        pass
    os.close(terminal)
    os.waitpid(pid, 0)
    return pathlib.Path("typed").read_text().strip()


@pytest.mark.parametrize("shell", ["bash", "zsh"])
@pytest.mark.parametrize(
    "line, rest",
    [
        ("wakeflame crit", "ical"),
        ("wakeflame chain --min-wi", "dth"),
        ("wakeflame chain -f fol", "ded"),
        ("wakeflame chain some", "thing.wft"),
        ("wakeflame-record --dump-on-w", "ait"),
        ("wakeflame-record doc", "tor"),
    ],
)
def test_a_tab_completes(clone, shell, line, rest):
    pathlib.Path("something.wft").touch()
    share = clone.prefix / "share"
    command, setup = {
        "bash": (["bash", "--norc", "-i"], f". {share}/bash-completion/completions/wakeflame"),
        "zsh": (
            [need("zsh"), "-fi"],
            f"fpath+={share}/zsh/site-functions; bindkey -e; autoload compinit; compinit -u -D",
        ),
    }[shell]
    environment = {"PATH": f"{clone.prefix}/bin:{os.environ['PATH']}", "TERM": "xterm", "HOME": "."}
    assert type_into(command, setup, line, environment) == line + rest
