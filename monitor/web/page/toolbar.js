// The range, its clock, the source and the exports.

import { address } from "./api.js";
import { lengthSuits } from "./chart.js";
import { byId, element, fill, fillSelect } from "./dom.js";
import { between, moment, typedWallTime } from "./format.js";
import { go, iso, link, listedParameters, ownZone, parameters, range, view, zone } from "./view.js";

const RANGES = [["1h", "Hour"], ["24h", "Day"], ["7d", "Week"], ["30d", "Month"], [null, "All"]];
const ZONES = ["UTC", ownZone, ...Intl.supportedValuesOf("timeZone")];
const dates = byId("dates");
let held;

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
  held = status;
  fillSelect(byId("tz"), [...new Set([...ZONES, zone()])].map((name) => [name, name.replaceAll("_", " ")]), zone());

  const source = view().get("source") ?? "";
  const names = new Set(["", ...status.sources, source]);
  fillSelect(byId("source"), [...names].map((name) => [name, name || "All sources"]), source);
  byId("source").hidden = names.size < 3 && !source;
  byId("reposts").checked = view().get("reposts") !== "false";
}

export function showExports({ every }) {
  const posts = listedParameters();
  const periods = [...parameters("keyword"), ["every", every ? `${every}s` : ""]];
  fill(byId("exports"), [
    ["Digest of this view", "digest.html", parameters("keyword")],
    ["Posts as a workbook", "posts.xlsx", posts],
    ["Posts as CSV", "posts.csv", posts],
    ["Periods as a workbook", "timeline.xlsx", periods],
    ["Periods as CSV", "timeline.csv", periods],
  ].map(([label, path, asked]) => element("a", { href: address(path, asked), download: "" }, label)));
}

function describe(since, until) {
  const [start, end] = [since, until].map(typedWallTime);
  if (start < end) return between(start, end, "UTC");
  if (Number.isNaN(start) && !until) return `Last ${since}`;
  const spelt = (text, time) => (Number.isNaN(time) ? text : moment(time, "UTC"));
  return [since && `From ${spelt(since, start)}`, until && `Until ${spelt(until, end)}`].filter(Boolean).join(", ");
}

export const forInput = (text) => (Number.isNaN(typedWallTime(text)) ? "" : iso(typedWallTime(text)).slice(0, 16));

dates.addEventListener("input", () => {
  const backwards = dates.until.value && dates.until.value <= dates.since.value;
  dates.until.setCustomValidity(backwards ? "“To” must be later than “From”." : "");
});
dates.addEventListener("submit", (event) => {
  event.preventDefault();
  closeMenus();
  const [since, until] = [dates.since.value, dates.until.value];
  const span = Date.parse(until || held.end) - Date.parse(since || held.start);
  go({ ...range(since, until), every: lengthSuits(span) && view().get("every") });
});
byId("reposts").addEventListener("change", ({ target }) => go({ reposts: !target.checked && "false" }));
byId("tz").addEventListener("change", (event) => go({ tz: event.target.value }));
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
