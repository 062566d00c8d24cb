// The range, the source and the exports.

import { address } from "./api.js";
import { byId, fill, fillSelect } from "./dom.js";
import { MINUTE, between, moment } from "./format.js";
import { go, iso, link, parameters, pickedParameters, range, view } from "./view.js";

const RANGES = [["1h", "Hour"], ["24h", "Day"], ["7d", "Week"], ["30d", "Month"], [null, "All"]];
const dates = byId("dates");

export function showToolbar(status) {
  const since = view().get("since"), until = view().get("until");
  const isPreset = (age) => age === since && !until;
  fill(byId("ranges"), RANGES.map(([age, label]) =>
    link("a", range(age, null), { "aria-current": isPreset(age) && "true" }, label)));

  const custom = !RANGES.some(([age]) => isPreset(age));
  byId("dates-label").classList.toggle("chosen", custom);
  fill(byId("dates-label"), custom ? describe(since, until) : "Dates");
  if (!dates.parentElement.open) {
    dates.since.value = forInput(since);
    dates.until.value = forInput(until);
  }

  const source = view().get("source") ?? "";
  const names = new Set(["", ...status.sources, source]);
  fillSelect(byId("source"), [...names].map((name) => [name, name || "All sources"]), source);

  const posts = pickedParameters("keyword", "sentiment", "search");
  byId("export-posts").href = address("posts.csv", posts);
  byId("export-timeline").href = address("timeline.csv", parameters("keyword", "every"));
}

function describe(since, until) {
  if (Date.parse(since) < Date.parse(until)) return between(since, until);
  const spelt = (text) => (Number.isNaN(Date.parse(text)) ? text : moment(text));
  return [since && `From ${spelt(since)}`, until && `Until ${spelt(until)}`].filter(Boolean).join(", ");
}

function forInput(text) {
  const time = new Date(text ?? NaN);
  return Number.isNaN(+time) ? "" : iso(time - time.getTimezoneOffset() * MINUTE).slice(0, 16);
}

dates.addEventListener("submit", (event) => {
  event.preventDefault();
  closeMenus();
  go(range(...[dates.since, dates.until].map(({ value }) => value && iso(value))));
});
byId("source").addEventListener("change", (event) => go({ source: event.target.value }));
addEventListener("keydown", (event) => event.key === "Escape" && closeMenus());
addEventListener("click", ({ target }) => closeMenus(!target.closest("a") && target.closest(".menu")));

function closeMenus(except) {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (menu === except) continue;
    if (menu.contains(document.activeElement)) menu.querySelector("summary").focus();
    menu.open = false;
  }
}
