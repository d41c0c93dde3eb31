# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Fabrics, in the text form that ibnetdiscover writes and ibsim reads."""

import re
from dataclasses import dataclass, field
from pathlib import Path

SPINE_GUIDS = 0x0002C90100000000
LEAF_GUIDS = 0x0002C90200000000
HOST_GUIDS = 0x0002C90300000000
OTHER_GUIDS = 0x0002C90400000000
GUID_STEP = 0x10

NVIDIA = 0x2C9
SWITCH_IB, QUANTUM = 0xCB20, 54000

GUID_KEYS = {"Switch": "switchguid", "Ca": "caguid", "Rt": "rtguid"}
LETTERS = {"Switch": "S", "Ca": "H", "Rt": "R"}


@dataclass(eq=False)
class Node:
    name: str
    guid: int
    kind: str  # "Switch", "Ca" or "Rt"
    ports: int
    enhanced: bool = False  # a switch whose port 0 has counters
    device: int = 0  # the DeviceID of one of NVIDIA's
    cables: dict[int, tuple["Node", int, str]] = field(default_factory=dict, repr=False)

    @property
    def id(self) -> str:
        """What ibsim calls it."""
        return f"{LETTERS[self.kind]}-{self.guid:016x}"

    @property
    def is_switch(self) -> bool:
        return self.kind == "Switch"

    def port_guid(self, port: int = 1) -> int:
        return self.guid if self.is_switch else self.guid + port


class Fabric:
    """The first node is where opensm and the diagnostics run, unless they are told otherwise."""

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.file: Path | None = None  # what it was read from, which ibsim then gets unchanged

    def __getitem__(self, name: str | Node) -> Node:
        if isinstance(name, Node):
            return name
        for node in self.nodes:
            if node.name == name:
                return node
        raise KeyError(name)

    def add(self, name: str, kind: str = "Ca", ports: int = 1, guid: int = 0,
            enhanced: bool = False) -> Node:
        guid = guid or OTHER_GUIDS + GUID_STEP * len(self.nodes)
        self.nodes.append(Node(name, guid, kind, ports, enhanced))
        return self.nodes[-1]

    def cable(self, a: str | Node, a_port: int, b: str | Node, b_port: int,
              rate: str = "4xEDR") -> None:
        """Joins two ports. A second call for the same two changes the rate."""
        self[a].cables[a_port] = (self[b], b_port, rate)
        self[b].cables[b_port] = (self[a], a_port, rate)

    @property
    def linked_ports(self) -> int:
        return sum(len(node.cables) for node in self.nodes)

    def text(self) -> str:
        return "\n".join(_describe(node) for node in self.nodes)

    @staticmethod
    def read(path: Path) -> "Fabric":
        fabric = Fabric()
        fabric.file = path.resolve()
        ends = []
        for line in path.read_text(errors="replace").splitlines():
            if head := re.match(r'(Switch|Ca|Rt)\s+(\d+)\s+"(.-(\w{16}))"(?:\s*#\s*"(.*)")?', line):
                fabric.add(head[5] or head[3], head[1], int(head[2]), int(head[4], 16),
                           "enhanced port 0" in line)
            elif fabric.nodes and (end := re.match(r'\[(\d+)\][^"]*"(.-\w{16})"\[(\d+)\]', line)):
                ends.append((fabric.nodes[-1], int(end[1]), end[2], int(end[3]), line.split()[-1]))
        by_id = {node.id: node for node in fabric.nodes}
        for node, port, peer, peer_port, rate in ends:
            if peer not in by_id:
                raise ValueError(f"{path}: {node.id} is cabled to {peer}, which is not described")
            fabric.cable(node, port, by_id[peer], peer_port, rate)
        if not ends:
            raise ValueError(f"{path}: no cables found; is it the output of ibnetdiscover?")
        return fabric


def _describe(node: Node) -> str:
    head = f'{node.kind}\t{node.ports} "{node.id}"\t# "{node.name}"'
    if node.is_switch:
        head += f" {'enhanced' if node.enhanced else 'base'} port 0 lid 0 lmc 0"
    lines = [f"sysimgguid={node.guid:#x}", f"{GUID_KEYS[node.kind]}={node.guid:#x}", head]
    lines[:0] = [f"vendid={NVIDIA if node.device else 0:#x}", f"devid={node.device:#x}"]
    for port, (peer, peer_port, rate) in sorted(node.cables.items()):
        own = "" if node.is_switch else "lid 0 lmc 0 "
        lines.append(f'[{port}]\t"{peer.id}"[{peer_port}]\t# {own}"peer" lid 0 {rate}')
    return "\n".join(lines) + "\n"


