// The view lives in the URL and nowhere else:
//   keyword, source, lang, reposts, since, until, every, tz   what the whole page shows
//   from, to                                                  the period picked in the chart
//   sentiment, search, theme, phrase, sort                    which posts are listed
//   compare, with, split                                      what is compared

import { byId, element } from "./dom.js";

export const view = () => new URLSearchParams(location.search);
export const zone = () => view().get("tz") ?? "UTC";
export const ownZone = Intl.DateTimeFormat().resolvedOptions().timeZone;

/** The URL of the present view with these changes. An empty value removes the name. */
function changed(changes) {
  const next = view();
  for (const [name, values] of Object.entries(changes)) {
    next.delete(name);
    for (const value of [values].flat()) if (value) next.append(name, value);
  }
  return `?${next}`.replaceAll("%3A", ":").replaceAll("%2F", "/");
}

export function go(changes, replace = false) {
  visit(changed(changes), replace);
}

/** A real link to another view, so that it can be copied or opened in a new tab. */
export function link(name, changes, attributes, ...children) {
  return element(name, { href: changed(changes), ...attributes }, ...children);
}

/** The changes that leave nothing of the view but its clock. */
export const reset = () => ({ ...Object.fromEntries([...view().keys()].map((name) => [name, null])), tz: zone() });
export const range = (since, until) => ({ since, until, every: null, from: null, to: null });
export const iso = (time) => new Date(time).toISOString().replace(".000", "");

/** The picked period in milliseconds, or null. */
export function picked() {
  const [from, to] = ["from", "to"].map((name) => Date.parse(view().get(name)));
  return from < to ? { from, to } : null;
}

/** The API's parameters for the view's range, with the named parts of the view as well. */
export function parameters(...names) {
  const asked = new URLSearchParams(
    [...view()].filter(([name]) => ["source", "lang", "reposts", "since", "until", "tz", ...names].includes(name)),
  );
  // A range such as "the last 24 hours" runs up to now, even if the posts stopped long ago.
  if (/^[\d.]+ ?[a-z]+$/i.test(asked.get("since")) && !asked.has("until")) asked.set("until", "now");
  return asked;
}

/** The same for the picked period, if there is one. */
export function pickedParameters(...names) {
  const asked = parameters(...names), period = picked();
  if (period) {
    asked.set("since", iso(period.from));
    asked.set("until", iso(period.to));
  }
  return asked;
}

export const listedParameters = () => pickedParameters("keyword", "sentiment", "search", "phrase", "sort");

export function onViewChange(listener) {
  addEventListener("popstate", listener);
  addEventListener("viewchange", listener);
}

function visit(query, replace) {
  if (new URL(query, location.href).search === location.search) return;
  // Only the query is given: `location` hides a password in the URL, and without it this would throw.
  history[replace ? "replaceState" : "pushState"](null, "", query);
  dispatchEvent(new Event("viewchange"));
}

function isKnown(timeZone) {
  try {
    return Boolean(timeZone && new Intl.DateTimeFormat(undefined, { timeZone }));
  } catch {
    return false;
  }
}

// The bare address takes the reader's clock. A link that names none is in UTC, as a report is.
const named = location.search ? zone() : ownZone;
go({ tz: isKnown(named) ? named : "UTC" }, true);

addEventListener("click", (event) => {
  const anchor = event.target.closest("a[href^='?']");
  if (!anchor || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const revealed = byId(anchor.dataset.reveal); // read first, as the visit may redraw the link
  visit(anchor.getAttribute("href"), false);
  revealed?.focus({ preventScroll: true });
  revealed?.scrollIntoView();
});
