// The list of posts. New ones wait behind a button for as long as the user is reading.

import { follow, get } from "./api.js";
import { byId, dot, element, fill, fillOrHide } from "./dom.js";
import { between, capital, count, keywordName, moment, signed } from "./format.js";
import { go, link, onViewChange, picked, pickedParameters, view } from "./view.js";

const PAGE = 25, MOST = 1000;
const TYPING_PAUSE = 350; // milliseconds
const list = byId("posts"), search = byId("search");
let limit = PAGE, listed = { posts: [] }, latest, wantsMore = false, typing;

const question = () => pickedParameters("keyword", "sentiment", "search");

export function followPosts(report) {
  let asked;
  const refresh = follow({
    panel: list,
    question,
    load(signal) {
      if (asked !== String(question())) [asked, limit] = [String(question()), PAGE];
      return get("posts", [...question(), ["limit", limit]], signal);
    },
    show(answer, isNew) {
      latest = answer;
      if (isNew || wantsMore || !isReading()) showLatest();
      else byId("fresh").hidden = ids(latest) === ids(listed);
    },
    report,
    seconds: 5,
  });
  byId("more").addEventListener("click", () => {
    [limit, wantsMore] = [Math.min(2 * limit, MOST), true];
    refresh();
  });
  onViewChange(showControls);
  showControls();
}

const ids = ({ posts }) => posts.map((post) => post.id).join();

function isReading() {
  const selection = getSelection();
  return listed.posts.length > 0 && (
    list.getBoundingClientRect().top < 0 ||
    list.matches(":focus-within") ||
    (list.matches(":hover") && matchMedia("(hover)").matches) ||
    (!selection.isCollapsed && selection.containsNode(list, true))
  );
}

function showLatest() {
  [listed, wantsMore] = [latest, false];
  fill(list, listed.posts.map(row));
  byId("fresh").hidden = true;
  byId("more").hidden = !listed.more || limit === MOST;
  fillOrHide(
    byId("posts-note"),
    !listed.posts.length && "No stored post fits. Posts under the threshold count in the totals, but have no text.",
    listed.more && limit === MOST && `These are the newest ${count(MOST)}. Pick a period, or export them all.`,
  );
}

function showControls() {
  const period = picked(), words = view().get("search") ?? "";
  fill(byId("posts-scope"), period && [
    element("span", {}, between(period.from, period.to)),
    link("a", { from: null, to: null }, {}, "Clear"),
  ]);
  fill(byId("sentiments"), [null, "negative", "neutral", "positive"].map((sentiment) => link(
    "a", { sentiment }, { "aria-current": view().get("sentiment") === sentiment && "true" },
    capital(sentiment ?? "all"),
  )));
  if (!typing && search.value.trim() !== words) search.value = words;
}

function row({ id, text, sentiment, score, author, keyword, source, created_at, url }) {
  const outward = { href: url, target: "_blank", rel: "noopener noreferrer nofollow" };
  return element("li", { "data-key": id },
    text === null ? element("p.muted", {}, "The text has been pruned.") : element("p.text", { dir: "auto" }, text),
    element("p.about.muted", {},
      element("span", {}, dot(sentiment), `${capital(sentiment)} ${signed(score)}`),
      keyword !== "*" && element("bdi", {}, keywordName(keyword)),
      author && element("bdi", {}, author),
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

search.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(applySearch, TYPING_PAUSE);
});
byId("searching").addEventListener("submit", (event) => {
  event.preventDefault();
  applySearch();
});
byId("fresh").addEventListener("click", showLatest);
