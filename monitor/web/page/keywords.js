// A card for each keyword, side by side. A click adds it to the view, or takes it out.

import { byId, dot, element, fill } from "./dom.js";
import { giveOrTake, keywordName, percent, plural, signed } from "./format.js";
import { link, view } from "./view.js";

const COLOURS = [0, 1, 2, 3, 4, 5, 6, 7].map((number) => `series-${number}`);
const SIDES = ["negative", "neutral", "positive"];
const CHARTED = 4; // unless more are chosen, up to one for each colour
const MORE_LABELS = 100; // that `margin_if_audited` reckons with
const FIRST_CARDS = matchMedia("(max-width: 600px)").matches ? CHARTED : 6;
const remembered = new Map();
let order = [], expanded = false, shown;

const same = (one, other) => one.toLowerCase() === other.toLowerCase();

/** The keywords to chart, each with its colour: the chosen ones, or else the busiest. */
export function chooseKeywords(totals, status) {
  const known = [...new Set([...totals.map((row) => row.keyword), ...status.keywords])];
  const chosen = view().getAll("keyword").map((name) => known.find((k) => same(k, name)) ?? name);
  const charted = chosen.length ? chosen.slice(0, COLOURS.length) : known.slice(0, CHARTED);
  const colours = new Map();
  // Those that have had a colour go first, so that they keep it.
  for (const keyword of charted.toSorted((a, b) => remembered.has(b) - remembered.has(a))) {
    const own = remembered.get(keyword) ?? COLOURS[known.indexOf(keyword)];
    const free = [own, ...COLOURS].find((colour) => colour && ![...colours.values()].includes(colour));
    colours.set(keyword, free);
    remembered.set(keyword, colours.get(keyword));
  }
  return colours;
}

export function showKeywords(totals, colours, status) {
  shown = [totals, colours, status];
  const chosen = view().getAll("keyword"), rows = new Map(totals.map((row) => [row.keyword, row]));
  const names = [...new Set([...rows.keys(), ...(chosen.length ? colours.keys() : [])])];
  // Cards do not change places under the pointer.
  const held = byId("keywords").matches(":hover, :focus-within") ? order : [];
  order = [...new Set([...held.filter((name) => names.includes(name)), ...names])];
  const visible = order.filter((name, place) => expanded || place < FIRST_CARDS || colours.has(name));
  fill(
    byId("keywords"),
    visible.map((name) => card(name, rows.get(name), colours.get(name), chosen, names.length, status)),
    (expanded || visible.length < order.length) &&
      element("button", {}, expanded ? "Show fewer" : `Show all ${order.length} keywords`),
  );
}

function card(keyword, row, colour, chosen, rivals, { writable }) {
  const others = chosen.filter((name) => !same(name, keyword));
  const isChosen = others.length < chosen.length;
  const choice = { "aria-current": isChosen && "true", title: isChosen ? "Take this keyword out of the view" : "Show this keyword" };
  const voice = row && rivals > 1 ? ` · ${percent(row.share_of_voice)} of voice` : "";
  return element("div.card.keyword", { "data-key": keyword, style: `--tone: var(--${colour ?? "neutral"})` },
    element("div.split", {},
      element("h2", {}, link("a", { keyword: isChosen ? others : [...others, keyword] }, choice, dot(), element("bdi", {}, keywordName(keyword)))),
      element("span.muted", {}, plural(row?.posts ?? 0, "post") + voice),
    ),
    row?.posts > 0 && [
      element("p", {},
        element("span.net", {}, signed(row.net)),
        element("span.muted", {}, ` net ${giveOrTake(row.margin)}${row.gap ? " · has a gap" : ""}`),
      ),
      element("div.shares", {}, SIDES.map((side) => element(`span.${side}`, { style: `flex: ${row[side]}` }))),
      element("p.split.muted", {}, SIDES.map((side) => element("span", {}, `${percent(row[side])} ${side}`))),
      element("p.standing.muted", {}, element("span", {}, standing(row)), writable && auditLink(keyword)),
    ],
  );
}

function standing({ posts, audited, off_topic, margin, margin_if_audited, repeats }) {
  const more = `${Math.min(posts, MORE_LABELS)} ${audited ? "more" : "labels"}`;
  return [
    audited ? `Audited with ${plural(audited, "label")}` : off_topic === null ? "Not audited" : "Corrected by an audit of other posts",
    margin_if_audited !== null && margin_if_audited < Math.min(margin - 0.01, 1) && `${more} would give ±\u00a0${margin_if_audited.toFixed(2)}`,
    off_topic >= 0.005 && `${percent(off_topic)} off topic`,
    repeats > 0 && `${plural(repeats, "repeat")} left out`,
  ].filter(Boolean).join(" · ");
}

const auditLink = (keyword) => element("a.audit",
  { href: `audit.html?${new URLSearchParams([["audit", keyword], ...view()])}`, "aria-label": `Audit ${keywordName(keyword)}` }, "Audit");

byId("keywords").addEventListener("click", (event) => {
  if (!event.target.matches("button")) return;
  expanded = !expanded;
  showKeywords(...shown);
});
