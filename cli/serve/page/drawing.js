// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The fabric as a picture: a row for each tier, a tile for each switch, and a cell for each port.
import { addressOf, range } from "./address.js";
import { ask } from "./api.js";
import { el, grouped, link, quiet, svg, withAttributes } from "./dom.js";
import { count, counted, larger } from "./format.js";
import { levelOf, mark, shadeOf, stepOf, tag } from "./parts.js";

/** @typedef {import("./parts.js").Measure} Measure */

/** Up to so many switch ports, the hosts and the cables between switches are drawn too. */
const ROOMY_PORTS = 400;
const MOST_NAMED = 400;
const MOST_LISTED = 12;

/** @type {Level[]} */
const WORST_FIRST = ["critical", "warning", "down"];

// Paths in a cell of 10 by 10, from its corner.
/** @type {Record<string, string>} */
const SHAPES = {
  critical: "m0 4.5a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0",
  down: "m1 1l7 7m0-7l-7 7",
  empty: "m3.5 3.5h2v2h-2z",
  unmeasured: "m1 3.5h7v2h-7z",
  warning: "m4.5 0l4.5 9h-9z",
};
const SQUARE = "m.5 .5h8v8h-8z";

// One path for each shade keeps 96,000 ports quick.
/** @param {string[]} shades @param {number} size */
function cells(shades, size) {
  const rows = Math.max(1, Math.round(Math.sqrt(shades.length / 3)));
  const columns = Math.ceil(shades.length / rows);
  /** @type {Record<string, string>} */
  const paths = {};
  shades.forEach((shade, at) => {
    const corner = `M${10 * Math.floor(at / rows)} ${10 * (at % rows)}`;
    paths[shade] = (paths[shade] || "") + corner + (SHAPES[shade] || SQUARE);
  });
  return svg("svg", { class: "cells", width: `${size * columns}`, height: `${size * rows}`,
    viewBox: `0 0 ${10 * columns} ${10 * rows}`, "aria-hidden": "true" },
  ...Object.entries(paths).map(([shade, d]) => svg("path", { class: shade, d })));
}

/** @param {Measure} measure */
export function legend(measure) {
  const { steps, text } = measure;
  const entries = measure.list === "conditions"
    ? [["ok", "ok"], ["warning", "slow, miswired or stale"], ["critical", "errors or flapping"]]
    : [["step0", `under ${text(steps[0])}`],
      ...steps.map((step, at) => [`step${at + 1}`, `from ${text(step)}`]), ["unmeasured", "not known"]];
  return el("p.legend", ...[...entries, ["down", "down"], ["empty", "no cable"]].map(
    ([shade, words]) => el("span", cells([shade], 12), words)));
}

/** @param {FabricNode[]} nodes A switch, or the adapters of a host. @returns {Level} */
function worstLevel(nodes) {
  const cabled = nodes.flatMap((node) => node.conditions).filter((condition) => condition !== "none");
  const levels = new Set(cabled.map(levelOf));
  return WORST_FIRST.find((level) => levels.has(level)) || "ok";
}

/** @param {FabricNode[]} nodes */
function stateOf(nodes) {
  const bad = nodes.reduce((sum, node) => sum + node.bad_cables, 0);
  if (nodes.every((node) => node.absent)) return nodes[0].tier ? "lost" : "off";
  return bad ? `${counted(bad, "cable")} ${worstLevel(nodes) === "down" ? "down" : "not ok"}` : "ok";
}

/** @param {FabricNode[]} nodes @param {Measure} measure @param {number} size @param {boolean} named */
function tile(nodes, measure, size, named) {
  const [first] = nodes, name = first.host || first.name || first.guid, level = worstLevel(nodes);
  const state = stateOf(nodes);
  // A cross beside its name would say that the node itself is down.
  const marked = level === "down" ? nodes.every((node) => node.absent) : level !== "ok";
  const shades = nodes.flatMap((node) => node.conditions.map((_, at) => shadeOf(node, at, measure)));
  const label = (named || marked) && el("span.name", marked && mark(level), el("bdi", name));
  return withAttributes(link(addressOf("node", first.guid), label, cells(shades, size)), {
    class: `tile ${level}${marked ? " marked" : ""}${state === "lost" ? " lost" : ""}`,
    title: `${name}: ${state}`,
    "aria-label": `${name}: ${state}`,
    "data-guid": first.guid,
  });
}

/** @param {number} tier @param {number} top */
const tierName = (tier, top) =>
  top === 1 ? "Switches" : ["Leaves", "Spines", "Cores"][tier - 1] || `Tier ${tier}`;

/** @param {string} name @param {number} total @param {Child[]} children */
const row = (name, total, children) =>
  el("div.tier", el("h3", name, " ", el("span.quiet", count(total))), el("div.tiles", ...children));

