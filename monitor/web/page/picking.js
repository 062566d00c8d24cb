// What lies over the plot: gaps, alerts, and the period under the pointer or the arrow keys.

import { alertTitle } from "./alerts.js";
import { byId, dot, element, fill, fillOrHide } from "./dom.js";
import { between, giveOrTake, keywordName, plural, signed } from "./format.js";
import { go, iso, picked } from "./view.js";

const chart = byId("chart"), marks = byId("marks"), tip = byId("tip");
let slots = [], series = [], gaps = [], alerts = [];
let cursor = null, anchor = null; // places in `slots`; the anchor is where a drag began

export function aimAt(newSlots, newSeries, timeline) {
  const spanned = (item, from, to) => ({ ...item, from: Date.parse(from), to: Date.parse(to) });
  [slots, series] = [newSlots, newSeries];
  gaps = timeline.gaps.map((gap) => spanned(gap, gap.start, gap.end));
  alerts = timeline.alerts.map((alert) => spanned(alert, alert.started_at, alert.ended_at));
  if (anchor >= slots.length) anchor = null;
  move(cursor);
}

/** How far across the plot a time lies, from 0 to 1. */
function across(time) {
  const [start, end] = [slots[0].start, slots.at(-1).end];
  return Math.max(0, Math.min(1, (time - start) / (end - start)));
}

function mark(kind, { from, to }) {
  const style = `left: ${100 * across(from)}%; right: ${100 - 100 * across(to)}%`;
  return across(from) < 1 && across(to) > 0 && element(`div.mark.${kind}`, { style });
}

function aimed() {
  const [first, last] = [Math.min(cursor, anchor ?? cursor), Math.max(cursor, anchor ?? cursor)];
  return { from: slots[first].from, to: slots[last].to };
}

function move(place) {
  cursor = place === null ? null : Math.max(0, Math.min(slots.length - 1, place));
  fill(
    marks,
    merged(gaps).map((gap) => mark("gap", gap)),
    alerts.map((alert) => mark("alert", alert)),
    picked() && mark("picked", picked()),
    cursor !== null && mark("cursor", aimed()),
  );
  fillOrHide(tip, cursor !== null && figures(slots[cursor]));
  if (cursor === null) return;
  const x = (time) => marks.offsetLeft + across(time) * marks.clientWidth, { start, end } = slots[cursor];
  const left = across(start) < 0.5 ? x(end) + 10 : x(start) - 10 - tip.offsetWidth;
  tip.style.left = `${Math.max(0, Math.min(left, chart.clientWidth - tip.offsetWidth))}px`;
}

/** Gaps that no eye could tell apart become one, so that a year of them stays quick. */
function merged(spans) {
  const found = [];
  for (const { from, to } of spans) {
    const last = found.at(-1);
    if (last && across(from) - across(last.to) < 0.002) last.to = Math.max(last.to, to);
    else found.push({ from, to });
  }
  return found;
}

function figures(slot) {
  const touches = ({ from, to }) => from < slot.end && to > slot.start;
  const causes = new Set(gaps.filter(touches).map((gap) => `Gap on ${gap.source}: ${gap.cause}`));
  return [
    element("b", {}, between(slot.from, slot.to)),
    series.map(({ keyword, tone, periods }) => {
      const { posts, net, margin, gap } = periods[cursor];
      const mood = posts ? `${signed(net)} ${giveOrTake(margin)} · ${plural(posts, "post")}` : gap ? "unknown" : "no posts";
      return element("p.split", {},
        element("span", {}, dot(tone), element("bdi", {}, keywordName(keyword))),
        element("span", {}, mood, posts > 0 && gap && ", some missed"));
    }),
    alerts.filter(touches).slice(0, 3).map((alert) => element("p", {}, element("span.key.alert"), alertTitle(alert))),
    [...causes].slice(0, 3).map((cause) => element("p.muted", {}, cause)),
  ];
}

/** Picking the picked period again lets go of it. */
function pick() {
  const { from, to } = aimed(), again = picked()?.from === from && picked().to === to;
  anchor = null;
  go(again ? { from: null, to: null } : { from: iso(from), to: iso(to) });
}

function placeOf({ clientX }) {
  const { left, width } = marks.getBoundingClientRect();
  return slots.findLastIndex(({ start }) => across(start) <= (clientX - left) / width);
}

function leave() {
  anchor = null;
  if (slots.length) move(null);
}

chart.addEventListener("pointermove", (event) => slots.length && move(placeOf(event)));
chart.addEventListener("pointerdown", (event) => {
  if (event.button || !slots.length) return;
  chart.setPointerCapture(event.pointerId);
  move(placeOf(event));
  anchor = cursor;
});
chart.addEventListener("pointerup", () => anchor !== null && pick());
chart.addEventListener("pointerleave", (event) => event.pointerType === "touch" || leave());
chart.addEventListener("pointercancel", leave);
chart.addEventListener("blur", leave);
chart.addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey || !slots.length) return;
  const here = cursor ?? slots.length;
  const place = { ArrowLeft: here - 1, ArrowRight: here + 1, Home: 0, End: slots.length }[event.key];
  if (place !== undefined) {
    anchor = event.shiftKey ? (anchor ?? cursor) : null;
    move(place);
  } else if ((event.key === "Enter" || event.key === " ") && cursor !== null) pick();
  else if (event.key === "Escape") go({ from: null, to: null });
  else return;
  event.preventDefault();
});
