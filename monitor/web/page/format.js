// Numbers and times, in the reader's own locale and time zone.

export const MINUTE = 60_000, HOUR = 60 * MINUTE, DAY = 24 * HOUR;

const dates = (options) => new Intl.DateTimeFormat(undefined, options);
const DATE = { month: "short", day: "numeric" }, TIME = { hour: "numeric", minute: "2-digit" };
const thisYear = dates({ ...DATE, ...TIME }), anyYear = dates({ year: "numeric", ...DATE, ...TIME });
const formatFor = (date) => (date.getFullYear() === new Date().getFullYear() ? thisYear : anyYear);

export const clock = dates(TIME).format;
export const day = dates(DATE).format;
export const month = dates({ year: "numeric", month: "short" }).format;
export const moment = (time) => formatFor(new Date(time)).format(new Date(time));
export const between = (start, end) =>
  formatFor(new Date(start)).formatRange(new Date(start), new Date(end));

export const count = (number) => Math.round(number).toLocaleString();
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const percent = (share) => `${Math.round(share * 100)}%`;
export const capital = (text) => text[0].toUpperCase() + text.slice(1);
export const keywordName = (keyword) => (keyword === "*" ? "All posts" : keyword);

export function signed(number) {
  const size = Math.abs(number).toFixed(2);
  return size === "0.00" ? size : (number < 0 ? "−" : "+") + size;
}

export function duration(seconds) {
  const units = [[86_400, "day"], [3600, "hour"], [60, "minute"]];
  const [size, unit] = units.find(([size]) => seconds >= size) ?? [1, "second"];
  return plural(Math.round(seconds / size), unit);
}
