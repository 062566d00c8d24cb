// Draws the lines, bands, bars and axes. Plotly reads markup in its labels, so it is given
// numbers and dates alone: names and causes go into the page through dom.js.

import { DAY, MINUTE, clock, day, month } from "./format.js";

export const MARGIN = { l: 42, r: 8, t: 14, b: 26 };
const TICK_STEPS = [1, 5, 15, 30, 60, 180, 360, 720].map((minutes) => minutes * MINUTE);

const library = new Promise((onload) => {
  document.head.append(Object.assign(document.createElement("script"), { src: "plotly.js", onload }));
});

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

/** Each series has a `tone` and `periods`, which line up with `slots`. */
export async function plot(node, slots, series) {
  await library;
  if (!node.clientWidth) return;
  const x = slots.map(({ start, end }) => (start + end) / 2);
  const [start, end] = [slots[0].start, slots.at(-1).end];
  const grid = { gridcolor: colour("line"), zerolinecolor: colour("neutral"), ticklabelstandoff: 6 };
  const traces = [band, line, volume].flatMap((draw) =>
    series.flatMap(({ tone, periods }) => draw(x, periods, colour(tone), slots, series.length)));
  const busiest = Math.max(...slots.map((_, n) => series.reduce((sum, s) => sum + s.periods[n].posts, 0)));
  await window.Plotly.react(node, traces, {
    width: node.clientWidth,
    height: node.clientHeight,
    margin: { ...MARGIN, autoexpand: false },
    font: { family: getComputedStyle(node).fontFamily, size: 11, color: colour("muted") },
    paper_bgcolor: "#00000000",
    plot_bgcolor: "#00000000",
    showlegend: false,
    barmode: "stack",
    xaxis: {
      type: "linear", range: [start, end], anchor: "y2", showgrid: false, zeroline: false,
      tickangle: 0, ticklabelstandoff: 5, ticklabeloverflow: "hide past div",
      ...ticks(start, end, Math.max(node.clientWidth / 90, 4.5)),
    },
    yaxis: {
      ...grid, domain: [0.33, 1], range: [-1.04, 1.04],
      tickvals: [-1, -0.5, 0, 0.5, 1], ticktext: ["−1", "−0.5", "0", "+0.5", "+1"],
    },
    yaxis2: { ...grid, domain: [0, 0.22], range: [0, Math.max(busiest * 1.05, 4)], nticks: 3, tickformat: "~s" },
    annotations: [{
      text: "Posts", x: 0, y: 0.225, xref: "paper", yref: "paper", xanchor: "left", yanchor: "bottom",
      showarrow: false, font: { size: 12, weight: 600, color: colour("ink") },
    }],
  }, { staticPlot: true });
}

/** The 95% interval: an outline around each run of periods with posts. */
function band(x, periods, tone, slots, bands) {
  const runs = [[]], outline = { x: [], y: [] };
  periods.forEach((period, n) => (period.posts ? runs.at(-1).push(n) : runs.push([])));
  for (const run of runs.filter((run) => run.length)) {
    const [only] = run, reach = (slots[only].end - slots[only].start) / 4;
    const points = run.length > 1 ? run.map((n) => [x[n], n]) : [[x[only] - reach, only], [x[only] + reach, only]];
    for (const [side, edge] of [[1, points], [-1, points.toReversed()]]) {
      for (const [time, n] of edge) {
        outline.x.push(time);
        outline.y.push(Math.max(-1, Math.min(1, periods[n].net + side * periods[n].margin)));
      }
    }
    outline.x.push(null);
    outline.y.push(null);
  }
  return { ...outline, mode: "none", fill: "toself", fillcolor: tone + (bands > 2 ? "12" : "22") };
}

/** No line where there are no posts, and a dotted one with open points where some were missed. */
function line(x, periods, tone) {
  const whole = periods.map((period) => (period.gap ? null : period.net));
  const alone = (n) => whole[n] !== null && (whole[n - 1] ?? null) === null && (whole[n + 1] ?? null) === null;
  return [
    {
      x, y: periods.map((period) => period.net), mode: "lines+markers",
      line: { color: tone, width: 1, dash: "dot" },
      marker: { color: tone, symbol: "circle-open", size: periods.map((p) => (p.gap ? 6 : 0)), opacity: 1 },
    },
    {
      x, y: whole, mode: "lines+markers", line: { color: tone, width: 2 },
      marker: { color: tone, size: whole.map((_, n) => (alone(n) ? 6 : 0)), opacity: 1, line: { width: 0 } },
    },
  ];
}

/** A bar is paler where the range cuts its period short. */
function volume(x, periods, tone, slots) {
  return {
    type: "bar", x, y: periods.map((period) => period.posts), yaxis: "y2",
    width: slots.map(({ start, end }) => (end - start) * 0.78),
    marker: { color: slots.map(({ cut }) => tone + (cut ? "55" : "cc")), line: { width: 0 } },
  };
}

/** Round times on the reader's own clock. The axis counts milliseconds, so no hour comes twice. */
function ticks(start, end, most) {
  const least = (end - start) / most, step = TICK_STEPS.find((size) => size >= least);
  const first = new Date(start), [year, firstMonth, date] = [first.getFullYear(), first.getMonth(), first.getDate()];
  const days = Math.ceil(least / DAY), months = Math.ceil(days / 30);
  const nth = (n) =>
    step ? new Date(year, firstMonth, date, 0, (n * step) / MINUTE)
    : days < 25 ? new Date(year, firstMonth, date + n * days)
    : new Date(year, firstMonth + n * months);
  const times = [];
  for (let n = 0; nth(n) < end; n++) if (nth(n) >= start) times.push(nth(n));
  const atMidnight = (time) => !time.getHours() && !time.getMinutes();
  const label = (time) => (days >= 25 ? month : !step || atMidnight(time) ? day : clock)(time);
  return { tickvals: times.map(Number), ticktext: times.map(label) };
}
