"""A fresh clone, built and installed as a user without root would."""

import os
import pathlib
import shutil
import subprocess
import tempfile

import pytest

from support import ROOT, need

NOBODY = 65534


class Clone:
    def __init__(self, home):
        self.home, self.folder, self.prefix = home, home / "wakeflame", home / "my-prefix"
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(home), "MAKEFLAGS": "-j2"}
        self.environment["PKG_CONFIG_PATH"] = str(self.prefix / "lib/pkgconfig")
        self.program = self.prefix / "bin/wakeflame"

    def shell(self, script, folder=None):
        """Without root, nothing here can trace this machine or write outside `home`."""
        user = dict(user=NOBODY, group=NOBODY, extra_groups=[]) if os.geteuid() == 0 else {}
        done = subprocess.run(
            ["sh", "-ec", script],
            cwd=folder or self.folder,
            env=self.environment,
            capture_output=True,
            text=True,
            **user,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout


@pytest.fixture(scope="session")
def clone():
    """Of the working tree as it is, so that what is not committed yet is tested too."""
    home = pathlib.Path(tempfile.mkdtemp())
    git = [need("git"), f"--git-dir={home}/origin.git", f"--work-tree={ROOT}"]
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    # A bare one does not remember ROOT, which its next owner may not be allowed to enter.
    subprocess.run([git[0], "init", "-q", "--bare", home / "origin.git"], check=True)
    for command in ["add", "-A"], [*author, "commit", "-qm", "Test"]:
        subprocess.run([*git, *command], cwd=ROOT, check=True)
    if os.geteuid() == 0:
        subprocess.run(["chown", "-R", f"{NOBODY}:{NOBODY}", home], check=True)
    clone = Clone(home)
    clone.shell(f"git clone -q file://{home}/origin.git wakeflame", home)
    clone.shell(f"make install PREFIX={clone.prefix}")
    yield clone
    shutil.rmtree(home)
