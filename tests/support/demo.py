# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Plants a fault on a simulated fabric, and shows the plugin finding it."""

import argparse
import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

from .harness import Dump, Fabric, Lab, Node, OpenSM, wait_for
from .harness.congestion import SlowHost, congest
from .harness.fabric import SWITCH_IB, fat_tree, gpu_cluster
from .harness.model import FEC, MODERN, Model
from .harness.recorder import recording
from .harness.server import serving

BUNDLED = Path(__file__).parent / "fabrics/demo.topo"
FAULT = {"symbol_err_cnt": 1200, "rcv_err": 37}
WEAK_BER = 3e-5
TICKS_A_SECOND = 12.5e9 / 128  # of a Switch-IB at 4x EDR that waits all of the time
STALL = 0.3


def choose_port(fabric: Fabric) -> tuple[Node, int]:
    """An end of a cable between two switches, if there is one."""
    def merit(end: tuple[Node, int]) -> tuple[bool, bool, bool]:
        node, port = end
        peer = node.cables[port][0]
        return node.is_switch, peer.is_switch, peer is not node

    return max(((node, port) for node in fabric.nodes for port in node.cables), key=merit)


def show(title: str, text: str) -> None:
    print(f"\n{title}\n{text.rstrip()}", flush=True)


def demonstrate(lab: Lab, fabric: Fabric) -> OpenSM:
    switches = sum(node.is_switch for node in fabric.nodes)
    print(f"Starting ibsim and opensm. Switches: {switches}, other nodes: "
          f"{len(fabric.nodes) - switches}, cables: {fabric.linked_ports // 2}.", flush=True)
    sim = lab.simulate(fabric)
    # ibsim's library crashes the opensm of a node that is asked for vendor registers. The bundled
    # fabric has no node of NVIDIA's to ask.
    queries = "asked" if fabric.file == BUNDLED.resolve() else "never"
    sm = lab.opensm(options={"perfmgr": False, "perfmgr_sweep_time_s": 10},
                    settings={"vendor_queries": queries})
    sm.do("enable")
    sm.sweep()
    show("OpenSM $ perfmgr enable\nOpenSM $ perfmgr", sm.status().text)

    node, port = choose_port(fabric)
    print(f'\nPlanting {FAULT["symbol_err_cnt"]} symbol errors and {FAULT["rcv_err"]} receive '
          f'errors on "{node.name}" port {port}, and sweeping.')
    sim.set(node, port, **FAULT)
    sm.sweep()
    sm.wait_log("alert raised")
    lines = sm.log_lines("ERR 543|alert raised")
    show("opensm's log:", "\n".join(line.split(" -> ", 1)[1] for line in lines))
    show("$ osmperf links --limit 5", lab.osmperf("links", "--limit", 5).stdout)
    show("OpenSM $ perfmgr print_errors", sm.do("print_errors"))

    dump = Dump(sm.dump("mach"))
    hardware = sim.perfquery(node, port)
    table = [("", "planted", "dump", "perfquery"),
             *((name, count, dump[node.guid, port][name], hardware[name])
               for name, count in FAULT.items())]
    show(f"OpenSM $ perfmgr dump_counters mach\n{sm.dump_file} has {len(dump.rows)} ports. "
         "At the faulty one:", "\n".join("{:16}{:>10}{:>10}{:>11}".format(*row) for row in table))
    if any(len(set(row[1:])) != 1 for row in table[1:]):
        sys.exit("demo: the counts differ")
    print("The dump agrees with perfquery.")
    return sm


def demonstrate_early_warning(lab: Lab) -> None:
    """ibsim has no FEC counters, so here the tests' model answers in its place."""
    print("\nStarting again, with modelled devices whose links correct their errors.", flush=True)
    fabric = fat_tree(leaves=3, spines=2, hosts=4)
    fabric["leaf3"].device = SWITCH_IB
    sim = lab.simulate(fabric)
    model = Model(lab.build, lab.directory / "model")
    model.capabilities(MODERN | FEC)
    model.draw_bers()
    sm = lab.opensm(preload=[model.library], environment=model.environment,
                    options={"perfmgr_sweep_time_s": 1}, settings={"fec_interval": "1s"})
    wait_for(lambda: sm.status().number("sweeps done") >= 3, "three sweeps")
    sm.do("sweep_time 3600")

    print(f'Letting lane 2 of "leaf2" port 5 fade to a raw bit error rate of {WEAK_BER:g},\n'
          f'and "leaf3" port 1 wait to send for {STALL:.0%} of the next second.')
    model.ber(sim.lid("leaf2"), 5, WEAK_BER, weak_lane=2)
    sm.sweep()
    model.count(sim.lid("leaf3"), 1, xmit_wait=round(STALL * TICKS_A_SECOND))
    time.sleep(1)
    sm.sweep()
    for order, limit in (("ber", 3), ("congestion", 1)):
        show(f"$ osmperf links --sort {order} --limit {limit}",
             lab.osmperf("links", "--sort", order, "--limit", limit).stdout)
    first = lab.osmperf_json("links")[0]
    if first["cable_alerts"] != ["raw_ber"] or first["cable_errors"]:
        sys.exit("demo: the weak cable is not first")
    print("The weak cable alerts while all its error counters are still 0.")


