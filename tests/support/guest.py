"""Boots a throw-away guest under QEMU's software emulation, and runs scenarios in it."""

import dataclasses
import functools
import lzma
import os
import pathlib
import re
import shutil
import subprocess
import tarfile
import threading

import pytest

from support import BUILD, ROOT, need

VM = ROOT / "tests/vm"
USER_CACHE = pathlib.Path(os.environ.get("XDG_CACHE_HOME", pathlib.Path.home() / ".cache"))
CACHE = pathlib.Path(os.environ.get("WAKEFLAME_GUESTS", USER_CACHE / "wakeflame/guests"))
FRAMES_BUILDS = "bare", "linked", "debug", "musl", "i386"
TRIPLETS = dict(arm64="aarch64-linux-gnu", armhf="arm-linux-gnueabihf")
RESULTS_SIZE = 256 << 20
KERNEL_ARGUMENTS = "quiet loglevel=1 panic=-1 cryptomgr.notests"
# A wait of the client in `workload chain`, with user and kernel frames on both sides.
CLIENTS_WAIT = "chain", "pipe_read", "--", "pipe_write", "chain", "server"
# Eight nanoseconds of such a guest's time are one instruction, and idling takes none of the host's.
# So a busy host can delay only its disks. QEMU 7.2 cannot boot two CPUs this way.
STEADY = dict(cpus=1, qemu_options="-icount shift=3,sleep=off")
# The emulated CPU can then run guests of its own. When another CPU disturbs it, QEMU 7.2 may give
# such a guest its last interrupt again, even with interrupts off. That hangs or crashes the guest.
NESTING = dict(cpus=1, qemu_options="-cpu qemu64,+svm,+npt -smp 1")
THIS_THREAD = threading.local()


@dataclasses.dataclass(frozen=True)
class Machine:
    kernel: str
    arch: str = "amd64"
    # "dom0", or the type of the guest in it that the scenarios run in.
    xen: str = ""
    memory: int = 1024
    cpus: int = 2
    arguments: str = ""
    has_analyzer: bool = True
    disk_options: str = ""
    qemu_options: str = ""
    third_disk: str = ""
    minutes: int = 15
    # Halves the time of a boot, but the kernel's addresses are then not random.
    unpacked: bool = False


MACHINES = {
    "6.1": Machine("linux-6.1"),
    "6.12": Machine("linux-6.12"),
    "rt": Machine("linux-rt"),
    "dom0": Machine("linux-6.1", xen="dom0"),
    "domu": Machine("linux-6.1", xen="pv", cpus=4, has_analyzer=False, unpacked=True),
    "pvh": Machine("linux-6.1", xen="pvh", has_analyzer=False, unpacked=True, **NESTING),
    "hvm": Machine("linux-6.1", xen="hvm", has_analyzer=False, **NESTING),
    "arm64": Machine("linux-arm64", arch="arm64", has_analyzer=False),
    "armhf": Machine("linux-armhf", arch="armhf", has_analyzer=False),
    "arm64-signing": Machine(
        "linux-arm64",
        arch="arm64",
        has_analyzer=False,
        cpus=1,
        qemu_options=STEADY["qemu_options"] + " -cpu max,pauth-impdef=on",
    ),
    # In real time a busy host spoils the calibration of its one good clock.
    "tiny": Machine(
        "linux-tiny", memory=128, arguments="tsc=reliable", has_analyzer=False, **STEADY
    ),
    "slow-disk": Machine("linux-6.1", disk_options=",throttling.bps-total=2500000", unpacked=True),
    "few-operations": Machine("linux-6.1", disk_options=",throttling.iops-total=40", unpacked=True),
    # Its tests compare two readers of one file, so they do not mind a busy host.
    "two-cpus": Machine("linux-6.1", unpacked=True),
    # A nanosecond of this guest's time is one instruction.
    "counting": Machine("linux-6.1", cpus=1, qemu_options="-icount shift=0,sleep=off", minutes=60),
    "steady": Machine("linux-6.1", unpacked=True, **STEADY),
    # Four times as fast, so that its storms reach the default budget.
    "brisk": Machine("linux-6.1", unpacked=True, cpus=1, qemu_options="-icount shift=1,sleep=off"),
    "low-resolution": Machine("linux-6.1", arguments="highres=off nohz_full=1", unpacked=True),
    "tickless": Machine("linux-6.1", arguments="nohz_full=1", unpacked=True),
    "coarse": Machine("linux-6.1", arguments="clocksource=jiffies", unpacked=True, **STEADY),
}


