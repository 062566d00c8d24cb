// The chart's card: what is drawn, the gaps and alerts laid over it, and the words around it.

import { byId, dot, element, fill, fillOrHide, fillSelect } from "./dom.js";
import { between, duration, keywordName, plural } from "./format.js";
import { aimAt } from "./picking.js";
import { plot } from "./plot.js";
import { go, iso, link, picked, range, reset, view } from "./view.js";

const LENGTHS = { "1m": 60, "5m": 300, "15m": 900, "1h": 3600, "6h": 21_600, "1d": 86_400, "7d": 604_800 };
const MOST_PERIODS = 1500; // more than a screen has pixels for
let redraw = () => {};

export function showChart(timeline, totals, colours, status) {
  const series = [...colours]
    .map(([keyword, tone]) => ({ keyword, tone, periods: timeline.periods.filter((p) => p.keyword === keyword) }))
    .filter(({ periods }) => periods.length);
  const dated = sum(timeline.periods), posts = sum(totals.filter((row) => colours.has(row.keyword)));
  const drawable = series.length > 0 && (dated > 0 || timeline.gaps.length > 0);
  byId("chart").hidden = !drawable;
  fillOrHide(byId("chart-note"), !drawable && nothingToDraw(posts, status));
  fill(byId("legend"), drawable && legend(series, timeline, view().getAll("keyword").length || totals.length));
  showLengths(timeline, drawable);
  if (!drawable) return;

  // While a monitor writes, the two counts differ by whatever came between them.
  fill(byId("chart-help"), help(status.running ? 0 : posts - dated));
  const slots = series[0].periods.map((period) => slot(period, timeline));
  aimAt(slots, series, timeline);
  redraw = () => plot(byId("plot"), slots, series);
  redraw();
}

/** Whether the chosen length of a period cuts this many milliseconds into few enough to draw. */
export const lengthSuits = (span) => !(span / 1000 / LENGTHS[view().get("every")] > MOST_PERIODS);

const sum = (rows) => rows.reduce((total, row) => total + row.posts, 0);

/** `from` and `to` are the part of the period that the view's range admits. */
function slot(period, timeline) {
  const start = Date.parse(period.start), end = Date.parse(period.end);
  const [first, last] = [Date.parse(timeline.start), Date.parse(timeline.end)];
  return {
    start, end, cut: start < first || end > last,
    from: view().has("since") ? Math.max(start, first) : start,
    to: view().has("until") ? Math.min(end, last) : end,
  };
}

function legend(series, { gaps, alerts }, keywords) {
  const key = (kind, label) => element("span", {}, element(`span.key.${kind}`), label);
  return [
    series.map(({ keyword, tone }) => element("span", {}, dot(tone), element("bdi", {}, keywordName(keyword)))),
    series.length < keywords && element("b", {}, `${series.length} of ${keywords} keywords: click cards to choose`),
    key("band", "Sampling error (95%)"),
    gaps.length > 0 && key("gap", "Gap: posts missed"),
    alerts.length > 0 && key("alert", "Alert"),
  ];
}

function showLengths({ start, end, every }, drawable) {
  const chosen = view().get("every") ?? "", seconds = (Date.parse(end) - Date.parse(start)) / 1000;
  const choices = new Map([["", chosen || !every ? "Automatic" : `Automatic (${duration(every)})`]]);
  for (const [name, length] of Object.entries(LENGTHS)) {
    if (length < seconds && seconds / length <= MOST_PERIODS) choices.set(name, duration(length));
  }
  if (!choices.has(chosen)) choices.set(chosen, chosen);
  fillSelect(byId("every"), [...choices], chosen);
  byId("every").hidden = !drawable;
}

function help(undated) {
  const period = picked();
  return [
    period ? [
      element("b", {}, between(period.from, period.to)),
      link("a", {}, { "data-reveal": "feed" }, "See posts"),
      link("a", range(iso(period.from), iso(period.to)), {}, "Zoom in"),
      link("a", { from: null, to: null }, {}, "Clear"),
    ] : element("span", {}, "Positive share less negative share. The band leaves out the model's error. Click a period, or drag across several, for its posts."),
    undated > 0 && element("span", {}, `Not drawn: ${plural(undated, "post")} with no time.`),
  ];
}

function nothingToDraw(posts, { start, end }) {
  if (posts) return "These posts have no time, so there is no chart. They count in the totals above.";
  const held = start ? ` The database runs ${between(start, end)}.` : "";
  return [`No posts in this view.${held} `, link("a", reset(), {}, "Show everything")];
}

byId("every").addEventListener("change", (event) => go({ every: event.target.value }));
new ResizeObserver(() => redraw()).observe(byId("chart"));
