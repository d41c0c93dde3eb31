// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The bar above every view: the list of views, the search box and the time range.
import { addressOf, addressWith, here, range, spanOf } from "./address.js";
import { link, withAttributes } from "./dom.js";
import { time } from "./format.js";

const TABS = { "": "Verdict", map: "Map", cables: "Cables", congestion: "Congestion", job: "Job",
  events: "Events" };

/** @template {HTMLElement} E @param {string} id @param {new () => E} type @returns {E} */
export function byId(id, type) {
  const element = document.getElementById(id);
  if (element instanceof type) return element;
  throw new Error(`index.html lacks ${id}`);
}

const pattern = byId("pattern", HTMLInputElement), choice = byId("range", HTMLSelectElement);
const span = byId("span", HTMLFormElement);
const since = byId("since", HTMLInputElement), until = byId("until", HTMLInputElement);

/** @param {Maybe<string>} moment As in the address. */
export const msOf = (moment) =>
  moment && /^@\d{1,11}(\.\d*)?$/.test(moment) ? 1000 * Number(moment.slice(1)) : 0;

export function updateHeader() {
  byId("nav", HTMLElement).replaceChildren(...Object.entries(TABS).map(([view, name]) =>
    withAttributes(link(addressOf(view), name), { "aria-current": view === here().view ? "page" : null })));

  const shown = range();
  choice.value = shown.until ? "other" : shown.since || "";
  if (choice.selectedIndex < 0) choice.value = "other";
  span.hidden = choice.value !== "other";
  since.value = time(msOf(shown.since) || Date.now() - 3600000).slice(0, 16);
  until.value = time(msOf(shown.until) || Date.now()).slice(0, 16);
}

byId("search", HTMLFormElement).addEventListener("submit", (event) => {
  const text = pattern.value.trim(), job = /^job +(\S+)$/i.exec(text);
  event.preventDefault();
  location.hash = job ? addressOf("job", job[1]) : addressOf("search", text);
});

choice.addEventListener("change", () => {
  span.hidden = choice.value !== "other";
  if (span.hidden) location.hash = addressWith({ since: choice.value || null, until: null });
});

span.addEventListener("submit", (event) => {
  event.preventDefault();
  location.hash = addressWith(spanOf(Date.parse(since.value), Date.parse(until.value)));
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
  event.preventDefault();
  pattern.focus();
  pattern.select();
});
