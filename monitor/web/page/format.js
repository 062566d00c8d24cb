// Numbers in the reader's own locale, and times on the view's clock.

import { zone } from "./view.js";

export const MINUTE = 60_000, HOUR = 60 * MINUTE, DAY = 24 * HOUR;

const DATE = { month: "short", day: "numeric" }, TIME = { hour: "numeric", minute: "2-digit" };
const SORTABLE = { dateStyle: "short", timeStyle: "medium" };
const made = new Map(); // a format is slow to make

function dates(options, timeZone = zone(), locale = undefined) {
  const key = JSON.stringify([options, timeZone, locale]);
  if (!made.has(key)) made.set(key, new Intl.DateTimeFormat(locale, { ...options, timeZone }));
  return made.get(key);
}

function momentsLike(time, timeZone) {
  const isThisYear = new Date(time).getFullYear() === new Date().getFullYear();
  return dates({ ...DATE, ...TIME, year: isThisYear ? undefined : "numeric" }, timeZone);
}

export const clock = (time) => dates(TIME).format(time);
export const day = (time) => dates(DATE).format(time);
export const month = (time) => dates({ year: "numeric", month: "short" }).format(time);
export const moment = (time, timeZone) => momentsLike(time, timeZone).format(new Date(time));
export const between = (start, end, timeZone) =>
  momentsLike(start, timeZone).formatRange(new Date(start), new Date(end));

/** What the view's clock reads at a time, as though that were UTC. Swedish dates are ISO's. */
export const wallTime = (time) => Date.parse(`${dates(SORTABLE, zone(), "sv").format(time).replace(" ", "T")}Z`);

/** The same for a time in the URL, where one with no offset is on that clock already. NaN for an age. */
export function typedWallTime(text) {
  const [, date, time, offset] = /^(\d{4}-\d\d-\d\d)(?:[T ]([\d:.]+)(.+)?)?$/i.exec(text) ?? [];
  const parsed = date ? Date.parse(`${date}T${time ?? "00:00"}${offset ?? "Z"}`) : NaN;
  return offset && !Number.isNaN(parsed) ? wallTime(parsed) : parsed;
}

export const count = (number) => Math.round(number).toLocaleString();
export const compact = new Intl.NumberFormat(undefined, { notation: "compact" }).format;
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const percent = (share) => `${Math.round(share * 100)}%`;
export const capital = (text) => text[0].toUpperCase() + text.slice(1);
export const keywordName = (keyword) => (keyword === "*" ? "All posts" : keyword);

export function languageName(code) {
  try {
    return new Intl.DisplayNames("en", { type: "language" }).of(code);
  } catch {
    return code;
  }
}

export function signed(number) {
  const size = Math.abs(number).toFixed(2);
  return size === "0.00" ? size : (number < 0 ? "−" : "+") + size;
}

/** An interval as wide as the whole scale says nothing. */
export const giveOrTake = (margin) => (margin < 1 ? `± ${margin.toFixed(2)}` : "(too few to tell)");

export function duration(seconds) {
  const units = [[86_400, "day"], [3600, "hour"], [60, "minute"]];
  const [size, unit] = units.find(([size]) => seconds >= size) ?? [1, "second"];
  return plural(Math.round(seconds / size), unit);
}
