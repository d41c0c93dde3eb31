# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Debian's Slurm and MariaDB, in a scratch folder and a network that has only its own loopback."""

import os
import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Iterator

from tests.support.harness import Lab, wait_for
from tests.support.harness.build import SEARCH_PATH
from tests.support.harness.process import supervised
from tests.support.harness.waiting import PATIENCE

PROGRAMS = ("slurmctld", "slurmdbd", "sacct", "mariadbd", "ip", "unshare", "nsenter")
MISSING = [program for program in PROGRAMS if not shutil.which(program, path=SEARCH_PATH)]

# Nothing else can reach these daemons, so they need no authentication. The nodes have no slurmd:
# an allocation runs nothing, and a batch job counts as running until its launch has timed out.
SLURM_CONF = """
ClusterName=lab
SlurmctldHost=localhost
SlurmUser=root
AuthType=auth/none
CredType=cred/none
StateSaveLocation={folder}
SlurmctldPidFile={folder}/slurmctld.pid
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=localhost
MailProg=/bin/true
SlurmdTimeout=0
MessageTimeout=30
NodeName=host[1-4] NodeAddr=127.0.0.[1-4] State=IDLE
PartitionName=all Nodes=ALL Default=YES
"""
SLURMDBD_CONF = """
AuthType=auth/none
DbdHost=localhost
SlurmUser=root
PidFile={folder}/slurmdbd.pid
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StorageUser=root
"""


class Slurm:
    def __init__(self, lab: Lab, cleanup: ExitStack) -> None:
        self.folder = lab.directory / "slurm"
        self.environment = {**lab.environment(), "PATH": SEARCH_PATH,
                            "SLURM_CONF": str(self.folder / "slurm.conf")}
        self._cleanup = cleanup
        self._enter: list[str] = []

    def _write(self, name: str, text: str) -> None:
        (self.folder / name).write_text(text.format(folder=self.folder))
        (self.folder / name).chmod(0o600)

    def _spawn(self, name: str, *command: str) -> int:
        with open(self.folder / f"{name}.log", "wb") as log:
            process = subprocess.Popen([*self._enter, *supervised(list(command), {})], stdout=log,
                                       stderr=log, cwd=self.folder, env=self.environment)
        self._cleanup.callback(process.wait)
        self._cleanup.callback(process.kill)
        return process.pid

    def _isolate(self) -> None:
        as_root = ["--map-root-user"] if os.geteuid() else []
        pid = self._spawn("network", "unshare", *as_root, "--net", "--uts", "sleep", "infinity")
        wait_for(lambda: Path(f"/proc/{pid}/comm").read_text() == "sleep\n", "a private network")
        self._enter = ["nsenter", f"--target={pid}", "--net", "--uts",
                       *(["--user", "--preserve-credentials"] if as_root else [])]
        self.run("ip", "link", "set", "lo", "up")
        # With only 127.0.0.1, getaddrinfo() tells Slurm that there is no IPv4.
        self.run("ip", "address", "add", "127.0.0.2/8", "dev", "lo")
        self.run("hostname", "localhost")

    def _wait_until_works(self, *command: str) -> None:
        wait_for(lambda: self.run(*command, check=False).returncode == 0, " ".join(command))

    def start(self) -> None:
        (self.folder / "mysql").mkdir(parents=True)
        self._write("slurm.conf", SLURM_CONF)
        self._write("slurmdbd.conf", SLURMDBD_CONF)
        self._isolate()
        self._spawn("mariadb", "mariadbd", "--no-defaults", "--user=root", "--skip-grant-tables",
                    f"--datadir={self.folder}/mysql", f"--socket={self.folder}/mysql.sock",
                    f"--tmpdir={self.folder}", "--bind-address=127.0.0.1",
                    "--innodb-log-file-size=8M")
        self._wait_until_works("mariadb-admin", "--no-defaults", "--host=127.0.0.1", "ping")
        self._spawn("slurmdbd", "slurmdbd", "-D")
        self._wait_until_works("sacctmgr", "--immediate", "add", "cluster", "lab")
        self._spawn("slurmctld", "slurmctld", "-D", "-i")
        self._wait_until_works("sinfo")

    def run(self, *command: object, check: bool = True) -> subprocess.CompletedProcess[str]:
        result = subprocess.run([*self._enter, *map(str, command)], env=self.environment,
                                cwd=self.folder, capture_output=True, text=True, timeout=PATIENCE)
        assert result.returncode == 0 or not check, f"{result}"
        return result

    def wait_state(self, job: str, state: str) -> None:
        wait_for(lambda: state in self.run("sacct", "-j", job, "-Xno", "State").stdout,
                 f"job {job} to be {state}")

    def mute_nodes(self) -> None:
        """They then take a launch and never answer, where they would refuse it at once."""
        self._spawn("nodes", sys.executable, "-c", "import signal, socket; "
                    "port = socket.create_server(('0.0.0.0', 6818)); signal.pause()")

    def allocate(self, hosts: str) -> str:
        """The id of a job that holds them."""
        answer = self.run("salloc", "--no-shell", "--immediate=10", f"--nodelist={hosts}").stderr
        return answer.split("Granted job allocation ")[1].split()[0]


@contextmanager
def slurm_in(lab: Lab) -> Iterator[Slurm]:
    with ExitStack() as cleanup:
        slurm = Slurm(lab, cleanup)
        try:
            slurm.start()
            yield slurm
        finally:
            for log in slurm.folder.glob("*.log"):  # pytest shows this only for a failure
                print(f"--- {log.name}\n{log.read_text()[-1500:]}")
