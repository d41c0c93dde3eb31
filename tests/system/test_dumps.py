# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Dumps: the built-in's text, in a file that is always whole."""

import csv
import io
import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.harness import COUNTERS, Dump, Lab, OpenSM, fat_tree, wait_for

from .disk import Disk
from .support import NEW_ERRORS, reload

TIME = r"\w{3} \w{3} [ \d]\d \d\d:\d\d:\d\d \d{4}"
DRIFTING = ("xmit_data", "rcv_data", "xmit_pkts", "rcv_pkts")


def steady(text: str) -> str:
    """Without times, and without the four counters that the MADs move on a cabled port."""
    text = re.sub(TIME, "TIME", text)
    # A drifting value stays below 10 digits, and those planted to be compared have more.
    text = re.sub(rf"(?m)^( +(?:{'|'.join(DRIFTING)}) +: )\d{{1,9}} \(.*\)$", r"\1N", text)
    return re.sub(r"(?m)(TIME(?:\t\d+){13})(?:\t\d{1,9}){4}((?:\t\d+){4})$", r"\1\tN\2", text)


def test_the_text_is_the_built_ins(lab: Lab) -> None:
    fabric = fat_tree()
    fabric["leaf2"].enhanced = True
    fabric.cable(fabric.add("router", "Rt", 2), 1, "leaf1", 4)
    fabric.cable(fabric.add('second "port" only', ports=2), 2, "leaf2", 4)
    sim = lab.simulate(fabric)
    sim.set("leaf1", 3, **dict(zip(COUNTERS, (11, 12, 13, 14, 15, 16, 17, 18, 19, 2, 3, 20, 21))))
    sim.set("host2", 1, xmit_wait=5)
    for name, scale in (("leaf1", 1), ("leaf2", 1023)):  # at ports that are not cabled
        sim.set(name, 5, symbol_err_cnt=1, xmit_data=25 * 10**9 * scale, rcv_data=2**38 * scale,
                xmit_pkts=2**40 * scale, rcv_pkts=2**50 * scale, unicast_xmit_pkts=scale,
                unicast_rcv_pkts=1024 * scale, multicast_xmit_pkts=2**20 * scale - 1)
    guid = f"{fabric['leaf1'].guid:#x}"
    commands = ["pc", "pe", "print_counters leaf1", "pc leaf2:0", f"pc {guid}", f"pc {guid}:3",
                "print_errors leaf1", "pe host3", "dump_redir", "clear_redir", "clear_inactive"]

    def texts(sm: OpenSM) -> dict[str, str]:
        found = {command: sm.perfmgr(command) for command in commands}
        found |= {f"dump {format}": sm.dump(format) for format in ("", "mach")}
        found["status"] = "".join(sm.perfmgr().splitlines(keepends=True)[:7])
        sm.stop()
        return {key: steady(text) for key, text in found.items()}

    ours = lab.opensm()
    ours.sweep()
    our_texts = texts(ours)
    built_in = lab.opensm(plugin=False)
    built_in.sweep_built_in()
    assert our_texts == texts(built_in)
    assert "25000000000 (93.132GB)" in our_texts["pc"]


def test_log_lines_are_the_built_ins(lab: Lab) -> None:
    def lines(plugin: bool) -> list[str]:
        lab.sim.set("leaf1", 3, **dict.fromkeys(list(COUNTERS)[:13], 0))
        sm = lab.opensm(plugin=plugin, options={"perfmgr_xmit_wait_log": True,
                                                "perfmgr_xmit_wait_threshold": 1})
        sweep = sm.sweep if plugin else sm.sweep_built_in
        sweep()
        lab.sim.set("leaf1", 3, **dict.fromkeys(list(COUNTERS)[:13], 2))
        sweep()
        found = sm.wait_log(NEW_ERRORS, 13)
        sm.stop()
        return [re.sub(r".* (0x01 ->) .*ERR", r"\1 ERR", line) for line in found]

    # The built-in swaps the bytes of the peer's GUID.
    assert lines(True) == [line.replace("0x1000000001c90200", "0x2c90100000010")
                           for line in lines(False)]


