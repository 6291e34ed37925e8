"""Records the cases of tests/field in guests, and judges what `why` says of them."""

import json
import os
import pathlib
import re
import shutil
import subprocess
import tempfile

from support import ROOT, diagnose, guest, output

FIELD = ROOT / "tests/field"
CASES = sorted(path.name for path in (FIELD / "cases").iterdir())
BORROWED = "passwd group nsswitch.conf ld.so.cache alternatives java-17-openjdk mime.types".split()
SHARED_USR = "-virtfs local,path=/usr,mount_tag=usr,security_model=none,readonly=on,multidevs=remap"
# `program NAME` compiles one of tests/field/programs.
BUILDING = """
    program() { cc -O2 -D_GNU_SOURCE -pthread -o "$1" "$PROGRAMS/$1.c"; }
    build() { :; }
    disk_limits=throttling.iops-total=100
    . ./case.sh
    program ask
    build >&2
    echo $disk_limits"""


def stage(case, root):
    """Fills the guest's root, and returns the limits of its slow disk."""
    shutil.copytree(FIELD / "cases" / case, root / "case")
    for folder in "field", "etc":
        (root / folder).mkdir()
    shutil.copy(FIELD / "inside.sh", root / "field")
    present = [path for name in BORROWED if (path := pathlib.Path("/etc", name)).exists()]
    subprocess.run(["cp", "-a", *present, root / "etc"], check=True)
    (root / "etc/hosts").write_text("127.0.0.1 localhost (none)\n")
    environment = {**os.environ, "PATH": "/usr/sbin:/usr/bin", "PROGRAMS": str(FIELD / "programs")}
    return output("bash", "-ec", BUILDING, cwd=root / "case", env=environment).strip()


def record(case):
    """Returns the folder that has trace.wft, and `truth` with what the software measured."""
    with tempfile.TemporaryDirectory() as scratch:
        root, disk = pathlib.Path(scratch, "root"), pathlib.Path(scratch, "slow.img")
        os.chmod(scratch, 0o755)
        limits = stage(case, root)
        whole = "lazy_itable_init=0,lazy_journal_init=0"
        output("/usr/sbin/mke2fs", "-qF", "-t", "ext4", "-E", whole, disk, "512M")
        machine = guest.Machine(
            "linux-6.1",
            cpus=3,
            memory=3072,
            arguments="softlockup_panic=1",
            has_analyzer=False,
            qemu_options=SHARED_USR,
            third_disk=f"file={disk},if=virtio,format=raw,cache=unsafe,{limits}",
            unpacked=True,
        )
        files = {"case.tar": subprocess.check_output(["tar", "-cC", root, "."])}
        folder = guest.boot(case, ["field"], files=files, machine=machine).folder / "field"
    assert (folder / "truth").exists(), (folder / "log").read_text()
    return folder


def held(result):
    return [finding for finding in result["findings"] if finding["class"] == "held"]


def check_lock_share(trace, truth):
    """The trace's end cuts the last waits off from their causes, so those seconds are left out."""
    found = held(diagnose(trace, "--comm", "^pgbench$", "--to", "12"))
    share = sum(finding["share"] for finding in found if "← a lock" in finding["text"])
    expected = float(re.search(r"lock_share (\S+)", truth)[1])
    print(f"lock share: {share:.3f}, and by pg_stat_activity {expected:.3f}")
    assert abs(share - expected) <= 0.1


def faults_of_size(expect, first, truth):
    if "measured" in expect:
        line = re.search(
            rf"^{expect['measured']}: .*; (\S+) threads waiting", truth.read_text(), re.M
        )
        ratio = first["share"] * first["threads"] / float(line[1])
        return [] if 0.75 <= ratio <= 1.25 else [f"it has {ratio:.2f} of what the program measured"]
    shares = expect["share"] if isinstance(expect["share"], dict) else {"": expect["share"]}
    return [
        f"its share is under {share}"
        for group, share in shares.items()
        if re.search(group, first["group"]) and first["share"] < share
    ]


def faults(case, result, truth):
    """How what `why` says differs from the case's expect.json. `truth` is a path."""
    expect = json.loads((FIELD / "cases" / case / "expect.json").read_text())
    if "step" in expect:
        first = result["critical_path"][0]
        is_planted = re.search(expect["step"], first["step"]) and first["share"] >= expect["share"]
        return [] if is_planted else [f"the critical path opens with {first}"]
    findings = held(result)
    if "healthy" in expect:
        return [
            f"a false alarm: {finding['text']}"
            for finding in findings
            if finding["share"] > 0.1 and not re.search(expect["healthy"], finding["text"])
        ]
    if not findings:
        return ["nothing held work up"]
    first, found = findings[0], []
    if expect.get("tail"):
        first = next((each for each in findings if "rare but long" in each["text"]), first)
    if not re.search(expect["victim"], first["group"]):
        found.append(f"it is not about /{expect['victim']}/")
    found += faults_of_size(expect, first, truth)
    found += [
        f"it lacks /{name}/" for name in expect["names"] if not re.search(name, first["text"])
    ]
    for finding in findings if "innocent" in expect else ():
        if finding["ns"] >= first["ns"] / 5 and re.search(expect["innocent"], finding["text"]):
            found.append(f"it blames the innocent: {finding['text']}")
    return found and [first["text"], *found]
