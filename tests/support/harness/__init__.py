# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Runs the stock opensm on a simulated fabric. Standard library only. See docs/testing.md."""

from .build import Build
from .console import Console
from .daemon import Daemon
from .fabric import Fabric, Node, fat_tree, fat_tree_of, gpu_cluster
from .ibsim import Ibsim
from .lab import Lab
from .opensm import OpenSM, Setup
from .parsers import COUNTERS, Dump, Row, Status
from .waiting import holds_for, wait_for

__all__ = [
    "Build", "COUNTERS", "Console", "Daemon", "Dump", "Fabric", "Ibsim", "Lab", "Node", "OpenSM",
    "Row", "Setup", "Status", "fat_tree", "fat_tree_of", "gpu_cluster", "holds_for", "wait_for",
]
