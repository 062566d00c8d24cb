// Two keywords, or one before and after a time, and whether the difference is real.

import { follow, get } from "./api.js";
import { byId, element, fill, fillSelect } from "./dom.js";
import { capital, giveOrTake, keywordName, plural, signed } from "./format.js";
import { forInput } from "./toolbar.js";
import { go, parameters, picked, view } from "./view.js";

const form = byId("comparing");
let keywords = [], followed;

/** With nothing chosen, the first two keywords; or the only one, split at the picked period. */
function sides() {
  const a = view().get("compare") ?? keywords[0];
  const b = view().get("with") ?? keywords.find((keyword) => keyword !== a) ?? a;
  return { a, b, split: view().get("split") ?? (picked() && view().get("from")) };
}

function question() {
  const { a, b, split } = sides();
  return new URLSearchParams([...parameters(), ["keyword", a], a === b ? ["split", split ?? ""] : ["keyword", b]]);
}

/** The first keywords are the likeliest to be wanted. */
export function offerComparison(names, report) {
  keywords = names;
  followed ??= follow({ panel: byId("comparison"), question, load, show, report, seconds: 15 });
  followed.update();
  const { a, b, split } = sides(), choices = [...new Set([...names, a, b])].sort();
  fillSelect(form.compare, choices.map((name) => [name, keywordName(name)]), a);
  fillSelect(form.with, choices.map((name) => [name, name === a ? "Before and after" : keywordName(name)]), b);
  form.split.hidden = a !== b;
  if (document.activeElement !== form.split) form.split.value = forInput(split);
}

/** That there is nothing to compare is this card's news alone. */
async function load(signal) {
  const { a, b, split } = sides();
  const cure = "Choose a time inside the range, with posts on both sides of it.";
  if (a === b && !split) return { cure: "Choose a time, or pick a period in the chart." };
  return get("compare", question(), signal).catch((failure) => {
    if (failure.status !== 400) throw failure;
    return { cure: a === b ? cure : `${capital(failure.message)}.` };
  });
}

function show({ cure, a, b, net_a, net_b, posts_a, posts_b, difference, margin, verdict }) {
  const side = (name, net, posts) => element("p.split.muted", {},
    element("bdi", {}, keywordName(name)), element("span", {}, `${signed(net)} · ${plural(posts, "post")}`));
  fill(byId("comparison"), cure ? element("p.muted", {}, cure) : [
    element("p", {}, element("span.net", {}, signed(difference)), element("span.muted", {}, ` difference ${giveOrTake(margin)}`)),
    element("p", {}, verdict),
    side(a, net_a, posts_a),
    side(b, net_b, posts_b),
  ]);
}

form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("change", ({ target }) => {
  const { a, b } = sides();
  go({ compare: a, with: a === b && target === form.compare ? target.value : b, [target.name]: target.value });
});
