// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Congestion: a tree of waiting ports for each root.
import { addressOf, range } from "./address.js";
import { CAUSES } from "./advice.js";
import { ask } from "./api.js";
import { el, grouped, link, quiet } from "./dom.js";
import { count, counted, share, speed } from "./format.js";
import { cableLink, nodeLink, notesOf, tag } from "./parts.js";

const MOST_ROOTS = 20;
const MOST_BRANCHES = 40;
const MOST_SOURCES = 12;

// A parent comes before its children, so the first ports make a whole tree.
/** @param {Root} root */
function treeOf(root) {
  const shown = root.tree_names.slice(0, MOST_BRANCHES).map((_, at) => at);
  const children = new Map(grouped(shown.slice(1), (at) => `${root.tree_parents[at]}`));
  /** @param {number} at @returns {Element} */
  function branch(at) {
    const port = `${root.tree_names[at]}:${root.tree_ports[at]}`, below = children.get(`${at}`);
    return el("li", link(addressOf("cable", port), el("bdi", port)),
      below ? el("ul", ...below.map(branch)) : null);
  }
  const more = root.tree_names.length - shown.length;
  return el("div", el("h4", "Each port waits for the one that it hangs from"),
    el("ul.tree", branch(0)), more > 0 && quiet(`and ${count(more)} more`));
}

/** @param {Root} root */
function sourcesOf(root) {
  const more = root.sources.length - MOST_SOURCES;
  return root.sources.length > 0 && el("div", el("h4", "Fed by"),
    el("ul.plain", ...root.sources.slice(0, MOST_SOURCES).map((name, at) =>
      el("li", nodeLink(name, root.source_guids[at]), ` ${speed(root.source_bytes_per_second[at])}`,
        root.unsure_sources.includes(name) && el("span.quiet", ", unsure")))),
    more > 0 && quiet(`and ${count(more)} more`));
}

/** @param {Root} root */
function card(root) {
  const [cause, advice] = CAUSES[root.likely_cause] || CAUSES.unknown;
  const level = root.confidence === "likely" ? "warning" : "unknown";
  return el(`article.card.${level}`,
    el("h3", tag(level, root.confidence), el("span", cause), cableLink(root)),
    el("p", `Its load is ${share(root.utilisation)}. It holds up ${counted(root.waiting_ports, "port")}`,
      root.worst_stall !== null && `, for up to ${share(root.worst_stall)} of the time`, "."),
    el("p", el("strong", "What to do: "), advice),
    el("div.columns", treeOf(root), sourcesOf(root)));
}

/** @type {View} */
export async function congestion() {
  const answer = await ask("congestion", { limit: `${MOST_ROOTS}`, ...range() });
  const likely = answer.rows.filter((root) => root.confidence === "likely");
  const possible = answer.rows.filter((root) => !likely.includes(root));
  return [
    el("h1", "Congestion"),
    ...notesOf(answer),
    !likely.length && el("section", el("p", tag("ok", "none"), " No likely root of congestion is seen.")),
    ...likely.map(card),
    possible.length > 0 && el("details",
      el("summary", `${counted(possible.length, "possible root")}; most such are false`),
      ...possible.map(card)),
    answer.rows.length === MOST_ROOTS && quiet(`These are the first ${MOST_ROOTS} roots`),
  ];
}
