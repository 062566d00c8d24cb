// Asks for labels on random posts, one key each. The server keeps the place, so a reload loses nothing.

import { get, send } from "./api.js";
import { byId, element, fill, fillOrHide } from "./dom.js";
import { capital, giveOrTake, keywordName, plural } from "./format.js";
import { parameters, view } from "./view.js";

const ROUND = 100; // labels that the bar counts up to
const keyword = view().get("audit") ?? "", buttons = [...byId("answers").children];
const times = [...parameters()].filter(([name]) => ["since", "until", "tz"].includes(name));
let waiting = [], labelled = 0, busy = false;

async function draw() {
  ({ posts: waiting, labelled } = await send("draw", { keyword, ...Object.fromEntries(times) }));
  showMargin();
}

async function answer(label) {
  await send("answer", { ...waiting[0], label });
  waiting.shift();
  labelled += 1;
  if (labelled % 5 === 0) showMargin();
}

async function undo() {
  const post = await send("undo", { keyword });
  if (post) waiting.unshift(post);
  labelled -= Boolean(post);
}

/** One step at a time, so that a key never answers a post that has not been shown. */
async function take(step) {
  if (busy) return;
  busy = true;
  let failure;
  try {
    await step();
    if (!waiting.length) await draw();
  } catch (error) {
    failure = error;
  }
  busy = false;
  fillOrHide(byId("trouble"), failure && [capital(failure.message), " ", element("a", { href: "" }, "Reload")]);
  const [post] = waiting;
  fill(byId("post"), post ? post.text : !failure && element("b", {}, "Every post of this range's sample has a label."));
  byId("post").scrollTop = 0;
  fill(byId("standing"), `${plural(labelled, "post")} labelled`);
  byId("progress").max = ROUND * Math.max(1, Math.ceil(labelled / ROUND));
  byId("progress").value = labelled;
  for (const button of buttons) button.disabled = button.value === "undo" ? !labelled : !post;
}

/** The margin alone: to see the mood move would sway the answers. */
async function showMargin() {
  const [row] = await get("totals", [["keyword", keyword], ...times]).catch(() => []);
  fill(byId("margin"), row?.posts > 0 && `Margin ${giveOrTake(row.margin)}`);
}

for (const button of buttons) {
  button.addEventListener("click", () => take(button.value === "undo" ? undo : () => answer(button.value)));
}
addEventListener("keydown", (event) => {
  if (event.repeat || event.altKey || event.ctrlKey || event.metaKey) return;
  buttons.find((button) => button.getAttribute("aria-keyshortcuts") === event.key.toUpperCase())?.click();
});

const back = view();
back.delete("audit");
byId("back").search = back;
fill(byId("keyword"), keywordName(keyword));
if (keyword !== "*") fill(byId("asked"), "How does the author feel about ", element("bdi", {}, keyword), "?");
else fill(byId("asked"), "How does the author feel?");
byId("unloaded").remove();
take(() => {});
