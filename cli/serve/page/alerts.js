// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Alerts, each with what to do about it.
import { explain, NODE_ALERTS } from "./advice.js";
import { el, withAttributes } from "./dom.js";
import { age, time } from "./format.js";
import { cableLink, nodeLink, tag } from "./parts.js";

// The levels of the exit statuses of "check".
/** @type {Level[]} */
export const VERDICTS = ["ok", "warning", "critical", "unknown"];

// A description is "ALERT : FIGURE : node ...", and the page shows those parts by themselves.
/** @param {{alert: Maybe<string>, description: string}} row */
export function figureOf(row) {
  const text = row.description.split(/(?:^| : )node "/)[0];
  return text.startsWith(`${row.alert} : `) ? text.slice(`${row.alert} : `.length) : text;
}

/** @param {Ends & {alert: Maybe<string>}} row */
export function placeOf(row) {
  if (!row.guid) return null;
  return NODE_ALERTS.includes(row.alert || "") ? nodeLink(row.name, row.guid) : cableLink(row);
}

/** @param {Answer<Alert>} answer */
export function alertCards({ rows, now }) {
  const cards = rows.map((alert) => {
    const { title, advice } = explain(alert.alert);
    const level = alert.silenced ? "unknown" : alert.severity;
    return el(`article.card.${level}`,
      el("h3", alert.silenced ? el("span.tag.unknown", "silenced") : tag(level, alert.severity),
        el("span", title), placeOf(alert)),
      el("p", el("code", alert.alert), " ", el("bdi", figureOf(alert)), alert.since_ms !== null &&
        withAttributes(el("span.quiet", ` · raised ${age(now - alert.since_ms)} ago`),
          { title: time(alert.since_ms) })),
      !alert.silenced && advice && el("p", el("strong", "What to do: "), advice));
  });
  return cards.length > 0 && el("div.grid.wide", ...cards);
}
