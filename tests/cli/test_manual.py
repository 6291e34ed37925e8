"""What the manual shows the program to print, and where its links lead."""

import re
import shlex

import pytest

from support import DATA, ROOT, run

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
SHOWN = [
    example
    for page in PAGES
    for example in re.findall(r"^```console\n\$ (.*?)\n(.*?)^```", page.read_text(), re.M | re.S)
]


def on_one_line(text):
    return " ".join(text.split())


@pytest.mark.parametrize("command, shown", SHOWN, ids=[command for command, _ in SHOWN])
def test_a_command_prints_what_is_shown(command, shown):
    """The manual wraps long lines, and has an ellipsis for what it leaves out."""
    rest = on_one_line(run(*shlex.split(command)[1:], cwd=DATA).stdout)
    for part in map(on_one_line, shown.split("…")):
        assert part in rest
        rest = rest[rest.index(part) + len(part) :]


def test_every_worked_case_shows_a_command():
    cases = (ROOT / "docs/cases.md").read_text().split("\n## ")[1:]
    assert cases and all(any(command in case for command, _ in SHOWN) for case in cases)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_its_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https:)([\w./-]*)#?([\w-]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (name, anchor)