def fetched(name):
    if not (CACHE / name).is_dir():
        pytest.skip(f"{name} is not fetched; 'tools/bootstrap test' or 'matrix' fetches it")
    return CACHE / name


@functools.cache
def kernel_of(name, unpacked):
    packed = (fetched(name) / "vmlinuz").read_bytes()
    if not unpacked:
        return packed
    return lzma.LZMADecompressor().decompress(packed[packed.index(b"\xfd7zXZ\0") :])


def give_way():
    """The guests that this thread boots get only the CPU time that nothing else wants."""
    THIS_THREAD.gives_way = True


class Image:
    """An initial root file system."""

    def __init__(self, machine):
        self.files = {}
        self.add("bin/busybox", fetched(machine.arch) / "bin/busybox")
        self.add("init", VM / "guest/init.sh")
        self.add_tree("guest", VM / "guest")
        for number, name in enumerate((VM / "modules").read_text().split()):
            module = fetched(machine.kernel) / f"modules/{name}.ko"
            if module.exists():
                self.add(f"modules/{number:02}-{name}.ko", module)
        for name in (VM / "spare-modules").read_text().split():
            module = fetched(machine.kernel) / f"modules/{name}.ko"
            if module.exists():
                self.add(f"spare/{name}.ko", module)

    def add(self, name, source):
        self.files[name.lstrip("/")] = source if isinstance(source, bytes) else source.read_bytes()

    def add_tree(self, name, folder):
        for path in folder.rglob("*"):
            if path.is_file():
                self.add(f"{name}/{path.relative_to(folder)}", path)

    def add_libraries(self, program, search=""):
        environment = {**os.environ, "LD_LIBRARY_PATH": search}
        listing = subprocess.run(["ldd", program], env=environment, capture_output=True, text=True)
        for library in re.findall(r"(/\S+) \(0x", listing.stdout):
            if not library.startswith(str(CACHE)):
                self.add(library, pathlib.Path(library))

    def add_program(self, program):
        self.add(f"bin/{program.name}", program)
        self.add_libraries(program)

    def cpio(self):
        folders = {str(parent) for name in self.files for parent in pathlib.PurePath(name).parents}
        folders = sorted(folders - {"."} | {"proc", "sys", "dev", "tmp", "out", "data"})
        entries = [(name, 0o40755, b"") for name in folders]
        entries += [(name, 0o100755, data) for name, data in self.files.items()]
        archive = bytearray()
        for number, (name, mode, data) in enumerate(entries + [("TRAILER!!!", 0, b"")], 1):
            fields = number, mode, 0, 0, 1, 0, len(data), 0, 0, 0, 0, len(name) + 1, 0
            header = "070701" + "".join(f"{field:08x}" for field in fields) + name + "\0"
            for part in header.encode(), data:
                archive += part
                archive += bytes(-len(archive) % 4)
        return bytes(archive)


def cross_built(arch):
    """The static recorder and the workload."""
    triplet = TRIPLETS[arch]
    need(f"{triplet}-gcc")
    sysroot, out = fetched(arch), BUILD / arch
    environment = {key: value for key, value in os.environ.items() if not key.startswith("MAKE")}
    command = ["make", "-s", "-C", ROOT, f"O={out}", f"CROSS_COMPILE={triplet}-"]
    command += [f"DEBIAN_SYSROOT={sysroot}", "WERROR=-Werror", "static", "workload"]
    subprocess.run(command, env=environment, check=True)
    return out


