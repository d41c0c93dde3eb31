// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Figures as short text. What is not known is a dash.

export const UNKNOWN = "–";

/** @param {Maybe<number>} number */
export const count = (number) => number === null ? UNKNOWN : number.toLocaleString("en");

/** @param {number} number @param {string} one */
export const counted = (number, one, many = `${one}s`) =>
  `${count(number)} ${number === 1 ? one : many}`;

/** @param {Maybe<number>} part Of 1. */
export function share(part) {
  if (part === null) return UNKNOWN;
  return part > 0 && part < 0.01 ? "<1%" : `${Math.round(100 * part)}%`;
}

/** @param {Maybe<number>} rate */
export const ber = (rate) => rate === null ? UNKNOWN : rate ? rate.toExponential(1) : "0";

/** @param {Maybe<number>} bytes A second. */
export function speed(bytes) {
  if (bytes === null) return UNKNOWN;
  const power = Math.min(5, Math.floor(Math.log10(Math.max(1, 8 * bytes)) / 3));
  return `${Number((8 * bytes / 1000 ** power).toPrecision(3))} ${" kMGTP"[power].trim()}b/s`;
}

/** @param {Maybe<number>} width @param {Maybe<string>} name */
export const linkRate = (width, name) => width && name ? `${width}x ${name}` : UNKNOWN;

/** @param {number} ms */
export function age(ms) {
  const seconds = Math.max(0, ms) / 1000;
  if (seconds < 120) return `${Math.round(seconds)} s`;
  if (seconds < 7200) return `${Math.floor(seconds / 60)} min`;
  return seconds < 172800 ? `${Math.floor(seconds / 3600)} h` : `${Math.floor(seconds / 86400)} days`;
}

// Local time, as 2026-12-25 01:00:00.
/** @param {number} ms */
export function time(ms) {
  const local = new Date(ms - 60000 * new Date(ms).getTimezoneOffset());
  return local.toISOString().slice(0, 19).replace("T", " ");
}

/** @param {Maybe<number>} a @param {Maybe<number>} b */
export const larger = (a, b) => a === null ? b : Math.max(a, b || 0);
