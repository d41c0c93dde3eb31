// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Whether the fabric was at fault for a Slurm job.
import { addressOf } from "./address.js";
import { askSeldom, Refusal } from "./api.js";
import { el, grouped, quiet, section, sentence, withAttributes } from "./dom.js";
import { time } from "./format.js";
import { cableTable, verdictBox } from "./parts.js";

/** @type {Record<string, Level>} */
const LEVELS =
  { fabric: "critical", host: "warning", congestion: "warning", maybe: "warning", not_at_fault: "ok" };

/** @param {string} id */
function form(id) {
  const input = withAttributes(document.createElement("input"),
    { id: "job", value: id, required: "", placeholder: "4711", autocomplete: "off" });
  const made = el("form", el("label", "Slurm job ", input), " ", el("button", "Show"));
  made.addEventListener("submit", (event) => {
    event.preventDefault();
    location.hash = addressOf("job", input.value.trim());
  });
  return made;
}

/** @param {string} name @param {Rows["job"][]} rows @returns {Child[]} */
function runOf(name, rows) {
  const [{ verdict, verdict_text: text, run_start_ms: start, run_end_ms: end }] = rows;
  const cables = rows.filter((row) => row.guid);
  return [
    verdictBox(LEVELS[verdict] || "unknown", name, el("p", sentence(text)),
      el("p", `It ran from ${time(start)} to ${end === null ? "now" : time(end)}.`)),
    cables.length > 0 && section("The worst cables on its routes", cableTable(cables)),
  ];
}

/** @type {View} */
export async function job(id) {
  if (!id) return [el("h1", "Was it the fabric?"), form(id),
    quiet("This judges the cables on a job's routes, over the time that it ran")];
  try {
    const { rows, notes } = await askSeldom("job", { id, limit: "20" });
    const runs = grouped(rows, (row) => `${row.run}`);
    return [form(id),
      ...runs.flatMap(([run, cables]) => runOf(`Job ${id}${runs.length > 1 ? `, run ${run}` : ""}`, cables)),
      ...notes.filter((note) => !/^(Job|It ran on) /.test(note)).map(quiet)];
  } catch (error) {
    if (!(error instanceof Refusal) || ![400, 404].includes(error.status)) throw error;
    return [form(id), verdictBox("unknown", `Job ${id}`, el("p", sentence(error.message)))];
  }
}