/** @param {FabricNode[]} switches @param {(node: FabricNode) => Element} tileOf */
function byRail(switches, tileOf) {
  const rails = grouped(switches, (node) => node.rail || "");
  if (rails.filter(([rail]) => rail).length < 2) return switches.map(tileOf);
  rails.sort(([a], [b]) => Number(!a) - Number(!b) || a.localeCompare(b, "en", { numeric: true }));
  return rails.map(([rail, nodes]) => el("div.rail", el("div.tiles", ...nodes.map(tileOf)),
    el("h4", rail ? `rail ${rail}` : "no rail")));
}

/** @param {Cable} cable @param {Measure} measure */
function shadeOfCable(cable, measure) {
  if (measure.list === "conditions" || cable.condition === "down") return levelOf(cable.condition);
  const key = /** @type {const} */ (
    { utilisations: "utilisation", stalls: "stall", raw_bers: "raw_ber" })[measure.list];
  return stepOf(larger(cable[key], cable[`peer_${key}`]), measure);
}

/**
 * Joins the switches' tiles, whenever the layout has each tier on one line.
 * @param {HTMLElement} picture @param {Cable[]} cables @param {Measure} measure
 */
function addWires(picture, cables, measure) {
  const wires = svg("svg", { class: "wires", "aria-hidden": "true" });
  picture.prepend(wires);
  new ResizeObserver(() => {
    const origin = picture.getBoundingClientRect();
    const boxes = new Map([...picture.querySelectorAll(".switches .tile")].map((each) =>
      [each.getAttribute("data-guid"), each.getBoundingClientRect()]));
    const lines = new Set([...boxes.values()].map((box) => box.top)).size;
    const fits = lines === picture.querySelectorAll(".switches .tier").length;
    wires.replaceChildren(...cables.flatMap((cable) => {
      const near = boxes.get(cable.guid), far = boxes.get(cable.peer_guid);
      if (!fits || !near || !far || near.top === far.top) return [];
      const [upper, lower] = near.top < far.top ? [near, far] : [far, near];
      /** @param {DOMRect} box @param {number} y */
      const point = (box, y) => `${box.x + box.width / 2 - origin.x} ${y - origin.y}`;
      return [svg("path", { class: shadeOfCable(cable, measure),
        d: `M${point(upper, upper.bottom)}L${point(lower, lower.top)}` })];
    }).reverse());
  }).observe(picture);
}

// On a large map they would be easy to miss.
/** @param {FabricNode[]} switches */
function listBad(switches) {
  const bad = switches.filter((node) => node.bad_cables);
  /** @param {FabricNode} node */
  const rank = (node) => node.absent ? -1 : WORST_FIRST.indexOf(worstLevel([node]));
  const worst = bad.map((node) => ({ node, place: rank(node) }))
    .sort((a, b) => a.place - b.place || b.node.bad_cables - a.node.bad_cables).slice(0, MOST_LISTED);
  return bad.length > 0 && el("p.chips", ...worst.map(({ node }) => link(addressOf("node", node.guid),
    tag(node.absent ? "critical" : worstLevel([node]), `${node.name || node.guid}: ${stateOf([node])}`))),
  bad.length > MOST_LISTED && `and ${count(bad.length - MOST_LISTED)} more`);
}

/** @param {Measure} measure @returns {Promise<Child[]>} */
export async function drawFabric(measure) {
  const fields = "name,guid,absent,tier,rail,host,bad_cables,conditions," + measure.list;
  const { rows: switches } = await ask("nodes", { switches: "", fields, ...range() });
  if (!switches.length) return [quiet("No switch is known")];

  const ports = switches.reduce((sum, node) => sum + node.conditions.length, 0);
  const roomy = ports <= ROOMY_PORTS, size = roomy ? 13 : ports <= 4000 ? 8 : ports <= 20000 ? 5 : 3;
  const tiers = grouped(switches, (node) => `${node.tier}`).sort(([a], [b]) => Number(b) - Number(a));
  const picture = el(roomy ? "div.picture.roomy" : "div.picture", el("div.switches",
    ...tiers.map(([tier, nodes]) => row(tierName(Number(tier), Number(tiers[0][0])), nodes.length,
      byRail(nodes, (node) => tile([node], measure, size, switches.length <= MOST_NAMED))))));
  if (roomy) {
    const [nodes, cables] = await Promise.all(
      [ask("nodes", { fields, ...range() }), ask("links", { sort: measure.sort, ...range() })]);
    const hosts = grouped(nodes.rows.filter((node) => !node.tier), (node) => node.host || node.guid);
    picture.append(row("Hosts", hosts.length,
      hosts.map(([, adapters]) => tile(adapters, measure, 10, true))));
    addWires(picture, cables.rows, measure);
  }
  return [!roomy && listBad(switches), legend(measure), picture];
}