def test_every_format_has_the_same_total(sm: OpenSM) -> None:
    sm.sim.set("leaf1", 3, symbol_err_cnt=4321)
    assert sm.swept()["leaf1", 3]["symbol_err_cnt"] == 4321
    assert sm.dump() == sm.dump("text") == sm.do("pc")
    for rows in (json.loads(sm.dump("json")), csv.DictReader(io.StringIO(sm.dump("csv")))):
        assert [(row["name"], int(row["port"])) for row in rows
                if int(row["symbol_err_cnt"]) == 4321] == [("leaf1", 3)]
    assert ('infiniband_switch_port_symbol_error_total{guid="0x0002c90200000010",port="3"} 4321\n'
            in sm.dump("prometheus"))


def test_a_dump_to_a_missing_folder_names_the_cause(lab: Lab) -> None:
    sm = lab.opensm(options={"event_db_dump_file": lab.directory / "missing/dump"})
    sm.sweep()
    assert re.fullmatch("Error: .*missing/dump.*No such file.*\n", sm.perfmgr("dump_counters"))


def test_a_full_disk_leaves_the_old_file(lab: Lab) -> None:
    disk = Disk(lab)
    file = disk.folder / "dump"
    sm = lab.opensm(options={"event_db_dump_file": file}, preload=[disk.library])
    sm.sweep()
    sm.do("dump_counters mach")
    old = file.read_bytes()
    disk.spoil("full")
    assert re.fullmatch("Error: .*No space left.*\n", sm.perfmgr("dump_counters"))
    assert file.read_bytes() == old
    assert list(disk.folder.iterdir()) == [file]


def test_a_reader_always_gets_a_whole_file(lab: Lab) -> None:
    lab.simulate(fat_tree(leaves=6, hosts=10))
    sm = lab.opensm()
    sm.sweep()
    whole = sm.dump()
    with ThreadPoolExecutor() as pool:
        writer = pool.submit(lambda: [sm.do("dump_counters") for _ in range(100)])
        other = pool.submit(lambda: {sm.request("dump_counters") for _ in range(100)})
        seen = set()
        while not (writer.done() and other.done()):
            seen.add(sm.dump_file.read_text())
    assert writer.result() and other.result() == {b"OK\n"}
    assert seen == {whole}


def test_a_dump_keeps_the_files_mode_and_follows_a_link(sm: OpenSM) -> None:
    """The built-in writes in place, so both of these outlive its dumps."""
    target = sm.directory / "target"
    target.touch()
    target.chmod(0o640)
    sm.dump_file.symlink_to(target)
    sm.do("dump_counters")
    assert sm.dump_file.is_symlink() and "leaf1" in target.read_text()
    assert target.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("format, start", [("mach", "\nName\t"), ("json", "["), ("csv", "name,"),
                                           ("prometheus", "# HELP"), ("text", '"spine1"')])
def test_periodic_dumps_come_in_each_format(lab: Lab, format: str, start: str) -> None:
    file = lab.directory / "periodic"
    lab.opensm(settings={"periodic_dump_file": file, "periodic_dump_format": format,
                         "periodic_dump_interval": "1s", "perfmgr_sweep_time_s": "100ms"})
    wait_for(file.exists, "the first dump")
    assert file.read_text().startswith(start)


def test_periodic_dumps_follow_the_totals_and_outlast_a_failure(sm: OpenSM) -> None:
    file = sm.directory / "later/periodic"
    reload(sm, periodic_dump_file=file, periodic_dump_format="mach", periodic_dump_interval="1s",
           perfmgr_sweep_time_s="100ms")
    sm.wait_log("osmperfmgr: .*later/periodic.*No such file")
    file.parent.mkdir()

    def dumped(path: Path) -> int:
        return Dump(path.read_text())["leaf1", 3]["symbol_err_cnt"] if path.exists() else 0

    for count in (5, 9):
        sm.sim.set("leaf1", 3, symbol_err_cnt=count)
        wait_for(lambda: dumped(file) == count, f"a dump with {count} errors")
