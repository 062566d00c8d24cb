// The alerts of the range, newest first. Each leads to the posts behind it.

import { follow, get } from "./api.js";
import { byId, dot, element, fill } from "./dom.js";
import { between, capital, clock, count, keywordName, percent } from "./format.js";
import { postsOf } from "./themes.js";
import { iso, link, parameters, view } from "./view.js";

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

/** No alert is no sign of calm unless one could have been raised. */
export function followArming(report) {
  const question = () => new URLSearchParams([...view()].filter(([name]) => ["keyword", "source"].includes(name)));
  const words = ({ armed, armed_at, reason }) =>
    armed ? "armed" : `not armed${armed_at ? ` before ${clock(Date.parse(armed_at))}` : ""}: ${reason}`;
  follow({
    question,
    load: (signal) => get("arming", question(), signal),
    show(armings) {
      const groups = [...Map.groupBy(armings, words)];
      const some = (each) => each.slice(0, 5).map(({ keyword }) => keywordName(keyword)).join(", ") + (each[5] ? "…" : "");
      const unwatched = !groups.length && element("li.muted", {},
        "Not armed: no live source has run here. ", element("code", {}, "monitor alerts --detect"), " searches stored posts.");
      fill(byId("arming"), unwatched, groups.map(([state, each]) => element("li", {},
        dot(each[0].armed ? "positive" : "warning"),
        groups.length > 1 ? [element("bdi", {}, some(each)), `: ${state}.`] : `${capital(state)}.`)));
    },
    report,
    seconds: 10,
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
      `from ${count(alert.authors)} ${alert.named ? "authors" : "posts"} against ${count(alert.expected_authors)}.`),
    theme && element("p", {}, "Theme: ", link("a", { ...all, ...postsOf(theme) }, reveal, element("bdi", {}, theme.theme))),
    element("p.muted", {}, `${between(started_at, ended_at)} · ${source}`),
  );
}
