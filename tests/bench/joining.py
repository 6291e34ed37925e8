"""What joining a guest to its host costs, against analysing each of the two alone."""

import os
import pathlib

from measuring import FOLDER, heading, measure, row
from support import DATA, WAKEFLAME, machines, pair

SECONDS = 600


def compare(what, guest, *options):
    alone = sum(measure(WAKEFLAME, "why", trace).cpu_seconds for trace in (guest, options[1]))
    joined = measure(WAKEFLAME, "why", guest, *options)
    ratio = joined.cpu_seconds / alone
    figure = f"{joined.cpu_seconds:.3f} s, {joined.megabytes:.0f} MB; {ratio:.2f} of both alone"
    row(what, figure, "2", ratio <= 2)


FOLDER.mkdir(exist_ok=True)
os.chdir(FOLDER)
heading("why --host")
for kind, name in ("xen", "volume"), ("xen", "two"), ("kvm", "disk"), ("kvm", "cpu"):
    compare(f"{kind}/{name}", *pair.files(DATA / "pairs" / kind, name))

guest, dom0 = machines.Guest(hypervisor="xen"), machines.Dom0(SECONDS + 2)
turns = machines.schedule(1, SECONDS)
machines.burn(guest, turns)
dom0.run(1, turns)
pathlib.Path("xen.bin").write_bytes(dom0.xentrace())
files = guest.save("guest.wft"), "--host", dom0.save("host.wft"), "--xentrace", "xen.bin"
compare(f"{SECONDS} s of steal, constructed", *files)

guest, dom0 = machines.Guest(hypervisor="xen"), machines.Dom0(SECONDS + 2)
machines.write(guest, dom0, ("1.xvda-0", 60), 1, count=60 * SECONDS)
compare(
    f"{60 * SECONDS:,} writes, constructed",
    guest.save("guest.wft"),
    "--host",
    dom0.save("host.wft"),
)