def fat_tree(leaves: int = 2, spines: int = 1, hosts: int = 2, spare: int = 2) -> Fabric:
    """Two levels, with `hosts` on each leaf. The defaults give:

        leaf1: 1 host1, 2 host2, 3 spine1[1], 4 and 5 uncabled
        leaf2: 1 host3, 2 host4, 3 spine1[2], 4 and 5 uncabled

    Node number N of a kind has that kind's first GUID plus N steps. host1 comes first.
    """
    fabric = Fabric()

    def row(prefix: str, count: int, kind: str, ports: int, guids: int) -> list[Node]:
        return [fabric.add(f"{prefix}{n}", kind, ports, guids + GUID_STEP * n)
                for n in range(1, count + 1)]

    host_row = row("host", leaves * hosts, "Ca", 1, HOST_GUIDS)
    leaf_row = row("leaf", leaves, "Switch", hosts + spines + spare, LEAF_GUIDS)
    spine_row = row("spine", spines, "Switch", leaves, SPINE_GUIDS)
    for n, host in enumerate(host_row):
        fabric.cable(host, 1, leaf_row[n // hosts], n % hosts + 1)
    for leaf_number, leaf in enumerate(leaf_row, 1):
        for spine_number, spine in enumerate(spine_row, 1):
            fabric.cable(leaf, hosts + spine_number, spine, leaf_number)
    return fabric


def gpu_cluster(hosts: int = 4, rails: int = 2, spines: int = 2) -> Fabric:
    """Rail-optimised: adapter "gpuNN mlx5_R" is on port NN of leafR, whose uplinks follow.

    The switch "service" has sm1, which comes first, sm2, the storage server nas1, and an adapter
    with its factory name. Each switch has an aggregation node on its last port.
    """
    fabric = Fabric()
    servers = [fabric.add(name) for name in ("sm1 mlx5_0", "sm2 mlx5_0", "nas1 mlx5_0",
                                             "MT4123 ConnectX6 Mellanox Technologies")]
    rows = [(f"leaf{rail}", [fabric.add(f"gpu{n:02} mlx5_{rail}") for n in range(1, hosts + 1)])
            for rail in range(rails)] + [("service", servers)]
    spine_row = [fabric.add(f"spine{n}", "Switch", len(rows) + 1) for n in range(1, spines + 1)]
    for number, (name, adapters) in enumerate(rows, 1):
        leaf = fabric.add(name, "Switch", len(adapters) + spines + 1)
        for port, adapter in enumerate(adapters, 1):
            fabric.cable(adapter, 1, leaf, port)
        for port, spine in enumerate(spine_row, len(adapters) + 1):
            fabric.cable(leaf, port, spine, number)
    for switch in [node for node in fabric.nodes if node.is_switch]:
        fabric.cable(fabric.add("Mellanox Technologies Aggregation Node"), 1, switch, switch.ports)
    return fabric


def pods(count: int = 2, hosts: int = 4) -> Fabric:
    """Three levels. A pod has two leaves under two spines, and each of two cores joins one spine
    of each pod. A core's last port is free."""
    fabric = Fabric()
    adapters = [fabric.add(f"node{n:02} mlx5_0") for n in range(2 * count * hosts)]
    cores = [fabric.add(f"core{n}", "Switch", count + 1) for n in (1, 2)]
    for pod in range(1, count + 1):
        spines = [fabric.add(f"spine{pod}-{n}", "Switch", 3) for n in (1, 2)]
        for spine, core in zip(spines, cores):
            fabric.cable(spine, 3, core, pod)
        for number in (1, 2):
            leaf = fabric.add(f"leaf{pod}-{number}", "Switch", hosts + 2)
            for port in range(1, hosts + 1):
                fabric.cable(adapters.pop(0), 1, leaf, port)
            for port, spine in enumerate(spines, hosts + 1):
                fabric.cable(leaf, port, spine, number)
    return fabric


def fat_tree_of(ports: int) -> Fabric:
    """About that many linked ports, and no uncabled one: exactly 1,200, 12,000 or 96,000."""
    # A leaf with N hosts and N uplinks brings 4 N ports, and a spine has at most 254.
    width = next((n for n in (10, 20, 50, 100) if ports <= 4 * n * min(8 * n, 250)), None)
    if width is None:
        raise ValueError(f"{ports} ports are too many for two levels")
    return fat_tree(max(1, ports // (4 * width)), width, width, spare=0)
