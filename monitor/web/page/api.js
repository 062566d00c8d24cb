// Asks the server, and keeps asking.

import { onViewChange } from "./view.js";

const PATIENCE = 10_000; // milliseconds; doubled each time that it runs out, so a long search ends
const LONGEST_WRITE = 60_000; // the server waits half as long for the database's lock

/** `status` is the HTTP status, or 0 if no answer came. */
class Failure extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export function address(path, parameters) {
  // `origin` leaves out a password in the page's own URL, which fetch would refuse.
  const url = new URL(`api/${path}`, location.origin + location.pathname);
  url.search = new URLSearchParams(parameters ?? []);
  return url;
}

export const get = (path, parameters, signal) => request(address(path, parameters), { signal });

export const send = (path, content) => request(address(`labels/${path}`), {
  method: "POST",
  headers: { "Content-Type": "application/json" },
  body: JSON.stringify(content),
  signal: AbortSignal.timeout(LONGEST_WRITE),
});

async function request(url, options) {
  let response, body;
  try {
    response = await fetch(url, options);
    body = response.status === 204 ? null : await response.json();
  } catch {
    throw new Failure(0, "Cannot reach the server.");
  }
  if (!response.ok) throw new Failure(response.status, body.detail);
  return body;
}

const followed = [];
export const refreshAll = () => followed.forEach((refresh) => refresh());

/**
 * Keeps one panel up to date. `question()` gives the parameters that the panel depends on, and
 * `load(signal)` fetches its answer. `show(answer)` also runs when any other part of the
 * view changes. A slow question is asked less often, so that an open page never hogs the server.
 * A new question abandons the last, which the server then stops working on.
 */
export function follow({ panel, question, load, show, report, seconds }) {
  let asked, answered, answer, asking, timer, patience = PATIENCE;

  async function refresh() {
    clearTimeout(timer);
    asking?.abort();
    const { signal } = (asking = new AbortController()), start = performance.now();
    asked = String(question());
    panel?.setAttribute("aria-busy", asked !== answered);
    timer = setTimeout(() => {
      report(new Failure(504, "The server is slow to answer."));
      patience *= 2;
      refresh();
    }, patience);
    let wait = 3000;
    try {
      const found = await load(signal);
      if (signal.aborted) return;
      [answer, answered] = [found, asked];
      report(null);
      show(answer);
      const taken = performance.now() - start;
      wait = Math.max(seconds * 1000, 5 * taken);
      patience = Math.max(PATIENCE, 2 * taken);
    } catch (error) {
      if (signal.aborted) return;
      report(error);
    }
    panel?.setAttribute("aria-busy", false);
    clearTimeout(timer);
    timer = setTimeout(() => document.hidden || refresh(), wait);
  }

  function update() {
    if (String(question()) !== asked) refresh();
    else if (asked === answered) show(answer);
  }

  onViewChange(update);
  followed.push(refresh);
  document.addEventListener("visibilitychange", () => document.hidden || refresh());
  refresh();
  return { refresh, update };
}
