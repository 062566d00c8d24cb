// Draws the lines, bands, bars and axes. Everything is placed in percent, so it fits any width.

import { element, fill } from "./dom.js";
import { DAY, MINUTE, clock, compact, day, month, wallTime } from "./format.js";

const ROUND = [1, 5, 15, 30, 60, 120, 180, 360, 720].map((minutes) => minutes * MINUTE);
const LEVELS = [[1, "+1"], [0.5, "+0.5"], [0, "0"], [-0.5, "−0.5"], [-1, "−1"]];
const MOOD_HEIGHT = 66, VOLUME_HEIGHT = 22;

const moodY = (net) => (MOOD_HEIGHT * (1 - Math.max(-1, Math.min(1, net)))) / 2;
const through = (points) => `M${points.map((point) => point.map((n) => n.toFixed(2))).join("L")}`;
const path = (kind, tone, pieces) =>
  pieces.length > 0 && element(`svg:path.${kind}`, { d: pieces.join(""), style: tone && `--tone: var(--${tone})` });

/** Each series has a `tone` and `periods`, which line up with `slots`. */
export function plot(node, slots, series) {
  const [start, end] = [slots[0].start, slots.at(-1).end];
  const x = (time) => (100 * (time - start)) / (end - start);
  const within = (n, part) => x(slots[n].start + part * (slots[n].end - slots[n].start));
  const stacked = (n, count) => series.slice(0, count).reduce((sum, { periods }) => sum + periods[n].posts, 0);
  const top = roundUp(Math.max(...slots.map((_, n) => stacked(n, series.length))));
  const volumeY = (posts) => 100 - (VOLUME_HEIGHT * posts) / top;
  const levels = [
    ...LEVELS.map(([net, label]) => [moodY(net), label]),
    ...[top, top / 2, 0].map((posts) => [volumeY(posts), compact(posts)]),
  ];
  const rule = (y) => through([[0, y], [100, y]]);

  function band({ tone, periods }) {
    return path("band", tone, runs(periods, (period) => period.posts).map((run) => {
      const places = run.length > 1 ? run.map((n) => [n, 0.5]) : [[run[0], 0.25], [run[0], 0.75]];
      const edge = (side) =>
        places.map(([n, part]) => [within(n, part), moodY(periods[n].net + side * periods[n].sampling_margin)]);
      return through([...edge(1), ...edge(-1).reverse()]);
    }));
  }

  /** No line where there are no posts, and a dotted one with open points where some were missed. */
  function line({ tone, periods }) {
    const point = (n) => [within(n, 0.5), moodY(periods[n].net)];
    const joined = (run) => through(run.map(point)), spot = (n) => `${through([point(n)])}h0.001`;
    const whole = runs(periods, ({ posts, gap }) => posts && !gap);
    const partial = runs(periods, ({ posts, gap }) => posts && gap).flat().map(spot);
    return [
      partial.length > 0 && path("line.dotted", tone, runs(periods, ({ posts }) => posts).map(joined)),
      path("line", tone, whole.map(joined)),
      path("point", tone, [...whole.filter((run) => run.length === 1).flat().map(spot), ...partial]),
      path("point.hollow", tone, partial),
    ];
  }

  /** A bar is paler where the range cuts its period short. */
  function bars({ tone, periods }, place) {
    const bar = (n) => {
      const [left, right] = [within(n, 0.11), within(n, 0.89)];
      const [foot, head] = [volumeY(stacked(n, place)), volumeY(stacked(n, place + 1))];
      return through([[left, foot], [left, head], [right, head], [right, foot]]);
    };
    const drawn = (cut) => runs(periods, ({ posts }, n) => posts && slots[n].cut === cut).flat().map(bar);
    return [path("bars", tone, drawn(false)), path("bars.cut", tone, drawn(true))];
  }

  fill(
    node,
    element("svg:svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", style: `--bands: ${series.length}` },
      path("grid", null, levels.map(([y]) => rule(y))),
      path("grid.zero", null, [rule(moodY(0)), rule(100)]),
      series.map(band), series.map(line), series.map(bars)),
    levels.map(([y, label]) => element("span.level", { style: `top: ${y}%` }, label)),
    element("b", { style: `bottom: ${VOLUME_HEIGHT}%` }, "Posts"),
    ticks(slots, Math.max(4.5, Math.min(10, node.clientWidth / 80)))
      .map(([time, label]) => element("span.tick", { style: `left: ${x(time)}%` }, label)),
  );
}

/** The places of each unbroken run of periods that pass the test. */
function runs(periods, passes) {
  const found = [[]];
  periods.forEach((period, n) => (passes(period, n) ? found.at(-1).push(n) : found.push([])));
  return found.filter((run) => run.length);
}

/** To a number whose half is round too. */
function roundUp(number) {
  const unit = Math.max(2, 10 ** Math.floor(Math.log10(number / 2)));
  return Math.max(2, Math.ceil(number / unit) * unit);
}

/** Periods' starts, at round times on the view's clock where there are such. */
function ticks(slots, most) {
  const starts = slots.map((slot) => slot.start), length = slots.at(-1).end - starts[0];
  const unit = ROUND.find((size) => size >= length / most) ?? DAY;
  const round = starts.filter((time) => wallTime(time) % unit === 0);
  const times = round.length > 1 ? round : starts, stride = Math.ceil(times.length / most);
  const label = (time) => (length > 31 * most * DAY ? month : wallTime(time) % DAY ? clock : day)(time);
  return times.filter((_, n) => n % stride === 0).map((time) => [time, label(time)]);
}
