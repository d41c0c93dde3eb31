# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""A folder on a disk that tests/support/preloads/disk.c spoils."""

from tests.support.harness import Lab, wait_for


class Disk:
    def __init__(self, lab: Lab) -> None:
        self.folder = lab.directory / "disk"
        self.folder.mkdir()
        self.library = lab.build.preload("disk")

    def spoil(self, fault: str) -> None:
        """With "full", "read-only" or "slow"."""
        self.folder.with_suffix(f".{fault}").touch()

    def mend(self) -> None:
        for marker in self.folder.parent.glob("disk.*"):
            marker.unlink()

    def wait_until_stuck(self) -> None:
        wait_for(self.folder.with_suffix(".stuck").exists, "a write to the slow disk")
