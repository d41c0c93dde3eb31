# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The status text and `dump_counters mach`."""

import re
from dataclasses import dataclass

# Each column of the dump, with the attribute and field that ibsim and perfquery know it by.
COUNTERS = {
    "symbol_err_cnt": "PortCounters.SymbolErrorCounter",
    "link_err_recover": "PortCounters.LinkErrorRecoveryCounter",
    "link_downed": "PortCounters.LinkDownedCounter",
    "rcv_err": "PortCounters.PortRcvErrors",
    "rcv_rem_phys_err": "PortCounters.PortRcvRemotePhysicalErrors",
    "rcv_switch_relay_err": "PortCounters.PortRcvSwitchRelayErrors",
    "xmit_discards": "PortCounters.PortXmitDiscards",
    "xmit_constraint_err": "PortCounters.PortXmitConstraintErrors",
    "rcv_constraint_err": "PortCounters.PortRcvConstraintErrors",
    "link_int_err": "PortCounters.LocalLinkIntegrityErrors",
    "buf_overrun_err": "PortCounters.ExcessiveBufferOverrunErrors",
    "vl15_dropped": "PortCounters.VL15Dropped",
    "xmit_wait": "PortCounters.PortXmitWait",
    "xmit_data": "PortCountersExtended.PortXmitData",
    "rcv_data": "PortCountersExtended.PortRcvData",
    "xmit_pkts": "PortCountersExtended.PortXmitPkts",
    "rcv_pkts": "PortCountersExtended.PortRcvPkts",
    "unicast_xmit_pkts": "PortCountersExtended.PortUnicastXmitPkts",
    "unicast_rcv_pkts": "PortCountersExtended.PortUnicastRcvPkts",
    "multicast_xmit_pkts": "PortCountersExtended.PortMultiCastXmitPkts",
    "multicast_rcv_pkts": "PortCountersExtended.PortMultiCastRcvPkts",
}


class Status(dict[str, str]):
    """The `label : value` lines of `perfmgr`."""

    def __init__(self, text: str) -> None:
        super().__init__(re.findall(r"^(\S.*?) *: (.*)$", text, re.MULTILINE))
        self.text = text

    def number(self, label: str) -> int:
        """The integer that the value starts with."""
        digits = re.match(r"\d+", self[label])
        if not digits:
            raise ValueError(f"{label}: {self[label]!r} is no number")
        return int(digits[0])


@dataclass(frozen=True)
class Row:
    name: str
    guid: int
    active: bool
    port: int
    counters: dict[str, int]

    def __getitem__(self, counter: str) -> int:
        return self.counters[counter]


class Dump:
    """dump["leaf1", 3]["symbol_err_cnt"]"""

    def __init__(self, text: str) -> None:
        self.rows = []
        columns: list[str] = []
        for cells in (line.split("\t") for line in text.split("\n") if line):
            if cells[:2] == ["Name", "GUID"]:
                columns = cells[7:]
                continue
            counters = dict(zip(columns, map(int, cells[7:]), strict=True))
            self.rows.append(Row(cells[0], int(cells[1], 16), cells[2] == "TRUE", int(cells[3]),
                                 counters))

    def __getitem__(self, key: tuple[str | int, int]) -> Row:
        """By name or node GUID, and port."""
        for row in self.rows:
            if key[0] in (row.name, row.guid) and row.port == key[1]:
                return row
        raise KeyError(key)

    @property
    def names(self) -> set[str]:
        return {row.name for row in self.rows}
