"""Boots a host that has a guest of its own, and records the two together."""

import dataclasses
import pathlib
import struct
import tempfile

from support import guest as guests, need

MIB = 1 << 20
SECTOR = 512
PARTITIONS_MIB = 24, 16, 16
BYTES_A_SECOND = 2 * MIB

HOSTS = {
    "xen": guests.Machine("linux-6.1", xen="dom0", has_analyzer=False, unpacked=True),
    "kvm": guests.Machine(
        "linux-6.1",
        memory=2048,
        arguments="mitigations=off",
        has_analyzer=False,
        unpacked=True,
        **guests.NESTING,
    ),
}


def write_shared_disk(path):
    """Its first partition has the file system that guests expect."""
    table, start = bytearray(446), 1
    for size in PARTITIONS_MIB:
        table += struct.pack("<4xB3xII", 0x83, start * MIB // SECTOR, size * MIB // SECTOR)
        start += size
    with open(path, "wb") as disk:
        disk.write((table.ljust(510, b"\0") + b"\x55\xaa").ljust(MIB, b"\0"))
        disk.write((guests.fetched("disk") / "data.img").read_bytes())
        disk.truncate(start * MIB)


def host_files(kind):
    machine = HOSTS[kind]
    image = guests.Image(machine)
    guests.add_guest(image, machine, guests.guest_image(machine, ["serve"], []))
    if kind == "xen":
        guests.add_xen_tools(image)
        image.add("guest.cfg", guests.xl_settings(type="pv", memory=384))
        return image.files
    image.add_program(pathlib.Path(need("qemu-system-x86_64")))
    image.add("domu/arguments", f"{guests.KERNEL_ARGUMENTS} {machine.arguments}".encode())
    for name in "seabios/bios-256k.bin", "qemu/pvh.bin", "qemu/kvmvapic.bin":
        image.add(f"firmware/{pathlib.PurePath(name).name}", pathlib.Path("/usr/share") / name)
    return image.files


def record(kind):
    """Returns a folder with the host's files. Those of the guest are in its folder `serve`."""
    with tempfile.NamedTemporaryFile() as disk:
        write_shared_disk(disk.name)
        drive = f"file={disk.name},if=virtio,format=raw,throttling.bps-total={BYTES_A_SECOND}"
        machine = dataclasses.replace(HOSTS[kind], third_disk=drive)
        results = guests.boot(kind, [f"{kind}-pair"], ["dmsetup"], host_files(kind), machine)
    return results.folder / f"{kind}-pair"


def files(folder, name):
    """The guest's recording, and then the options that name the host's."""
    xentrace = [part for path in folder.glob(f"{name}.xentrace*") for part in ("--xentrace", path)]
    return folder / f"serve/{name}.wft", "--host", folder / f"{name}.wft", *xentrace
