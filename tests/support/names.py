"""Thread names that could be taken for markup, and how every output shows them."""

from support.tracedat import IDLE, Trace

SHOWN = {
    '<x>&"y"': '<x>&"y"',
    "]]></script>": "]]></script>",
    "\x1b[2Jnew\nline": r"\x1b[2Jnew\x0aline",
    "bad\udcff\udcfe": r"bad\xff\xfe",
    "caf\u00e9 \u202e": "caf\u00e9 " + r"\xe2\x80\xae",
    "back\\slash": "back\\slash",
    "": "[tid 106]",
    "<img src=x>": "<img src=x>",
    "__proto__": "__proto__",
}


def sleeping(*names):
    t = Trace(cpus=len(names))
    for cpu, name in enumerate(names):
        t.switch(0, cpu, (name, 100 + cpu), "S", IDLE, "nap")
        t.switch(5000, cpu, IDLE, "R", (name, 100 + cpu))
    return t.save()
