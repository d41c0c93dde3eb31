// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// One cable: its state, both ends, plots, the data for a ticket, the impact of a pull, and events.
import { inPast, range } from "./address.js";
import { CONDITIONS, explain } from "./advice.js";
import { alertCards } from "./alerts.js";
import { ask, askSeldom, Refusal } from "./api.js";
import { el, quiet, section, slowSection } from "./dom.js";
import { latestEvents } from "./events.js";
import { ber, count, linkRate, share, speed, UNKNOWN } from "./format.js";
import { impactOf } from "./impact.js";
import { cableName, nearName, nodeLink, notesOf, stateTag } from "./parts.js";
import { plotsOf } from "./plots.js";

const TICKET = [
  ["Type", "cable_type"], ["Vendor", "cable_vendor"], ["Part", "cable_part"],
  ["Serial", "cable_serial"], ["Length, m", "cable_length_m"], ["Temperature, °C", "temperature_c"],
  ["Received light, dBm", "rx_power_dbm"], ["Sent light, dBm", "tx_power_dbm"],
  ["Last went down for", "down_reason"], ["On the side", "down_side"], ["Advice", "advice"],
  ["Firmware", "firmware"],
];

// A column for each end.
/** @param {Child[]} ends @param {Child[][]} rows A name, then its cells. */
function sideBySide(ends, rows) {
  return el("table.ends", el("thead", el("tr", el("td"), ...ends.map((end) => el("th", end)))),
    el("tbody", ...rows.map(([name, ...cells]) =>
      el("tr", el("th", name), ...cells.slice(0, ends.length).map((cell) => el("td", cell))))));
}

// The error counters are those that have a recent growth.
/** @param {Cable} cable */
function counterRows(cable) {
  const names = Object.keys(cable).filter((key) => `recent_${key}` in cable);
  return names.filter((name) => cable[name] || cable[`peer_${name}`]).map((name) => [
    el("code", name), .../** @type {const} */ (["", "peer_"]).map((end) => {
      const total = cable[end + name], recent = Number(cable[`${end}recent_${name}`]);
      if (typeof total !== "number") return UNKNOWN;
      return el("span", (cable[`${end}lower_bound`] || []).includes(name) && "≥", count(total),
        recent > 0 && el("strong", ` (${count(recent)} recent)`));
    })]);
}

/** @param {Cable} cable */
function bothEnds(cable) {
  const ends = [el("span", nodeLink(cable.name, cable.guid), ` port ${cable.port}`)];
  if (cable.peer_guid)
    ends.push(el("span", nodeLink(cable.peer_name, cable.peer_guid), ` port ${cable.peer_port}`));
  return sideBySide(ends, [
    ["GUID", cable.guid, cable.peer_guid],
    ["LID", `${cable.lid || UNKNOWN}`, `${cable.peer_lid || UNKNOWN}`],
    ["Port state", cable.state || UNKNOWN, cable.peer_state || UNKNOWN],
    ["Sends", speed(cable.xmit_bytes_per_second), speed(cable.peer_xmit_bytes_per_second)],
    ["Load", share(cable.utilisation), share(cable.peer_utilisation)],
    ["Stall", share(cable.stall), share(cable.peer_stall)],
    ["Raw BER", ber(cable.raw_ber), ber(cable.peer_raw_ber)],
    ...counterRows(cable),
  ]);
}

/** @param {string} pattern @returns {Promise<Child[]>} */
async function ticketOf(pattern) {
  const hint = el("p.quiet", "Root on the manager's host can try ", el("code", `osmperf cable ${pattern}`));
  try {
    const answer = await askSeldom("cable", { pattern });
    const rows = TICKET.filter(([, key]) => answer.rows.some((end) => end[key] !== null)).map(
      ([name, key]) => [name, ...answer.rows.map((end) =>
        end[key] === null ? UNKNOWN : [end[key]].flat().join(", "))]);
    return [rows.length ? sideBySide(answer.rows.map(nearName), rows)
      : quiet("Neither end tells of its cable"), ...notesOf(answer)];
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return [quiet(`The cable's own data is not available here: ${error.message}`), hint];
  }
}

// What the cards of the present alerts do not already say.
/** @param {Cable} cable @param {boolean} carded */
function adviceFor(cable, carded) {
  const alerts = cable.cable_alerts.map((alert) => explain(alert).title).join(", ");
  if (inPast()) return alerts && el("p", el("strong", "Alerts in this time: "), alerts);
  return !carded && cable.condition in CONDITIONS && el("p", CONDITIONS[cable.condition]);
}

/** @type {View} */
export async function cableView(subject) {
  const links = await ask("links", { pattern: subject, limit: "1", ...range() });
  const [cable] = links.rows;
  if (!cable) throw new Refusal(404, "no cable is known there");

  const pattern = `${cable.guid}:${cable.port}`, now = !inPast();
  const check = now && await ask("check", { pattern });
  const rate = linkRate(cable.width, cable.speed), best = linkRate(cable.best_width, cable.best_speed);
  return [
    el("h1", el("span", ...cableName(cable)), stateTag(cable.condition)),
    el("p.quiet", "Cable", rate !== UNKNOWN && ` · ${rate}`,
      best !== rate && best !== UNKNOWN && ` · both ends support ${best}`),
    ...notesOf(links),
    check && alertCards(check),
    adviceFor(cable, check && check.rows.length > 0),
    el("div.columns", section("Both ends", bothEnds(cable)), now && el("div",
      slowSection("If it were pulled", impactOf(pattern)),
      slowSection("For a ticket", ticketOf(pattern)))),
    slowSection(now ? "The last day" : "Over this time", plotsOf(pattern)),
    slowSection("Events", latestEvents(pattern, 20)),
  ];
}
