"""Runs the program and reads what it prints."""

import collections
import json
import os
import pathlib
import re
import shutil
import subprocess

import pytest

ROOT = pathlib.Path(__file__).resolve().parents[2]
BUILD = pathlib.Path(os.environ.get("WAKEFLAME_BUILD", ROOT / "build"))
DATA = ROOT / "tests/data"
WAKEFLAME = pathlib.Path(os.environ.get("WAKEFLAME_PROGRAM", BUILD / "wakeflame"))


def need(program):
    path = shutil.which(program)
    if not path:
        pytest.skip(f"{program} is not installed; 'tools/bootstrap test' installs it")
    return path


def make(*arguments, folder=ROOT, **options):
    environment = {key: value for key, value in os.environ.items() if not key.startswith("MAKE")}
    command = ["make", "-s", "-j2", "-C", folder, "CFLAGS=-O0", "WERROR=-Werror", *arguments]
    return subprocess.run(command, env={**environment, "TERM": "xterm"}, check=True, **options)


def output(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=True, **options).stdout


def run(*args, status=0, stdin=b"", **options):
    """The output must be UTF-8. `status` may be a tuple of those allowed."""
    done = subprocess.run(
        [WAKEFLAME, *map(str, args)], input=stdin, capture_output=True, timeout=600, **options
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert done.returncode in (status if isinstance(status, tuple) else (status,)), done.stderr
    return done


def info(trace):
    return json.loads(run("info", "--json", trace).stdout)


class Lines(collections.Counter):
    """Folded lines: each value by its frames, joined with ';'."""

    @classmethod
    def parse(cls, text):
        lines = cls()
        for line in text.split("\n")[:-1]:
            stack, value = line.rsplit(" ", 1)
            lines[stack] += int(value)
        return lines

    def where(self, test):
        return Lines({stack: value for stack, value in self.items() if test(stack.split(";"))})

    def of(self, thread):
        return self.where(lambda frames: frames[0] == thread)

    def under(self, *wanted):
        """The lines that hold these frames in this order."""

        def holds(frames):
            rest = iter(frames)
            return all(frame in rest for frame in wanted)

        return self.where(holds)

    def calling(self, *frames):
        """The lines in which these frames follow each other directly."""
        return self.where(lambda line: f";{';'.join(frames)};" in f";{';'.join(line)};")

    def ending(self, *prefixes):
        return self.where(lambda frames: frames[-1].startswith(prefixes))


def folded(view, trace, *options, unit="ns"):
    units = ("--unit", unit) if unit else ()
    return Lines.parse(run(view, trace, "-f", "folded", *units, *options).stdout)


def samples(trace, *options):
    return folded("oncpu", trace, *options, unit=None)


def diagnose(trace, *options):
    return json.loads(run("why", "--json", trace, *options).stdout)


def findings(trace, *options):
    return diagnose(trace, *options)["findings"]


def causes(trace, *options):
    """The sentences of `why`'s held findings and of its idle ones, without their figures."""
    found = findings(trace, *options)
    figures = r" waited \S+ of \w+ time|; (rare but long, )?[\d,]+ waits?\b.*"
    return tuple(
        [re.sub(figures, "", each["text"]) for each in found if each["class"] == kind]
        for kind in ("held", "idle")
    )
