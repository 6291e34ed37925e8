"""Compares recorded user stacks with those of eu-stack, an independent unwinder."""

import collections
import re

from support import run

Event = collections.namedtuple("Event", "time kind tid fields frames")
PAGE = 4096
# _start and __libc_start_main with its helper, which wakeflame leaves out.
MOST_ROOT_FRAMES = 3


def events(trace):
    """Each event that has a user stack, which is (address, name) from the innermost on."""
    for text in re.split(r"\n(?=\S)", run("dump", trace).stdout):
        frames = re.findall(r"^\tuser ([0-9a-f]+) (.*)$", text, re.M)
        if frames:
            kind, tid, fields = re.search(r"(\w+) tid=(\d+)(.*)", text).groups()
            frames = [(int(at, 16), name) for at, name in frames]
            yield Event(float(text.split()[0]), kind, int(tid), fields, frames)


def peers_stacks(text):
    """The addresses of each thread, from the output of `eu-stack`."""
    parts = re.split(r"^TID (\d+):$", text, flags=re.M)
    return {
        int(tid): [int(at, 16) for at in re.findall(r"^#\d+ +0x([0-9a-f]+)", frames, re.M)]
        for tid, frames in zip(parts[1::2], parts[2::2])
    }


def is_whole(frames, peers):
    """Fails unless the frames are the peer's, as far as they go, and any cut is marked.

    Ours are link addresses inside the calls, and the peer's are return addresses in the process.
    """
    is_cut = frames[-1][1] == "[truncated]"
    ours = frames[:-1] if is_cut else frames
    shown = [(hex(at), name) for at, name in frames], [hex(at) for at in peers]
    assert len(ours) <= len(peers), shown
    # The kernel moves a stopped thread back by one instruction, to restart its system call.
    assert (peers[0] - ours[0][0]) % PAGE in (0, 2, PAGE - 2), shown
    assert all((theirs - at) % PAGE <= 1 for (at, _), theirs in zip(ours[1:], peers[1:])), shown
    assert is_cut or len(peers) - len(ours) <= MOST_ROOT_FRAMES, shown
    return not is_cut


def short_share(lines):
    short = lines.where(lambda frames: {"[truncated]", "[frames missing]"} & set(frames))
    return short.total() / lines.total()
