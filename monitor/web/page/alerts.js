// The alerts of the range, newest first. Each leads to the posts behind it.

import { follow, get } from "./api.js";
import { byId, dot, element, fill } from "./dom.js";
import { between, count, keywordName, percent } from "./format.js";
import { postsOf } from "./themes.js";
import { iso, link, parameters } from "./view.js";

const KINDS = { surge: "surge in volume", swing: "swing to the negative" };
const LISTED = 50;
let alerts, themes = new Map();

const keyOf = ({ keyword, raised_at }) => keyword + raised_at;

export const alertTitle = ({ keyword, kind }) => [
  element("bdi", {}, keywordName(keyword)), `: ${KINDS[kind]}`,
];

export function showAlerts(found) {
  alerts = found;
  fill(
    byId("alerts"),
    alerts.slice(-LISTED).reverse().map(row),
    alerts.length > LISTED && element("li.muted", {}, `${count(alerts.length - LISTED)} earlier ones`),
    !alerts.length && element("li.muted", {}, "None in this range."),
  );
}

export function followCauses(report) {
  follow({
    question: () => parameters("keyword"),
    load: (signal) => get("causes", parameters("keyword"), signal),
    show(causes) {
      themes = new Map(causes.map((cause) => [keyOf(cause), cause.theme]));
      if (alerts) showAlerts(alerts);
    },
    report,
    seconds: 30,
  });
}

function row(alert) {
  const { keyword, source, started_at, ended_at } = alert, theme = themes.get(keyOf(alert));
  const all = { keyword, from: iso(started_at), to: iso(ended_at), search: null, sentiment: null, theme: null, phrase: null };
  const reveal = { "data-reveal": "feed" };
  return element("li", { "data-key": keyOf(alert) },
    element("p", {}, dot("negative"), link("a", all, reveal, element("b", {}, alertTitle(alert)))),
    element("p", {},
      `${percent(alert.negative)} negative against ${percent(alert.expected_negative)} expected, ` +
      `from ${count(alert.authors)} ${alert.named === false ? "posts" : "authors"} against ${count(alert.expected_authors)}.`),
    theme && element("p", {}, "Theme: ", link("a", { ...all, ...postsOf(theme) }, reveal, element("bdi", {}, theme.theme))),
    element("p.muted", {}, `${between(started_at, ended_at)} · ${source}`),
  );
}
