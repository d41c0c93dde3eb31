// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What pulling a cable or a switch would cost.
import { askSeldom } from "./api.js";
import { el } from "./dom.js";
import { counted } from "./format.js";
import { notesOf, tag } from "./parts.js";

/** @param {string} words @param {string[]} lines */
const commands = (words, lines) => lines.length > 0 && el("div", words, el("pre", lines.join("\n")));

/** @param {string} pattern @returns {Promise<Child[]>} */
export async function impactOf(pattern) {
  const answer = await askSeldom("impact", { pattern });
  const [impact] = answer.rows;
  const lines = [
    impact.hosts_cut_off > 0 &&
      `${counted(impact.hosts_cut_off, "host")} would be cut off: ${impact.cut_off}.`,
    impact.master_sm_cut_off && "The master SM would be cut off.",
    impact.weakened && `These would lose an adapter's link: ${impact.weakened}.`,
    impact.weakest_switch &&
      `${impact.weakest_switch} would have ${impact.uplinks_left} of ${impact.uplinks} uplinks left.`,
    impact.routes_moved !== null && `${counted(impact.routes_moved, "route")} would move.`,
  ];
  return [
    el("p", impact.safe ? tag("ok", "safe") : answer.status === 1 ? tag("warning", "risky")
      : tag("critical", "not safe"), " ", lines.filter(Boolean).join(" ")),
    ...notesOf(answer),
    commands("To take it out:", impact.disable),
    commands("To put it back:", impact.enable),
  ];
}
