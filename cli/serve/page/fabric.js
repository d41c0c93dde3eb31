// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The views of many things: the map, the ranking of cables, and what a pattern matches.
import { addressOf, here, range } from "./address.js";
import { ask, Refusal } from "./api.js";
import { el, grouped, link, quiet, section, slowSection } from "./dom.js";
import { drawFabric } from "./drawing.js";
import { counted } from "./format.js";
import { cableTable, chosenMeasure, measureTabs, nodeLink, notesOf } from "./parts.js";

const MOST_CABLES = 200;
const MOST_NODES = 200;

/** @param {Maybe<string>} pattern @param {number} limit */
const worstCables = (pattern, limit) =>
  ask("links", { pattern, sort: chosenMeasure().sort, limit: `${limit}`, ...range() });

/** @param {Answer<Cable>} answer @returns {Child[]} */
const ranking = (answer) => [
  ...notesOf(answer),
  answer.rows.length ? cableTable(answer.rows) : quiet("No cable is known there"),
  answer.rows.length === MOST_CABLES && quiet(`These are the worst ${MOST_CABLES}. Search for others`),
];

/** @type {View} */
export async function map() {
  return [el("div.heading", el("h1", "Map"), measureTabs()),
    el("section", ...await drawFabric(chosenMeasure())),
    slowSection("The worst cables", worstCables(null, 10).then(ranking))];
}

/** @type {View} */
export async function cables() {
  return [el("div.heading", el("h1", "Cables, worst first"), measureTabs()),
    el("section", ...ranking(await worstCables(null, MOST_CABLES)))];
}

// Goes straight to a single cable, switch or host.
/** @type {View} */
export async function search(pattern) {
  const heading = el("h1", "Search for ", el("bdi", pattern));
  const job = /^\d[\d_+]*$/.test(pattern) &&
    el("p", link(addressOf("job", pattern), `Show Slurm's job ${pattern}`));
  try {
    const [found, nodes] = await Promise.all([worstCables(pattern, MOST_CABLES),
      ask("nodes", { pattern, fields: "name,guid,host", limit: `${MOST_NODES}`, ...range() })]);
    const places = grouped(nodes.rows, (node) => node.host || node.guid).map(([, [first]]) => first);
    if (here().view !== "search") return [];
    if (found.rows.length === 1 && /:[\d/]+$/.test(pattern))
      location.replace(addressOf("cable", `${found.rows[0].guid}:${found.rows[0].port}`));
    else if (places.length === 1 && !job) location.replace(addressOf("node", places[0].guid));
    const total = counted(places.length, "switch or host", "switches and hosts");
    return [el("div.heading", heading, measureTabs()), job,
      section(nodes.rows.length === MOST_NODES ? `The first ${total}` : total,
        el("p.chips", ...places.map((node) => nodeLink(node.host || node.name, node.guid)))),
      section("Their cables, worst first", ...ranking(found))];
  } catch (error) {
    if (error instanceof Refusal && error.status === 404) return [heading, quiet(error.message), job];
    throw error;
  }
}
