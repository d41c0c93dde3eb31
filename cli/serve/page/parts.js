// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The parts that several views have: states, the names of ports, and the table of cables.
import { addressOf, addressWith, here } from "./address.js";
import { el, link, quiet, table, withAttributes } from "./dom.js";
import { ber, count, larger, linkRate, share } from "./format.js";

// Each level has a shape as well as a colour.
/** @type {Record<Level, string>} */
export const MARKS = { ok: "✓", warning: "▲", critical: "●", down: "✕", unknown: "?" };

/** @param {string} condition @returns {Level} */
export function levelOf(condition) {
  if (condition === "ok" || condition === "down") return condition;
  return ["errors", "flapping"].includes(condition) ? "critical" : "warning";
}

/** @param {Level} level */
export const mark = (level, sign = MARKS[level]) =>
  withAttributes(el("span.mark", sign), { "aria-hidden": "true" });

/** @param {Level} level @param {string} text */
export const tag = (level, text) => el(`span.tag.${level}`, mark(level), text);

/** @param {string} condition */
export const stateTag = (condition) => tag(levelOf(condition), condition);

/** @param {Level} level @param {string} heading @param {Child[]} children */
export const verdictBox = (level, heading, ...children) =>
  el(`div.verdict.${level}`, mark(level, level === "critical" ? "!" : MARKS[level]),
    el("div", el("h1", heading), ...children));

/** @param {Maybe<string>} name @param {string} guid */
export const nodeLink = (name, guid) => link(addressOf("node", guid), el("bdi", name || guid));

/** @param {Ends} row */
export const nearName = (row) => `${row.name || row.guid}:${row.port}`;

/** @param {Ends} row */
export const farName = (row) => `${row.peer_name || row.peer_guid}:${row.peer_port}`;

/** @param {Ends} row */
export const cableName = (row) =>
  [el("bdi", nearName(row)), row.peer_guid && " ↔ ", row.peer_guid && el("bdi", farName(row))];

/** @param {Ends} row */
export const cableLink = (row) =>
  link(addressOf("cable", `${row.guid}:${row.port}`), ...cableName(row));

/** @param {Answer<unknown>} answer */
export const notesOf = (answer) => answer.notes.map(quiet);

/** @param {Maybe<number>} part */
function bar(part) {
  const filled = el("span");
  filled.style.width = `${Math.min(100, 100 * (part || 0))}%`;
  return el("span.figure", part !== null && el("span.bar", filled), share(part));
}

/** @param {Cable[]} cables */
export function cableTable(cables) {
  return table(["Cable", "State", "Link", "Load", "Stall", "Raw BER", "Recent errors"],
    cables.map((cable) => [
      cableLink(cable),
      el("span", stateTag(cable.condition), cable.cable_silenced_alerts.length > 0 && " silenced"),
      linkRate(cable.width, cable.speed),
      bar(larger(cable.utilisation, cable.peer_utilisation)),
      share(larger(cable.stall, cable.peer_stall)),
      ber(larger(cable.raw_ber, cable.peer_raw_ber)),
      count(cable.cable_recent_errors),
    ]));
}

/**
 * What ports can be coloured by. A figure has five steps, from light to dark.
 * @typedef {object} Measure
 * @property {string} name
 * @property {string} sort
 * @property {"conditions" | "utilisations" | "stalls" | "raw_bers"} list
 * @property {number[]} steps
 * @property {(figure: Maybe<number>) => string} text
 */

/** @type {Record<string, Measure>} */
const MEASURES = {
  state: { name: "State", sort: "errors", list: "conditions", steps: [], text: String },
  load: { name: "Load", sort: "load", list: "utilisations", steps: [0.1, 0.3, 0.6, 0.85], text: share },
  stall: { name: "Stall", sort: "congestion", list: "stalls", steps: [0.01, 0.05, 0.2, 0.5], text: share },
  ber: { name: "Raw BER", sort: "ber", list: "raw_bers", steps: [1e-10, 1e-8, 1e-6, 1e-5], text: ber },
};

export const chosenMeasure = () =>
  new Map(Object.entries(MEASURES)).get(here().params.get("by") || "") || MEASURES.state;

export function measureTabs() {
  return withAttributes(el("nav.tabs", ...Object.entries(MEASURES).map(([by, measure]) =>
    withAttributes(link(addressWith({ by }), measure.name),
      { "aria-current": measure === chosenMeasure() ? "true" : null }))), { "aria-label": "Colour by" });
}

/** @param {Maybe<number>} figure @param {Measure} measure */
export const stepOf = (figure, measure) =>
  figure === null ? "unmeasured" : `step${measure.steps.filter((step) => figure >= step).length}`;

// The class of a port's colour.
/** @param {FabricNode} node @param {number} at @param {Measure} measure */
export function shadeOf(node, at, measure) {
  const condition = node.conditions[at];
  if (condition === "none") return "empty";
  if (measure.list === "conditions" || condition === "down") return levelOf(condition);
  return stepOf(node[measure.list][at], measure);
}
