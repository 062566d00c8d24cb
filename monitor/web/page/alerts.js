// The alerts of the range, newest first. Each leads to the posts behind it.

import { byId, dot, element, fill } from "./dom.js";
import { between, count, keywordName, percent } from "./format.js";
import { iso, link } from "./view.js";

const KINDS = { surge: "surge in volume", swing: "swing to the negative" };
const LISTED = 50;

export const alertTitle = ({ keyword, kind }) => [
  element("bdi", {}, keywordName(keyword)), `: ${KINDS[kind]}`,
];

export function showAlerts(alerts) {
  fill(
    byId("alerts"),
    alerts.slice(-LISTED).reverse().map(row),
    alerts.length > LISTED && element("li.muted", {}, `${count(alerts.length - LISTED)} earlier ones`),
    !alerts.length && element("li.muted", {}, "None in this range."),
  );
}

function row(alert) {
  const { keyword, source, started_at, ended_at } = alert;
  const posts = { keyword, from: iso(started_at), to: iso(ended_at), search: null, sentiment: null };
  return element("li", { "data-key": keyword + alert.raised_at },
    element("p", {}, dot("negative"), link("a", posts, { "data-reveal": "feed" }, element("b", {}, alertTitle(alert)))),
    element("p", {},
      `${percent(alert.negative)} negative against ${percent(alert.expected_negative)} expected, ` +
      `from ${count(alert.authors)} authors against ${count(alert.expected_authors)}.`),
    element("p.muted", {}, `${between(started_at, ended_at)} · ${source}`),
  );
}