def guest_image(machine, scenarios, programs):
    image, build = Image(machine), cross_built(machine.arch) if machine.arch in TRIPLETS else BUILD
    own = ["wakeflame-record", "tests/workload"] + ["wakeflame"] * machine.has_analyzer
    for program in [build / name for name in own] + [pathlib.Path(need(p)) for p in programs]:
        image.add_program(program)
    for number, name in enumerate(scenarios):
        image.add(f"scenarios/{number}-{name}.sh", VM / f"scenarios/{name}.sh")
    return image


def add_xen_tools(image):
    tools = fetched("xen")
    for folder in "usr/bin", "usr/lib", "lib":
        image.add_tree(folder, tools / folder)
    for program in "xl", "xenstored", "xenconsoled", "xentrace":
        image.add_libraries(tools / "usr/lib/xen-4.17/bin" / program, xen_libraries())
    unwinder = "/lib/x86_64-linux-gnu/libgcc_s.so.1"  # loaded when xl cancels a thread
    image.add(unwinder, pathlib.Path(unwinder))


def xen_libraries():
    return ":".join(f"{fetched('xen')}/{top}/x86_64-linux-gnu" for top in ("usr/lib", "lib"))


def add_device_model(image):
    """An HVM guest needs a QEMU, with its firmware, in dom0."""
    qemu = fetched("xen-qemu") / "usr/libexec/xen-qemu-system-i386"
    image.add("usr/libexec/xen-qemu-system-i386", qemu)
    image.add_libraries(qemu, xen_libraries())
    for name in "seabios/bios-256k.bin qemu/keymaps/en-us qemu/linuxboot.bin".split():
        image.add(f"usr/share/{name}", pathlib.Path("/usr/share") / name)
    image.add("usr/share/qemu/linuxboot_dma.bin", pathlib.Path("/usr/share/qemu/linuxboot_dma.bin"))


def add_guest(image, machine, guest):
    image.add("domu/vmlinuz", kernel_of(machine.kernel, machine.unpacked))
    image.add("domu/initrd", guest.cpio())


def xl_settings(**own):
    settings = dict(
        kernel="/domu/vmlinuz",
        ramdisk="/domu/initrd",
        extra=f"console=hvc0 {KERNEL_ARGUMENTS}",
        on_reboot="destroy",
        **own,
    )
    return "".join(f"{key}={value!r}\n" for key, value in settings.items()).encode()


def dom0_image(machine, guest):
    image = Image(machine)
    add_xen_tools(image)
    add_guest(image, machine, guest)
    settings = dict(name="guest", type=machine.xen, memory=machine.memory, vcpus=machine.cpus)
    if machine.xen == "hvm":
        add_device_model(image)
        settings.update(vga="none", vnc=0)
    disks = ["/dev/vda,raw,xvda,rw", "/dev/vdb,raw,xvdb,rw"]
    image.add("domu.cfg", xl_settings(disk=disks, **settings))
    return image


def qemu_command(machine, kernel, initrd):
    arguments = f"{KERNEL_ARGUMENTS} {machine.arguments}"
    if machine.arch == "arm64":
        command = [need("qemu-system-aarch64"), "-M", "virt", "-cpu", "cortex-a57"]
    elif machine.arch == "armhf":
        command = [need("qemu-system-arm"), "-M", "virt,highmem=off", "-cpu", "cortex-a15"]
    else:
        command = [need("qemu-system-x86_64"), "-cpu", "qemu64"]
        arguments += " console=hvc0" if machine.xen else " console=ttyS0"
    if not machine.xen:
        command += ["-m", str(machine.memory), "-smp", str(machine.cpus)]
        return command + ["-kernel", kernel, "-initrd", initrd, "-append", arguments]
    command += ["-m", "3072", "-smp", "2", "-kernel", fetched("xen") / "hypervisor"]
    command += ["-append", "console=com1 loglvl=none dom0_mem=1024M,max:1024M dom0_vcpus_pin"]
    return command + ["-initrd", f"{kernel} {arguments},{initrd}"]


