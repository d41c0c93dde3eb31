# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Release 1.0.0, built from git's history and kept under build/."""

import fcntl
import os
import shutil
import subprocess

from tests.harness.build import SOURCE, Build

VERSION = "1.0.0"
COMMIT = "9283e407b3a43163da5cec3612c1f3212c068e5a"


def is_in_history() -> bool:
    """Not in a tarball or a shallow clone. Any other trouble with git is an error."""
    if not (SOURCE / ".git").exists():
        return False
    answer = subprocess.check_output(["git", "cat-file", "--batch-check"], cwd=SOURCE, text=True,
                                     input=COMMIT)
    return answer.split()[1] == "commit"


def built() -> Build:
    folder = SOURCE / f"build/release-{VERSION}"
    done = folder / f"built-{COMMIT}"
    folder.parent.mkdir(exist_ok=True)
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # pytest's workers all come here
        if not done.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            subprocess.run(["git", "archive", "-o", folder / "source.tar", COMMIT], cwd=SOURCE,
                           check=True)
            for command in (["tar", "-xf", "source.tar"], ["autoreconf", "-fi"],
                            ["./configure", "--disable-tests", f"--prefix={folder}/stage"],
                            ["make", f"-j{os.cpu_count()}", "install"]):
                subprocess.run(command, cwd=folder, check=True)
            done.touch()
    return Build(folder, folder / "stage")
