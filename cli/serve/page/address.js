// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The address, #/VIEW/SUBJECT?since=T&until=T&by=MEASURE, holds all that the page shows.

export function here() {
  const [path, query] = location.hash.replace(/^#\/?/, "").split("?");
  const [view, ...rest] = path.split("/");
  const subject = new URLSearchParams(`s=${rest.join("/").replace(/\+/g, "%2B")}`).get("s") || "";
  return { view, subject, params: new URLSearchParams(query) };
}

export function range() {
  const { params } = here();
  return { since: params.get("since"), until: params.get("until") };
}

export const inPast = () => Object.values(range()).some(Boolean);

// Leaves out those that are null.
/** @param {Params} params */
export function queryOf(params) {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(params)) if (value !== null) query.set(name, value);
  return String(query) && `?${query}`;
}

// Keeps the time range.
/** @param {string} view @param {Params} params */
export function addressOf(view, subject = "", params = {}) {
  const path = subject ? `${view}/${encodeURIComponent(subject).replace(/%3A/g, ":")}` : view;
  return `#/${path}${queryOf({ ...range(), ...params })}`;
}

// This view, with other parameters.
/** @param {Params} changes */
export function addressWith(changes) {
  const { view, subject, params } = here();
  return addressOf(view, subject, { ...Object.fromEntries(params), ...changes });
}

/** @param {number} sinceMs @param {number} untilMs */
export const spanOf = (sinceMs, untilMs) =>
  ({ since: `@${Math.floor(sinceMs / 1000)}`, until: `@${Math.ceil(untilMs / 1000)}` });
