// What the posts are about, and who is heard. A theme leads to exactly its posts.

import { follow, get } from "./api.js";
import { byId, dot, element, fill } from "./dom.js";
import { compact, count, percent, plural, signed } from "./format.js";
import { link, pickedParameters, view } from "./view.js";

const opened = new Set(); // the themes whose examples are shown
let shown;

export const postsOf = ({ theme, phrases }) => ({ theme, phrase: phrases, search: null });

/** Among posts of one sentiment, it would say nothing. */
const mood = (net) => net !== null && !view().has("sentiment") &&
  [dot(net < -0.1 ? "negative" : net > 0.1 ? "positive" : "neutral"), signed(net)];

export function followThemes(report) {
  const question = () => pickedParameters("keyword", "sentiment");
  follow({
    panel: byId("themes"),
    question,
    load: (signal) => get("themes", question(), signal),
    show: showThemes,
    report,
    seconds: 30,
  });
}

export function followAuthors(report) {
  const question = () => pickedParameters("keyword", "sentiment", "search", "phrase");
  follow({
    panel: byId("authors"),
    question,
    load: (signal) => get("authors", question(), signal),
    show: (authors) => fill(byId("authors"), authors.length ? authors.map(author) : element("li.muted", {}, "None is named.")),
    report,
    seconds: 30,
  });
}

function showThemes(answer) {
  const { themes, posts, covered, sampled } = (shown = answer);
  const side = view().get("sentiment")?.toLowerCase() ?? "stored";
  const largest = Math.max(...themes.map(({ share }) => share));
  const compared = themes.some(({ change }) => change !== null);
  const headings = ["Posts", !view().has("sentiment") && "Net", compared && "Change"];
  fill(
    byId("themes"),
    themes.length > 0 && element("li.theme.headings.muted", { "aria-hidden": "true" },
      element("span"), element("span"), headings.map((heading) => element("span.figure", {}, heading))),
    themes.map((theme) => row(theme, largest, sampled)),
  );
  fill(
    byId("themes-note"),
    themes.length
      ? `These cover ${percent(covered)} of ${plural(posts, `${side} post`)}. A post can be in several.`
      : `No theme stands out in ${plural(posts, `${side} post`)}.`,
    sampled && " Counts are estimated from a sample.",
    compared && " Change is in share, on the period before.",
  );
}

function row(found, largest, sampled) {
  const { theme, phrases, posts, share, net, change, rising, examples } = found;
  const points = Math.round(100 * change), isOpen = opened.has(theme);
  const chosen = view().get("theme") === theme;
  return element("li.theme", { "data-key": theme },
    link("a.name", postsOf(found), { "data-reveal": "feed", "aria-current": chosen && "true", dir: "auto" }, theme),
    element("span.meter", {}, element("span", { style: `width: ${(100 * share) / largest || 0}%` })),
    element("span.figure", {}, `${sampled ? "≈ " : ""}${plural(posts, "post")} `, element("span.muted", {}, `· ${percent(share)}`)),
    element("span.figure", { title: "Net sentiment" }, mood(net)),
    element(`span.figure.${rising ? "rising" : "muted"}`, {},
      change !== null && `${rising ? "▲ " : ""}${points < 0 ? "−" : points ? "+" : ""}${Math.abs(points)} pts`),
    element("button.unfold", { "aria-expanded": String(isOpen), "aria-label": `Examples of ${theme}` }),
    isOpen && element("div.examples", {},
      examples.map(({ text }) => element("blockquote", { dir: "auto" }, text)),
      element("p.muted", {}, "Phrases: ", element("bdi", {}, phrases.join(", ")))),
  );
}

function author({ author, source, posts, reach, followers, net }) {
  const facts = [plural(posts, "post"), reach > 0 && `reach ${count(reach)}`, followers !== null && `${compact(followers)} followers`];
  return element("li", { "data-key": `${source} ${author}` },
    element("p.split", {}, element("bdi", { title: `On ${source}` }, author), element("span", { title: "Net sentiment" }, mood(net))),
    element("p.muted", {}, facts.filter(Boolean).join(" · ")),
  );
}

byId("themes").addEventListener("click", ({ target }) => {
  if (!target.matches("button")) return;
  const theme = target.parentElement.dataset.key;
  if (!opened.delete(theme)) opened.add(theme);
  showThemes(shown);
});
