// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// A switch as its front panel, and a host with its adapters.
import { addressOf, inPast, range } from "./address.js";
import { alertCards, VERDICTS } from "./alerts.js";
import { ask, Refusal } from "./api.js";
import { el, grouped, link, quiet, section, slowSection, withAttributes } from "./dom.js";
import { legend } from "./drawing.js";
import { latestEvents } from "./events.js";
import { counted } from "./format.js";
import { impactOf } from "./impact.js";
import {
  cableLink, cableTable, chosenMeasure, farName, levelOf, MARKS, measureTabs, nearName, nodeLink,
  notesOf, shadeOf, stateTag, tag,
} from "./parts.js";

/** @param {FabricNode} node @param {number} at @param {Cable[]} cables */
function socket(node, at, cables) {
  const measure = chosenMeasure(), port = at + 1, condition = node.conditions[at];
  const label = el("span.label", node.labels[at] || `${port}`), shade = shadeOf(node, at, measure);
  if (condition === "none") return el("span.port.empty", label);

  const [peer] = cables.flatMap((cable) => {
    if (cable.guid === node.guid && cable.port === port) return [farName(cable)];
    return cable.peer_guid === node.guid && cable.peer_port === port ? [nearName(cable)] : [];
  });
  const reading = measure.list === "conditions" || condition === "down"
    ? MARKS[levelOf(condition)] : measure.text(node[measure.list][at]);
  const title = `Port ${port} to ${peer}: ${condition}`;
  return withAttributes(link(addressOf("cable", `${node.guid}:${port}`), label, el("span", reading)),
    { class: `port ${shade}`, title, "aria-label": title });
}

// As on the metal, odd ports are above even ones.
/** @param {FabricNode} node @param {Cable[]} cables */
function frontPanel(node, cables) {
  const shown = node.labels.length || node.conditions.length;
  const ports = node.conditions.slice(0, shown).map((_, at) => at);
  return el("div.panel", ...grouped(ports, (at) => `${Math.floor(at / 8)}`).map(([, block]) =>
    el("div.block", ...block.map((at) => socket(node, at, cables)))));
}

/** @param {FabricNode} adapter @param {Cable[]} cables */
function adapterCard(adapter, cables) {
  const own = cables.filter((cable) => [cable.guid, cable.peer_guid].includes(adapter.guid));
  return el(`article.card.${levelOf(adapter.condition)}`,
    el("h3", el("bdi", adapter.name), stateTag(adapter.condition)),
    ...own.map((cable) => cable.guid === adapter.guid ? el("p", cableLink(cable))
      : el("p", "On ", nodeLink(cable.name, cable.guid), ", ",
        link(addressOf("cable", `${cable.guid}:${cable.port}`), `port ${cable.port}`))),
    el("p.quiet", adapter.guid));
}

/** @param {FabricNode} node @returns {Child[]} */
function factsOf(node) {
  const kind = node.node_type === "switch" ? `Switch of tier ${node.tier}` : "Host";
  return [kind, node.rail && ` · rail ${node.rail}`, !node.host && ` · ${node.guid}`];
}

/** @type {View} */
export async function nodeView(subject) {
  const [node] = (await ask("nodes", { pattern: subject, limit: "1", ...range() })).rows;
  if (!node) throw new Refusal(404, "that is part of a switch, or has left the fabric");

  const isSwitch = node.node_type === "switch";
  const members = node.host
    ? (await ask("nodes", { pattern: node.host, limit: "100", ...range() })).rows
      .filter((other) => other.host === node.host)
    : [];
  const nodes = members.length ? members : [node], pattern = nodes.map((each) => each.guid).join(",");
  const [cables, check] = await Promise.all([
    ask("links", { pattern, sort: chosenMeasure().sort, ...range() }),
    inPast() ? null : ask("check", { pattern, limit: "10" })]);
  const gone = nodes.every((each) => each.absent);
  return [
    el("div.heading", el("h1", el("bdi", node.host || node.name || node.guid),
      gone ? tag("down", isSwitch ? "lost" : "off")
        : check && tag(VERDICTS[check.status], VERDICTS[check.status])), isSwitch && measureTabs()),
    el("p.quiet", ...factsOf(node), ` · ${counted(cables.rows.length, "cable")}`),
    ...notesOf(cables),
    ...check ? [...check.notes.map(quiet), alertCards(check)] : [],
    isSwitch ? section("Front panel", legend(chosenMeasure()), frontPanel(node, cables.rows))
      : el("div.grid", ...nodes.map((adapter) => adapterCard(adapter, cables.rows))),
    section("Cables, worst first", cableTable(cables.rows)),
    isSwitch && !gone && !inPast() && slowSection("If it were switched off", impactOf(node.guid)),
    slowSection("Events", latestEvents(pattern, 20)),
  ];
}
