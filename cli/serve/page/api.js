// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Asks the server what a command would answer.
import { queryOf } from "./address.js";

const PATIENCE_MS = 40000;
const REUSE_MS = 60000;

export class Refusal extends Error {
  /** @param {number} status Of HTTP, or 0 for no answer. @param {string} text */
  constructor(status, text) {
    super(text);
    this.status = status;
  }
}

/**
 * @template {keyof Rows} C
 * @param {C} command @param {Params} params @returns {Promise<Answer<Rows[C]>>}
 */
export async function ask(command, params = {}) {
  const patience = new AbortController();
  const timer = setTimeout(() => patience.abort(), PATIENCE_MS);
  try {
    const response = await fetch(`api/v1/${command}${queryOf(params)}`, { signal: patience.signal });
    if (!response.ok) throw new Refusal(response.status, (await response.text()).trim());
    const notes = decodeURIComponent(response.headers.get("Osmperf-Notes") || "");
    return {
      rows: await response.json(),
      status: Number(response.headers.get("Osmperf-Status")),
      notes: notes.split("\n").filter(Boolean).map((note) => note.replace(/^osmperf: /, "")),
      now: Date.parse(response.headers.get("Date") || "") || Date.now(),
    };
  } catch (error) {
    throw error instanceof Refusal ? error : new Refusal(0, "the server does not answer");
  } finally {
    clearTimeout(timer);
  }
}

/** @type {Map<string, Promise<Answer<any>>>} */
const recent = new Map();

/**
 * For a question that costs the fabric or the SM something: at most once a minute.
 * @template {keyof Rows} C
 * @param {C} command @param {Params} params @returns {Promise<Answer<Rows[C]>>}
 */
export function askSeldom(command, params) {
  const key = command + queryOf(params);
  const answer = recent.get(key) || ask(command, params);
  if (!recent.has(key)) setTimeout(() => recent.delete(key), REUSE_MS);
  recent.set(key, answer);
  return answer;
}
