"""Reads the data of a report's timeline."""

import base64
import itertools
import json
import pathlib
import re
import zlib

from support import run

DOINGS = "running runnable blocked unknown steal".split()


class Lanes:
    def __init__(self, *arguments):
        run("report", *arguments, "-o", "page.html")
        self.page = pathlib.Path("page.html").read_text()
        packed = re.search(r'class="lanes">(.*?)<', self.page, re.S)[1]
        self.data = json.loads(zlib.decompress(base64.b64decode(packed)))
        self.lanes = self.data["lanes"]

    def name(self, lane):
        return self.data["names"][lane["name"]]

    def pieces(self, lane):
        """The start, end and code of each."""
        edges = list(itertools.accumulate(lane["lengths"], initial=self.data["from"]))
        return list(zip(edges, edges[1:], lane["codes"]))

    def times(self, lane):
        sums = dict.fromkeys(DOINGS, 0)
        for length, code in zip(lane["lengths"], lane["codes"]):
            if code > 0:
                sums[DOINGS[self.data["states"][code][0]]] += length
            for place, doing in enumerate(DOINGS if code < 0 else []):
                sums[doing] += length * ((-1 - code) >> 4 * place & 15) / 15
        return sums

    def links(self):
        """The lane, start and end of each wait that the page links to."""
        by_id = {lane["id"]: lane for lane in self.lanes}
        found = re.findall(r'href="#tab=timeline&amp;wait=(\d+)-(\d+)-(\d+)', self.page)
        return [(by_id[int(lane)], int(start), int(end)) for lane, start, end in found]
