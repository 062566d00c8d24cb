// The list of posts. While the user is reading, new ones wait behind a button, and deleted ones go.

import { follow, get } from "./api.js";
import { showLabels, verdict } from "./correcting.js";
import { byId, element, fill, fillOrHide, fillSelect } from "./dom.js";
import { between, capital, compact, count, moment, plural } from "./format.js";
import { go, link, listedParameters as question, onViewChange, picked, view } from "./view.js";

const PAGE = 25, MOST = 1000;
const SORTS = [["", "Newest"], ["reach", "Most reach"]];
const TYPING_PAUSE = 350; // milliseconds
const list = byId("posts"), search = byId("search");
let limit = PAGE, listed = [], newest, pointedAt = false, writable, typing;

export function followPosts(report, status) {
  let asked;
  writable = status.writable;
  const { refresh } = follow({
    panel: list,
    question,
    async load(signal) {
      if (asked !== String(question())) [asked, limit, newest] = [String(question()), PAGE, null];
      const page = [...question(), ["limit", limit]];
      const latest = await get("posts", page, signal);
      const waiting = newest && isReading() && latest.posts.some(({ id }) => id > newest);
      return waiting ? { ...(await get("posts", [...page, ["max_id", newest]], signal)), waiting } : latest;
    },
    show: showPosts,
    report,
    seconds: 5,
  });
  byId("more").addEventListener("click", () => {
    limit = Math.min(2 * limit, MOST);
    refresh();
  });
  byId("fresh").addEventListener("click", () => {
    newest = null;
    byId("feed").focus({ preventScroll: true }); // the button is about to go
    refresh();
  });
  onViewChange(showControls);
  showControls();
}

function isReading() {
  const selection = getSelection();
  return listed.length > 0 && (
    list.getBoundingClientRect().top < 0 ||
    list.matches(":focus-within") ||
    pointedAt ||
    (!selection.isCollapsed && selection.containsNode(list, true))
  );
}

function showPosts({ posts, more, count: fitting, counted_all, unsure, last_id, waiting }) {
  [listed, newest] = [posts, last_id];
  // A post that names two keywords has a result for each.
  fill(list, [...Map.groupBy(posts, ({ source, post_id, text }) => `${source} ${post_id} ${text}`).values()].map(row));
  showLabels();
  byId("fresh").hidden = !waiting;
  byId("more").hidden = !more || limit === MOST;
  fill(
    byId("posts-count"),
    `${counted_all ? "" : "At least "}${plural(fitting, "stored post")}.`,
    unsure > 0 && ` Not listed: the range's ${plural(unsure, "unsure post")}, counted in the figures but with no text.`,
  );
  fillOrHide(
    byId("posts-note"),
    !posts.length && "No stored post fits.",
    more && limit === MOST && `These are the first ${count(MOST)}. Pick a period, or export them all.`,
  );
}

function showControls() {
  const period = picked(), words = view().get("search") ?? "";
  const theme = view().has("phrase") && (view().get("theme") ?? view().getAll("phrase").join(", "));
  const dates = () => period && chip(between(period.from, period.to), { from: null, to: null });
  fill(byId("themes-scope"), dates());
  fill(byId("posts-scope"), dates(), theme && chip(theme, { theme: null, phrase: null }));
  for (const segments of document.querySelectorAll(".sentiments")) {
    fill(segments, [null, "negative", "neutral", "positive"].map((sentiment) => link(
      "a", { sentiment }, { "aria-current": view().get("sentiment") === sentiment && "true" },
      capital(sentiment ?? "all"),
    )));
  }
  fillSelect(byId("sort"), SORTS, view().get("sort") === "reach" ? "reach" : "");
  if (!typing && search.value.trim() !== words) search.value = words;
}

const chip = (label, without) =>
  link("a.chip", without, { "aria-label": `Clear ${label}` }, element("bdi", {}, label), " ×");

function row(results) {
  const { text, author, handle, source, created_at, url, likes, reposts, repost, repeat } = results[0];
  const outward = { href: url, target: "_blank", rel: "noopener noreferrer nofollow" };
  return element("li", { "data-key": results[0].id },
    text === null ? element("p.muted", {}, "The text has been pruned.") : element("p.text", { dir: "auto" }, text),
    element("p.about.muted", {},
      results.map((result) => verdict(result, writable)),
      author && element("bdi", {}, handle ?? author),
      repost > 0 && element("span", {}, "Repost"),
      repeat > 0 && element("span", {}, "Repeat, not counted"),
      likes > 0 && element("span", {}, `${compact(likes)} like${likes > 1 ? "s" : ""}`),
      reposts > 0 && element("span", {}, `${compact(reposts)} repost${reposts > 1 ? "s" : ""}`),
      created_at && element("time", { datetime: created_at }, moment(created_at)),
      /^https?:\/\//i.test(url) ? element("a", { ...outward, title: url }, `Open on ${source}`) : element("span", {}, source),
    ),
  );
}

function applySearch() {
  clearTimeout(typing);
  typing = null;
  // One search is one step back, however many pauses it was typed with.
  const words = search.value.trim();
  go({ search: words }, Boolean(words) && view().has("search"));
}

list.addEventListener("pointerenter", () => (pointedAt = true));
list.addEventListener("pointerleave", () => (pointedAt = false));
search.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(applySearch, TYPING_PAUSE);
});
byId("sort").addEventListener("change", (event) => go({ sort: event.target.value }));
byId("searching").addEventListener("submit", (event) => {
  event.preventDefault();
  applySearch();
});
