// Whether what the page shows is current: the server, the database, and each live source.

import { byId, dot, element, fill, fillOrHide } from "./dom.js";
import { capital, clock, duration, moment } from "./format.js";
import { link, reset } from "./view.js";

const AT_REST = ["stopped", "not followed"];
const failures = new Map(), heardAt = new Map();
let status;

/** What a panel calls after each request, with its failure or with null. */
export const reporter = (panel) => (failure) => {
  if (failure) failures.set(panel, failure);
  else failures.delete(panel);
  if (!failure || failure.status === 404) heardAt.set(panel, Date.now());
  if (panel === "status" && failure?.status === 404) status = null;
  render();
};

export function showStatus(answer) {
  status = answer;
  render();
}

function render() {
  const missing = failures.get("status")?.status === 404 && failures.get("status");
  const failure = [failures.get("status"), ...failures.values()].find((f) => f && f.status !== 404);
  const filled = Boolean(status?.keywords.length);
  byId("dashboard").hidden = !filled;
  byId("dashboard").classList.toggle("stale", Boolean(failure));
  byId("welcome").hidden = filled || !(missing || status);
  byId("welcome-steps").hidden = Boolean(status?.running);
  fill(byId("welcome-cause"), missing ? `${capital(missing.message.split(": ")[0])}.` : status && waiting());
  fill(byId("database"), status?.database);
  fillOrHide(byId("trouble"), failure && trouble(failure));
  const [tone, words] = pulse(failure);
  byId("pulse").classList.toggle("negative", tone === "negative");
  fill(byId("pulse"), words && [dot(tone), words]);
  if (status) fill(byId("sources"), status.health.length ? status.health.map(source) : replayed());
}

function trouble({ status: code, message }) {
  if (code === 400) return [`${capital(message)}. `, link("a", reset(), {}, "Reset the view")];
  const oldest = Math.min(...[...failures.keys()].map((panel) => heardAt.get(panel) ?? Infinity));
  const since = oldest < Infinity ? ` What you see is from ${clock(oldest)}.` : "";
  return `${message}${message.endsWith(".") ? "" : "."}${since} Trying again…`;
}

function pulse(failure) {
  if (failure && failure.status !== 400) return ["negative", failure.status ? "Not updating" : "Offline"];
  if (!status) return [];
  const ill = status.health.filter(({ healthy, state }) => !healthy && state !== "not followed");
  if (!status.running) {
    return [ill.some(({ state }) => state !== "stopped") ? "negative" : "neutral", "No monitor running"];
  }
  const words = ({ source, state, detail }) => `${source}: ${(state === "catching up" && detail) || state}`;
  const named = (sources) => [...new Set(sources.map(words))].join(", ");
  if (ill.length) return ["negative", named(ill)];
  const slow = status.health.filter(({ state }) => state !== "live" && !AT_REST.includes(state));
  return slow.length ? ["warning", named(slow)] : ["positive", "Live"];
}

function waiting() {
  if (!status.running) return `${status.database} holds no posts.`;
  const lines = status.health.filter(({ state }) => !AT_REST.includes(state)).map(({ source, state, detail, keywords }) =>
    `${keywords.join(", ")} on ${source} (${state}${detail && `: ${detail}`})`);
  return `Waiting for the first post about ${lines.join("; ")}.`;
}

function source({ source, state, detail, healthy, keywords, since, lag, last_post }) {
  const tone = state === "live" ? "positive" : AT_REST.includes(state) ? "neutral" : healthy ? "warning" : "negative";
  const facts = [
    state === "live" ? lag !== null && `${duration(lag)} behind` : `since ${moment(since)}`,
    last_post ? `last post ${moment(last_post)}` : "no post yet",
  ];
  return element("li", {},
    element("p.split", {}, element("b", {}, source), element("span", {}, dot(tone), capital(state))),
    detail && element("p", {}, capital(detail)),
    element("p.muted", {}, capital(facts.filter(Boolean).join(" · "))),
    element("p.muted", {}, `${AT_REST.includes(state) ? "Followed" : "Follows"} ${keywords.join(", ")}`),
  );
}

function replayed() {
  const text = `No live source has run here. The posts were replayed from: ${status.sources.join(", ")}.`;
  return element("li.muted", {}, text);
}
