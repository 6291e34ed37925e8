"""Other forms of ftrace's text, and the formats that are refused by name."""

import gzip
import pathlib
import zlib

import pytest

from support import folded, info, run
from support.saving import AS_PEOPLE_SAVE, zipped

HEAD = "# tracer: nop\n#\n"
ROWS = [
    ("a-11", "d..2.", 0, "sched_switch: prev_comm=a prev_pid=11 prev_prio=120 prev_state=D ==> "),
    ("b c-12", "d..3.", 4000, "sched_waking: comm=a pid=11 prio=120 target_cpu=000"),
    (
        "b c-12",
        "d..2.",
        4200,
        "sched_switch: prev_comm=b c prev_pid=12 prev_prio=120 prev_state=R+ ==> ",
    ),
]
ENDS = "next_comm=b c next_pid=12 next_prio=120", "", "next_comm=a next_pid=11 next_prio=120"
WAIT = {"a;[no stack];--;b c": 4_200_000}


def text(layout="{who:>16} [001] {flags} 5.{us:06}: {what}\n", change=str):
    return HEAD + "".join(
        layout.format(who=who, flags=flags, us=us, what=change(what + end))
        for (who, flags, us, what), end in zip(ROWS, ENDS)
    )


def with_fields(what):
    for word, number in ("=D ==>", 2), ("=R+ ==>", 256), ("=120", 120), ("=11", 11), ("=12", 12):
        what = what.replace(word, f"={number:#x} ({number})")
    return what.replace("=000", "=0x0 (0)")


def element(data):
    return f'  <script class="trace-data" type="application/text">\n{data}  </script>\n'


def page(*elements):
    viewer = "viewer.draw('a-1 [000] 1.5: x');\n" * 4000
    head = (
        f"<!DOCTYPE html>\n<html>\n<title>Android System Trace"
        f"</title>\n<script>\n{viewer}</script>\n"
    )
    return head + "".join(elements) + "<!-- END TRACE -->\n</body>\n</html>\n"


PROCESSES = element("PROCESS DUMP\nUSER PID PPID NAME\nroot 11 1 a\n")
SYSTRACE = page(PROCESSES, element(text()), element('{"traceEvents": [],\n "metadata": {}}'))
QUOTED = (
    '<script>\nvar linuxPerfData = "\\\n' + text().replace("\n", "\\n\\\n") + '\\n";\n</script>\n'
)
FORMS = {
    "latency": text("{who:>12}   1{flags} {us:4}us+: {what}\n"),
    "fields": text(change=with_fields),
    "systrace": SYSTRACE,
    "old systrace": page(QUOTED),
    "atrace": "capturing trace... done\nTRACE:\n" + text(),
}


def save(data):
    pathlib.Path("input").write_bytes(data if isinstance(data, bytes) else data.encode())
    return "input"


def waits(data):
    return folded("offwake", save(data), "--state", "D")


@pytest.mark.parametrize("form", FORMS)
def test_each_form_as_people_save_it(form):
    assert waits(FORMS[form]) == WAIT and info("input")["warnings"] == []
    assert [
        way for way, change in AS_PEOPLE_SAVE.items() if waits(change(FORMS[form])) != WAIT
    ] == []


@pytest.mark.parametrize("start", [b"", b"capturing trace... done\n"])
def test_atrace_compresses_after_a_line_of_text(start):
    whole = start + b"TRACE:\n" + zlib.compress(text().encode())
    assert waits(whole) == waits(whole + b"\n") == WAIT and info("input")["warnings"] == []
    assert "atrace data is cut short" in info(save(whole[:-2]))["warnings"][0]
    assert "adb exec-out" in run("info", save(whole.replace(b"\n", b"\r\n")), status=1).stderr


def test_a_page_may_be_packed_or_cut():
    assert (
        waits(zipped({"trace.html": SYSTRACE})) == waits(gzip.compress(SYSTRACE.encode())) == WAIT
    )
    summary = info(save(SYSTRACE[: SYSTRACE.rindex("          b c-12")]))
    assert summary["truncated"] and summary["switches"] == 1


@pytest.mark.parametrize("command", ["report -o r.html", "offcpu -o g.html", "offcpu -o g.svg"])
def test_our_own_drawings_are_no_traces(command):
    for _ in range(2):
        run(*command.split(), save(SYSTRACE))
    assert "in a browser" in run("offcpu", command.split()[-1], status=1).stderr


@pytest.mark.parametrize(
    "data, message",
    [
        (text("{who:>16} [001] {flags} 13224{us:07}: {what}\n"), "bare counts of a clock"),
        ("# tracer: function_graph\n#\n 0)   1.250 us    |  f();\n", "function_graph"),
        (" 1)               |  do_nanosleep() {\n 1)   1.250 us    |  }\n", "function_graph"),
        ('{"traceEvents":[],"systemTraceEvents":"# tracer"}', "jq -r .systemTraceEvents"),
        (b"PERFFILE\x68\0\0\0", "perf script"),
        (b"go 1.19 trace\0\0\0\x41", "go tool trace"),
        (b"FLR\0\0\2\0\1", "jfrconv"),
        (b"\xc1\x1f\xfc\xc1\0\0", "LTTng"),
    ],
)
def test_a_format_that_we_know_is_refused_by_name_and_never_overwritten(data, message):
    assert message in run("offcpu", save(data), status=1).stderr
    pathlib.Path("t.txt").write_text(text())
    assert "holds a trace" in run("offcpu", "t.txt", "-f", "svg", "-o", "input", status=2).stderr
