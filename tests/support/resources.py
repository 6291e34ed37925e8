"""Reads the labels of waits."""

import json
import re

from support import folded, run

LABEL = re.compile(
    r"\[(file|lock|futex|tcp|udp|unix|pipe|disk|work|journal|dirty pages|reclaim|memory\.high"
    r"|throttled)( .*)?\]$"
)


def labels_of(stack):
    return [frame for frame in stack.split(";") if LABEL.match(frame)]


def long_waits(trace, thread, *options):
    """The blocked time of that thread's waits of over 10 ms."""
    lines = folded("wall", trace, "--resources", "--min-wait", "10ms", *options)
    return lines.of(thread).under("[blocked]").where(lambda frames: "[filtered out]" not in frames)


def coverage(lines, label):
    assert lines.total() > 0
    return lines.under(label).total() / lines.total()


def table(trace, *options):
    document = json.loads(run("resources", "--json", trace, *options).stdout)
    return {row["resource"]: row for row in document["resources"]}


def thread_rows(trace, *options):
    document = json.loads(run("threads", "--json", "--by", "name", trace, *options).stdout)
    return {row["name"]: row for row in document["threads"]}
