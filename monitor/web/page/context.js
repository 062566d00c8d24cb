// What a reader should know beside the figures: the caveats, and the mood in each language.

import { follow, get } from "./api.js";
import { byId, element, fill, fillOrHide, fillSelect } from "./dom.js";
import { giveOrTake, keywordName, languageName, plural, signed } from "./format.js";
import { go, link, parameters, view } from "./view.js";

const LISTED = 12; // rows of a language and a keyword

export function followCaveats(report) {
  follow({
    question: () => parameters("keyword"),
    load: (signal) => get("caveats", parameters("keyword"), signal),
    // The cards say for themselves whether they are audited.
    show: (caveats) => fillOrHide(byId("caveats"), caveats.filter(({ kind }) => kind !== "audit").map(caveat)),
    report,
    seconds: 30,
  });
}

const caveat = ({ message }) =>
  element("li", {}, message.split("`").map((part, n) => (n % 2 ? element("code", {}, part) : part)));

export function followLanguages(report) {
  const question = () => new URLSearchParams([...parameters("keyword")].filter(([name]) => name !== "lang"));
  follow({
    panel: byId("languages"),
    question,
    load: (signal) => get("languages", question(), signal),
    show: showLanguages,
    report,
    seconds: 30,
  });
}

function showLanguages(totals) {
  const rows = totals.filter(({ posts }) => posts).sort((a, b) => b.posts - a.posts);
  const chosen = view().get("lang") ?? "", codes = new Set(["", ...rows.map((row) => row.language), chosen]);
  fillSelect(byId("lang"), [...codes].map((code) => [code, code ? languageName(code) : "All languages"]), chosen);
  byId("lang").hidden = byId("languages").parentElement.hidden = codes.size < 3 && !chosen;
  fill(byId("languages"), [...Map.groupBy(rows.slice(0, LISTED), (row) => row.language)].map(([lang, each]) =>
    element("li", { "data-key": lang },
      link("a", { lang }, {}, element("b", {}, languageName(lang))),
      each.map(({ keyword, net, margin, posts }) => element("p.split.muted", {},
        element("bdi", {}, keywordName(keyword)),
        element("span", {}, `${signed(net)} ${giveOrTake(margin)} · ${plural(posts, "post")}`))),
    )));
}

byId("lang").addEventListener("change", (event) => go({ lang: event.target.value }));
