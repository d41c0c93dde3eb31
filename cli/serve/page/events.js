// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What happened, and what has been silenced.
import { addressOf, inPast, range, spanOf } from "./address.js";
import { explain } from "./advice.js";
import { figureOf, placeOf } from "./alerts.js";
import { ask } from "./api.js";
import { el, link, quiet, section, slowSection, table, withAttributes } from "./dom.js";
import { count, time } from "./format.js";
import { cableLink, nodeLink, notesOf, tag } from "./parts.js";

const MOST_EVENTS = 500;
const MOST_SILENCES = 200;
const HALF_HOUR_MS = 1800000;

/** @param {Rows["events"]} row @returns {Child[]} */
function eventCells(row) {
  const words = row.event.replace(/_/g, " "), figure = figureOf(row).replace(" : ", ", ");
  const around = spanOf(row.time_ms - HALF_HOUR_MS, row.time_ms + HALF_HOUR_MS);
  return [
    withAttributes(link(addressOf("", "", around), time(row.time_ms)),
      { class: "time", title: "Show the hour around this" }),
    row.event === "alert_raised" && row.severity ? tag(row.severity, row.severity)
      : row.event === "alert_cleared" ? tag("ok", "cleared") : words,
    placeOf(row),
    el("bdi", [row.alert && explain(row.alert).title, figure].filter(Boolean).join(": ")),
  ];
}

/** @param {Maybe<string>} pattern @param {number} limit @returns {Promise<Child[]>} */
export async function latestEvents(pattern, limit) {
  const answer = await ask("events", { pattern, limit: `${limit}`, ...range() });
  return [...notesOf(answer), answer.rows.length
    ? table(["Time", "Event", "Where", "What"], answer.rows.reverse().map(eventCells))
    : quiet("Nothing has happened"),
  answer.rows.length === MOST_EVENTS && quiet(`These are the last ${limit}. A time range shows others`)];
}

/** @returns {Promise<Child[]>} */
async function silences() {
  const { rows } = await ask("silence");
  if (!rows.length) return [quiet("Nothing is silenced")];
  return [table(["Where", "Alert", "Until", "Reason"], rows.slice(0, MOST_SILENCES).map((row) => [
    row.port === null ? nodeLink(row.name, row.guid) : cableLink(row),
    row.alert || "all", row.until_ms === null ? "for ever" : time(row.until_ms), el("bdi", row.reason)])),
  rows.length > MOST_SILENCES && quiet(`and ${count(rows.length - MOST_SILENCES)} more`)];
}

/** @type {View} */
export async function events() {
  return [el("h1", "Events and silences"), !inPast() && slowSection("Silences", silences()),
    section("Events, newest first", ...await latestEvents(null, MOST_EVENTS))];
}