def demonstrate_congestion(lab: Lab) -> None:
    print("\nStarting again, with the counters that two hosts leave if they drain slowly:\n"
          "host5, host9 and host10 send to host1, and host13 sends to host6.", flush=True)
    fabric = fat_tree(leaves=4, hosts=4)
    for node in fabric.nodes:
        node.device = SWITCH_IB if node.is_switch else 0
    sim = lab.simulate(fabric)
    congest(lab.opensm(), sim,
            SlowHost(fabric["host1"], [fabric[f"host{n}"] for n in (5, 9, 10)], 0.15),
            SlowHost(fabric["host6"], [fabric["host13"]], 0.5))
    show("$ osmperf congestion", lab.osmperf("congestion").stdout)
    if [row["peer_name"] for row in lab.osmperf_json("congestion")] != ["host1", "host6"]:
        sys.exit("demo: the slow hosts are not the roots")


def demonstrate_cluster(lab: Lab) -> None:
    print("\nStarting again, with 8 GPU hosts on 4 rails. Two cables of gpu05 are then swapped.",
          flush=True)
    sim = lab.simulate(gpu_cluster(hosts=8, rails=4))
    sm = lab.opensm()
    sm.sweep()
    for rail in (2, 3):
        sim.unlink(f"gpu05 mlx5_{rail}")
    sim.link("gpu05 mlx5_2", 1, "leaf3", 5)
    sim.link("gpu05 mlx5_3", 1, "leaf2", 5)
    sm.resweep()
    sm.sweep()
    verdict = lab.osmperf("check", "gpu05", check=False).stdout
    show("$ osmperf check gpu05", verdict)
    if "wrong_rail" not in verdict:
        sys.exit("demo: the swap was not found")


def stay(lab: Lab, sm: OpenSM, link: str) -> None:
    sm.hang_up()
    history = os.environ["OSMPERFMGR_HISTORY"] = str(lab.directory / "history.db")
    node, port = choose_port(lab.sim.fabric)
    print(f"""
The fabric stays up until Ctrl-C, and is recorded. Its web page is at
  {link}
Type here:
  a command of opensm's console   help perfmgr
  osmperf and its arguments       osmperf ports
  sim and a command of ibsim      sim Unlink "{node.id}"[{port}]
Or, from another terminal, where docs/recipes.md works with this fabric's names:
  export PATH={lab.build.osmperf.parent}:$PATH
  export OSMPERFMGR_RUN_DIR={sm.run_directory} OSMPERFMGR_HISTORY={history}
  osmperf top
  nc 127.0.0.1 {sm.console_port}
  tail -f {sm.log_file}
""", flush=True)
    while True:
        try:
            line = input("OpenSM $ ").strip()
            if line in ("quit", "exit"):
                return
            print(obey(lab, sm, line), end="", flush=True)
        except EOFError:
            if sys.stdin.isatty():
                return
            signal.pause()
        except subprocess.TimeoutExpired:
            print("That did not end. Run it from another terminal.")
        except (ValueError, TimeoutError) as refusal:
            print(refusal)


def obey(lab: Lab, sm: OpenSM, line: str) -> str:
    program, _, rest = line.partition(" ")
    if program == "sim":
        return lab.sim.command(rest)
    if program == "osmperf":
        result = lab.osmperf(*shlex.split(rest), check=False)
        return result.stdout + result.stderr
    with sm.connect() as console:  # and no longer, since it admits one client
        console.answer(timeout=5)
        return console.run(line, timeout=10)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev demo", description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, default=BUNDLED, metavar="FILE",
                        help="the output of ibnetdiscover")
    parser.add_argument("--stay", action="store_true", help="keep the fabric up to try")
    arguments = parser.parse_args()
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        fabric = Fabric.read(arguments.file)
        with Lab() as lab:
            sm = demonstrate(lab, fabric)
            if arguments.stay:
                with recording(lab, sm, "--interval", "10s"), serving(lab) as server:
                    stay(lab, sm, server.link)
        if arguments.file == BUNDLED and not arguments.stay:
            for step in (demonstrate_cluster, demonstrate_early_warning, demonstrate_congestion):
                with Lab() as lab:
                    step(lab)
    except KeyboardInterrupt:
        print()
    except (OSError, ValueError) as error:
        sys.exit(f"demo: {error}")


if __name__ == "__main__":
    main()
