// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// A cable's load, stall, errors and bit error rate over time, with a line for each end.
import { range } from "./address.js";
import { askSeldom } from "./api.js";
import { el, grouped, quiet, svg } from "./dom.js";
import { ber, count, share, time } from "./format.js";
import { nearName, notesOf } from "./parts.js";

const WIDTH = 1000, HEIGHT = 100;

/**
 * @typedef {object} Plot
 * @property {string} name
 * @property {"utilisation" | "stall" | "errors" | "raw_ber"} key
 * @property {(figure: number) => string} text
 * @property {number} least That the top may be, so that noise stays small.
 */

/** @type {Plot[]} */
const PLOTS = [
  { name: "Load, as sent", key: "utilisation", text: share, least: 0.1 },
  { name: "Time stalled", key: "stall", text: share, least: 0.1 },
  { name: "Errors", key: "errors", text: count, least: 1 },
  { name: "Raw BER, on a log scale", key: "raw_ber", text: ber, least: 1e-9 },
];
const LOWEST_BER = 1e-15;

/** @param {Plot} plot @param {Point[][]} ends @param {number} from @param {number} to */
function draw({ name, key, text, least }, ends, from, to) {
  const figures = ends.flat().flatMap((point) => point[key] === null ? [] : [Number(point[key])]);
  if (!figures.length) return el("figure", el("figcaption", name), quiet("Not measured"));

  const peak = Math.max(...figures), top = Math.max(peak, least), isLog = key === "raw_ber";
  /** @param {number} figure */
  const scaled = (figure) => isLog ? Math.log(Math.max(1, figure / LOWEST_BER)) : figure;
  /** @param {number} ms */
  const x = (ms) => (WIDTH * (ms - from) / (to - from)).toFixed(1);
  // A step for each point, and a break where nothing is known.
  /** @param {Point[]} points */
  const line = (points) => points.map((point, at) => {
    const figure = point[key], joined = at && points[at - 1][key] !== null;
    if (figure === null) return "";
    const y = (HEIGHT * (1 - scaled(figure) / scaled(top))).toFixed(1);
    return `${joined ? "L" : "M"}${x(point.since_ms)} ${y}H${x(point.time_ms)}`;
  }).join("");
  return el("figure", el("figcaption", name, el("span.quiet", ` at most ${text(peak)}`)),
    el("div.scale", el("span", text(top)), el("span", isLog ? `${LOWEST_BER}` : "0")),
    svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none", "aria-hidden": "true" },
      ...ends.map((points, end) => svg("path", { class: `end${end}`, d: line(points) }))),
    el("div.axis", el("span", time(from).slice(5)), el("span", time(to).slice(5))));
}

/** @param {string} pattern @returns {Promise<Child[]>} */
export async function plotsOf(pattern) {
  const answer = await askSeldom("history", { pattern, limit: "1", ...range() });
  const ends = grouped(answer.rows, (point) => `${point.guid}:${point.port}`).map(([, each]) => each);
  if (!ends.length) return [quiet("Nothing has been recorded yet")];

  const from = ends[0][0].since_ms, to = ends[0][ends[0].length - 1].time_ms;
  return [
    el("p.legend", ...ends.map(([first], end) => el("span",
      svg("svg", { width: "28", height: "8" }, svg("path", { class: `end${end}`, d: "M0 4H28" })),
      el("bdi", nearName(first))))),
    el("div.plots", ...PLOTS.map((plot) => draw(plot, ends, from, to))),
    ...notesOf(answer),
  ];
}
