// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Shows the view that the address names, keeps it fresh, and says so when it is not.
import { addressWith, here, inPast, range } from "./address.js";
import { ask, Refusal } from "./api.js";
import { cableView } from "./cable.js";
import { congestion } from "./congestion.js";
import { el, link, present, sentence, slowSectionsDone } from "./dom.js";
import { events } from "./events.js";
import { cables, map, search } from "./fabric.js";
import { age, time } from "./format.js";
import { byId, msOf, updateHeader } from "./header.js";
import { job } from "./job.js";
import { nodeView } from "./node.js";
import { overview } from "./overview.js";
import { verdictBox } from "./parts.js";

const REFRESH_MS = 10000, PAST_REFRESH_MS = 60000;
const FRESH_SWEEPS = 3, LEAST_OLD_MS = 30000;

const VIEWS = new Map(Object.entries(
  { "": overview, map, cables, search, node: nodeView, cable: cableView, congestion, job, events }));

const main = byId("view", HTMLElement), banner = byId("banner", HTMLElement);
const footer = byId("freshness", HTMLElement);

/** Counts the loads, so that one that has been overtaken shows nothing. */
let latest = 0;
/** When the view on the screen was fetched, or 0 if it shows only a failure. */
let shownMs = 0;
let timer = 0;

/** @param {"" | "past" | "trouble"} kind @param {Child[]} children */
function setBanner(kind, ...children) {
  const next = el("span", ...children);
  banner.className = kind;
  // A screen reader would read the same words again.
  if (!banner.firstChild || !banner.firstChild.isEqualNode(next)) banner.replaceChildren(next);
}

function tellOfPast() {
  const { since, until } = range();
  /** @param {string} moment */
  const words = (moment) => msOf(moment) ? time(msOf(moment)) : moment.replace(/^\d+[smhd]$/, "$& ago");
  setBanner("past",
    `The past, from ${since ? words(since) : "the start"} to ${until ? words(until) : "now"}. `,
    link(addressWith({ since: null, until: null }), "Back to the present"));
  footer.textContent = "";
}

/** @param {Answer<Rows["status"]>} answer */
function tellOfAge({ rows: [status], now }) {
  const swept = status.last_sweep_end_ms, since = swept === null ? "" : age(now - swept);
  if (!status.enabled) setBanner("trouble", "The manager is disabled, so these figures do not move.");
  else if (swept === null) setBanner("trouble", "The manager has not finished a sweep yet.");
  else if (now - swept > Math.max(LEAST_OLD_MS, FRESH_SWEEPS * status.sweep_time_ms))
    setBanner("trouble", `These figures are old: the last sweep was ${since} ago.`);
  else setBanner("");
  footer.textContent = `Fetched at ${time(Date.now())}.` +
    (since && ` The last sweep was ${since} before, and one is made every ${age(status.sweep_time_ms)}.`);
}

// Keeps the focus, and what was unfolded.
/** @param {Child[]} children */
function replaceView(children) {
  const focusable = () => [...main.querySelectorAll("a, summary, button")];
  /** @param {Element} element */
  const keyOf = (element) => element.getAttribute("href") || element.tagName;
  const focused = focusable().find((element) => element === document.activeElement);
  const alike = () => focusable().filter((element) => focused && keyOf(element) === keyOf(focused));
  const place = focused ? alike().indexOf(focused) : 0, wasOpen = main.querySelector("details[open]");

  main.replaceChildren(...present(children));
  main.classList.remove("old");
  for (const details of main.querySelectorAll("details")) details.open = Boolean(wasOpen);

  const successor = alike()[place];
  if (successor instanceof HTMLElement) successor.focus({ preventScroll: true });
}

/** @param {Refusal} refusal */
function tellOfRefusal({ status, message }) {
  const away = status === 0 || status === 503;
  const heading = status ? "The manager is away" : "The server is away";
  if (status === 401) {
    byId("app", HTMLElement).hidden = true;
    byId("sign-in", HTMLElement).className = "needed";
  } else if (away && shownMs) {
    main.classList.add("old");
    setBanner("trouble", `${heading}, so this is as it was at ${time(shownMs)}. ${sentence(message)}`);
  } else {
    shownMs = 0;
    if (!inPast()) setBanner("");
    footer.textContent = "";
    replaceView([verdictBox("unknown", away ? heading : "Nothing to show", el("p", sentence(message)),
      away && el("p", "This page keeps trying."))]);
  }
}

/** A refresh must not take away what the user is typing or copying. */
function isInUse() {
  const field = main.querySelector("input"), selection = getSelection();
  const isSelected = selection !== null && !selection.isCollapsed && main.contains(selection.anchorNode);
  return isSelected || (field !== null && field.value !== field.defaultValue);
}

/** @param {boolean} isRefresh */
async function load(isRefresh) {
  const { view, subject } = here(), make = VIEWS.get(view), turn = ++latest;
  clearTimeout(timer);
  try {
    if (!make) throw new Refusal(404, "there is no such view");
    const [children, status] = await Promise.all(
      [make(subject), inPast() || view === "job" ? null : ask("status")]);
    if (isRefresh) await slowSectionsDone();
    if (turn !== latest) return;
    if (status) tellOfAge(status);
    if (isRefresh && shownMs && isInUse()) {
      main.classList.add("old");
      setBanner("past", `Paused while you select or type: this is as it was at ${time(shownMs)}.`);
    } else {
      replaceView(children);
      shownMs = Date.now();
      if (inPast()) tellOfPast();
      else if (!status) setBanner("");
    }
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (turn === latest) tellOfRefusal(error);
  } finally {
    if (turn === latest) finishLoad();
  }
}

function finishLoad() {
  const heading = main.querySelector("h1");
  const old = banner.className === "trouble" ? "(old) " : "";
  document.title = `${old}${heading ? heading.innerText.replace(/\s+/g, " ") : ""} · osmperf`;
  main.removeAttribute("aria-busy");
  if (!range().until || !shownMs) timer = setTimeout(refresh, inPast() ? PAST_REFRESH_MS : REFRESH_MS);
}

function refresh() {
  if (!document.hidden && !main.hasAttribute("aria-busy")) load(true);
}

/** @param {HashChangeEvent} [change] */
async function navigate(change) {
  const isNewView = change && change.oldURL.split("?")[0] !== change.newURL.split("?")[0];
  shownMs = 0;
  main.setAttribute("aria-busy", "true");
  updateHeader();
  if (inPast()) tellOfPast();
  await load(false);
  if (!isNewView) return;
  scrollTo(0, 0);
  const field = main.querySelector("input");
  (field && !field.value ? field : main).focus({ preventScroll: true });
}

byId("app", HTMLElement).hidden = false;
addEventListener("hashchange", navigate);
document.addEventListener("visibilitychange", refresh);
navigate();