class Step:
    """What a scenario saved under one name."""

    def __init__(self, folder, name):
        self.folder, self.name = folder, name
        self.trace = folder / f"{name}.wft"
        assert (folder / f"{name}.status").exists(), (folder / "log").read_text()
        self.status, self.err = int(self.text("status")), self.text("err")
        self.instances = self.text("instances").split()

    def text(self, suffix):
        path = self.folder / f"{self.name}.{suffix}"
        return path.read_text(errors="replace") if path.exists() else ""

    def measured(self, key, suffix="out"):
        return int(re.search(rf"^{key} (\d+)$", self.text(suffix), re.M)[1])


class Results:
    def __init__(self, folder, machine):
        self.folder, self.machine = folder, machine

    def step(self, path, status=0):
        """`path` is scenario/name."""
        step = Step((self.folder / path).parent, pathlib.PurePath(path).name)
        assert step.status == status, step.err
        return step

    def text(self, path):
        return (self.folder / path).read_text()


def boot(name, scenarios, programs=(), files=None, machine=None):
    """The results stay under the build folder until the next boot, for a look at a failure."""
    machine = machine or MACHINES[name]
    folder = BUILD / "tests/guests" / "-".join([name, *scenarios[:1]])
    image = guest_image(machine, scenarios, programs)
    image.files.update(files or {})
    if machine.xen not in ("", "dom0"):
        image = dom0_image(machine, image)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    kernel, initrd, results = folder / "kernel", folder / "initrd", folder / "results.img"
    kernel.write_bytes(kernel_of(machine.kernel, machine.unpacked))
    initrd.write_bytes(image.cpio())
    with results.open("wb") as disk:
        disk.truncate(RESULTS_SIZE)
    command = qemu_command(machine, kernel, initrd)
    command += "-accel tcg -nographic -no-reboot -nic none -monitor none".split()
    command += machine.qemu_options.split()
    command += [
        "-drive",
        f"file={fetched('disk')}/data.img,if=virtio,format=raw,snapshot=on{machine.disk_options}",
    ]
    command += ["-drive", f"file={results},if=virtio,format=raw"]
    command += ["-drive", machine.third_disk] if machine.third_disk else []
    limit = 60 * machine.minutes
    if getattr(THIS_THREAD, "gives_way", False):
        command, limit = [need("chrt"), "--idle", "0", *command], 4 * limit
    with (folder / "console").open("wb") as console:
        subprocess.run(command, stdin=subprocess.DEVNULL, stdout=console, timeout=limit, check=True)
    with tarfile.open(results) as archive:
        members = [member for member in archive if member.isfile()]
        assert members, (folder / "console").read_text(errors="replace")
        archive.extractall(folder, members)
    for file in kernel, initrd, results:
        file.unlink()
    return Results(folder, machine)


def shared(function):
    """Calls it once, however many threads ask."""
    lock, cached = threading.Lock(), functools.cache(function)

    def once():
        with lock:
            return cached()

    return once


@shared
def boot_for_small_modules():
    """One steady guest for scenarios that would each take little more than their boot."""
    return boot("steady", ["lasting", "arguments", "mappings", "days"])


@shared
def boot_for_programs():
    """One steady guest for the scenarios that run programs with their libraries."""
    built = BUILD / "tests"
    names = "workload-dynamic workload-stripped workload-bare loader service service-stripped"
    names = names.split() + [f"frames-{build}" for build in FRAMES_BUILDS]
    files = {f"lib/{name}": (built / name).read_bytes() for name in ("libfirst.so", "libsecond.so")}
    programs = [built / name for name in names] + ["eu-stack"]
    return boot("steady", ["programs", "stacks"], programs, files)


@shared
def boot_for_storms():
    return boot("brisk", ["rationing", "outsiders"])


@shared
def boot_for_resources():
    return boot("steady", ["objects", "stalls"], ["flock"])
