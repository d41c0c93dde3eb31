// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The first view: the verdict, what to do, and the fabric at a glance.
import { addressOf, inPast, range } from "./address.js";
import { alertCards, VERDICTS } from "./alerts.js";
import { ask } from "./api.js";
import { el, link, section, sentence, slowSection } from "./dom.js";
import { drawFabric } from "./drawing.js";
import { latestEvents } from "./events.js";
import { count, counted, share, speed } from "./format.js";
import { cableTable, chosenMeasure, notesOf, verdictBox } from "./parts.js";

const MOST_ALERTS = 20;
const MOST_SWITCHES_DRAWN = 100;

/** @param {string} name @param {string} figure @param {string} remark */
const stat = (name, figure, remark) =>
  el("div", el("dt", name), el("dd.big", figure), el("dd.quiet", el("bdi", remark)));

/** @param {Summary} summary */
function stats(summary) {
  /** @param {number} missing @param {string} word */
  const less = (missing, word) => missing ? `${count(missing)} ${word}` : "all up";
  const lost = summary.lost_bytes_per_second, availability = summary.switch_cable_availability;
  return el("dl.stats",
    stat("Hosts", count(summary.hosts), less(summary.hosts_off, "off")),
    stat("Adapters", count(summary.adapters), less(summary.adapters_down, "down")),
    stat("Switches", count(summary.switches), less(summary.switches_lost, "lost")),
    stat("Cables", count(summary.cables), less(summary.cables_down, "down")),
    availability === null
      ? stat("Between switches", speed(summary.capacity_bytes_per_second),
        lost ? `${speed(lost)} lost` : "none lost")
      : stat("Availability", `${Math.floor(1e5 * availability) / 1e3}%`, "between switches"),
    stat("Busiest uplink", share(summary.uplink_utilisation), summary.busiest_uplinks[0] || ""));
}

/** @param {Answer<Alert>} check @param {number} alerts @param {number} silenced @returns {Child[]} */
function presentVerdict(check, alerts, silenced) {
  const level = VERDICTS[check.status], more = alerts + silenced - check.rows.length;
  const heading = { ok: "OK", warning: "Warning", critical: "Critical", unknown: "Unknown", down: "" };
  const lines = [...check.notes, alerts && `${counted(alerts, "alert needs", "alerts need")} a person`,
    level === "ok" && "nothing needs a person", silenced && `${count(silenced)} silenced`];
  return [
    verdictBox(level, heading[level],
      el("p", lines.flatMap((line) => line ? [sentence(line)] : []).join(" "))),
    alertCards(check),
    more > 0 && el("p", link(addressOf("cables"), `${count(more)} more alerts: see the cables`)),
  ];
}

/** @param {Answer<Summary>} answer @param {Cable[]} bad @returns {Child[]} */
function pastVerdict(answer, bad) {
  const [{ alerts_raised: raised, critical_alerts_raised: critical, failing_cables: failing }] =
    answer.rows;
  const standing = bad.some((cable) => cable.cable_alerts.length);
  const level = critical ? "critical" : raised || standing ? "warning" : "ok";
  return [
    verdictBox(level, raised ? `${counted(raised, "alert")} raised in this time`
      : standing ? "Earlier alerts went on in this time" : "No alert was recorded in this time",
    critical > 0 && el("p", `${count(critical)} critical.`),
    failing.length > 0 && el("p", `Failed more than once: ${failing.join(", ")}.`)),
    ...notesOf(answer),
  ];
}

/** @type {View} */
export async function overview() {
  const [summary, bad, check] = await Promise.all([
    ask("summary", range()),
    ask("links", { bad: "", limit: "10", ...range() }),
    inPast() ? null : ask("check", { limit: `${MOST_ALERTS}` }),
  ]);
  const [fabric] = summary.rows;
  return [
    ...check ? presentVerdict(check, fabric.alerts, fabric.silenced_alerts)
      : pastVerdict(summary, bad.rows),
    stats(fabric),
    fabric.switches <= MOST_SWITCHES_DRAWN && slowSection("The fabric", drawFabric(chosenMeasure())),
    bad.rows.length > 0 && section("The worst cables", cableTable(bad.rows)),
    slowSection("Latest events", latestEvents(null, 8)),
  ];
}
