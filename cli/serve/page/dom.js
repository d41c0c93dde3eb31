// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Makes elements. A string is always a text node, so no name from the fabric can become markup.
import { Refusal } from "./api.js";

/** @param {Child[]} children */
export const present = (children) => /** @type {(Node | string)[]} */ (children.filter(Boolean));

/**
 * @template {Element} E
 * @param {E} element @param {Params} attributes @param {Child[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes))
    if (value !== null) element.setAttribute(name, value);
  element.append(...present(children));
  return element;
}

/** @param {string} tag Such as "p.quiet". @param {Child[]} children */
export function el(tag, ...children) {
  const [name, ...classes] = tag.split(".");
  return fill(document.createElement(name), { class: classes.join(" ") || null }, children);
}

/** @template {Element} E @param {E} element @param {Params} attributes */
export const withAttributes = (element, attributes) => fill(element, attributes, []);

/** @param {string} tag @param {Params} attributes @param {Child[]} children */
export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @param {string} href @param {Child[]} children */
export const link = (href, ...children) => withAttributes(el("a", ...children), { href });

/** @param {string} text */
export const sentence = (text) =>
  text.charAt(0).toUpperCase() + text.slice(1) + (text.endsWith(".") ? "" : ".");

/** @param {string} text */
export const quiet = (text) => el("p.quiet", sentence(text));

/** @param {string} heading @param {Child[]} children */
export const section = (heading, ...children) => el("section", el("h2", heading), ...children);

/** @param {string[]} headings @param {Child[][]} rows */
export function table(headings, rows) {
  // A phone shows each row as a card, with the heading before each cell.
  /** @param {Child[]} cells */
  const row = (cells) => el("tr", ...cells.map((cell, column) =>
    withAttributes(el("td", cell), { "data-heading": headings[column] })));
  return el("table", el("thead", el("tr", ...headings.map((heading) => el("th", heading)))),
    el("tbody", ...rows.map(row)));
}

/** @type {Set<Promise<void>>} */
const unfinished = new Set();

/**
 * A section that holds up no other, and whose failure is only a line in it.
 * @param {string} heading @param {Promise<Child[]>} content
 */
export function slowSection(heading, content) {
  const waiting = el("p.quiet.waiting", "Loading…");
  const done = content
    .catch((error) => {
      if (error instanceof Refusal) return [quiet(`Not available: ${error.message}`)];
      throw error;
    })
    .then((children) => waiting.replaceWith(...present(children)))
    .finally(() => unfinished.delete(done));
  unfinished.add(done);
  return section(heading, waiting);
}

export const slowSectionsDone = () => Promise.all(unfinished);

/**
 * @template T
 * @param {T[]} items @param {(item: T) => string} keyOf @returns {[string, T[]][]}
 */
export function grouped(items, keyOf) {
  /** @type {Map<string, T[]>} */
  const groups = new Map();
  for (const item of items) {
    const group = groups.get(keyOf(item)) || [];
    group.push(item);
    groups.set(keyOf(item), group);
  }
  return [...groups];
}
