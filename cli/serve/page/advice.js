// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What each alert and state is called, and what to do about it.

const REPLACE = "Reseat the cable at both ends. If it goes on, replace it.";
const WEAK = "The signal is weak. Clean and reseat the cable, or replace it at the next chance.";
const FORGET = 'If it has gone for good, run "osmperf forget" on it.';
const HOT = "Check the airflow there.";
const PARTITION = "Check the partitions' P_Keys.";
const BURST = "Look for a burst of management traffic.";

/** @type {Record<string, [string, string]>} */
const ALERTS = {
  adapter_down: ["Adapter down", "Drain the host. Then check that adapter, and reseat its cable."],
  buf_overrun_err: ["Buffer overruns", REPLACE],
  counter_stuck: ["Counter full", "New errors are not seen there until the counter is cleared."],
  degraded_link: ["Slow link", "Reseat the cable. If it trains as slowly again, replace it."],
  effective_ber: ["Uncorrected bit errors", REPLACE],
  link_down: ["Link down", `Reseat the cable at both ends. ${FORGET}`],
  link_err_recover: ["Link retraining", REPLACE],
  link_flaps: ["Link flapping", REPLACE],
  link_int_err: ["Link integrity errors", REPLACE],
  link_unstable: ["Unstable link", REPLACE],
  manager_problem: ["Problem in the manager", "Mend what it names. The manager's log has more."],
  module_alarm: ["Module out of range", `${HOT} If it is the light, clean or replace the module.`],
  no_master: ["No master SM", "Start a subnet manager. Until then no new link becomes active."],
  qp1_dropped: ["Management packets dropped", BURST],
  raw_ber: ["High bit error rate", WEAK],
  rcv_constraint_err: ["Packets refused", PARTITION],
  rcv_err: ["Receive errors", REPLACE],
  rcv_rem_phys_err: ["Packets spoiled upstream", "Look for a bad cable earlier on their way."],
  rcv_switch_relay_err: ["Relay errors", "Check the routing, and for traffic to a node that has left."],
  silent_node: ["Node not answering", "Check that it is running, and try perfquery on it."],
  standby_lost: ["Standby SM lost", `Start that subnet manager. ${FORGET}`],
  switch_alarm: ["Switch too hot, or fan fault", `${HOT} Then check its fans.`],
  switch_errors: ["Errors across a switch",
    "Suspect the switch, not its cables: check its cooling and power, then restart or replace it."],
  switch_lost: ["Switch lost", `Check its power and uplinks. ${FORGET}`],
  symbol_ber: ["Symbol errors", WEAK],
  symbol_err_cnt: ["Symbol errors", REPLACE],
  vl15_dropped: ["Management packets dropped", BURST],
  wrong_rail: ["Cables swapped", "Swap that host's cables back, so that each is on its own rail."],
  xmit_constraint_err: ["Packets held back", PARTITION],
  xmit_discards: ["Packets discarded", "Look for congestion, or a port that is down, beyond it."],
  xmit_wait: ["Port waiting", "Look for the root of the congestion."],
};

/** @param {string} alert */
export function explain(alert) {
  const [title, advice] = ALERTS[alert] || [alert, ""];
  return { title, advice };
}

/** These are about a node, though they are raised at one of its ports. */
export const NODE_ALERTS =
  ["no_master", "silent_node", "standby_lost", "switch_alarm", "switch_errors", "switch_lost"];

// For a cable with no alert.
/** @type {Record<string, string>} */
export const CONDITIONS = {
  down: "Check that the far node is on, and then the cable.",
  errors: "It has physical errors, or has flapped once. Watch it, and look at its switch.",
  flapping: `It went down more than once, and not for reboots. ${REPLACE}`,
  inactive: "It is up, but the SM has not made it active. Read opensm's log.",
  miswired: ALERTS.wrong_rail[1],
  stale: "An end has not answered, so its figures are old.",
};

/** @type {Record<string, [string, string]>} */
export const CAUSES = {
  credit_loop: ["Possible credit loop", "Check that the routing engine suits the topology."],
  degraded_link: ["Slow link", REPLACE],
  full_link: ["Full link", "Spread the senders' work, or look at the routing and the jobs' placement."],
  slow_host: ["Slow host", "Check its PCIe width and speed, its memory placement and its program."],
  unknown: ["Cause unknown", "Check that the switch beyond it answers."],
};
