// The words that are rising, and those behind each side. Each leads to its posts.

import { follow, get } from "./api.js";
import { byId, element, fill } from "./dom.js";
import { percent } from "./format.js";
import { link, picked, pickedParameters } from "./view.js";

export function followTerms(report) {
  follow({
    panel: byId("terms"),
    question: () => pickedParameters("keyword"),
    load(signal) {
      const asked = pickedParameters("keyword"), against = picked() ? "day-before" : "earlier";
      return Promise.all([
        get("rising", [...asked, ["against", against]], signal),
        get("sides", asked, signal),
      ]);
    },
    show: ([rising, sides]) => fill(
      byId("terms"),
      group(picked() ? "Rising in this period" : "Rising terms", rising, null, "before"),
      group("Behind the negative", sides.negative.terms, "negative", "of the others"),
      group("Behind the positive", sides.positive.terms, "positive", "of the others"),
    ),
    report,
    seconds: 30,
  });
}

function group(title, terms, sentiment, compared) {
  const chips = terms.map(({ term, share, usual }) => link("a", { search: term, sentiment }, {
    title: `In ${percent(share)} of these posts, against ${percent(usual)} ${compared}`,
    "data-key": term,
    "data-reveal": "feed",
  }, term));
  return [
    element("h2", {}, title),
    element(`p.chips.${sentiment ?? "rising"}`, {},
      chips.length ? chips : element("span.muted", {}, "Nothing stands out.")),
  ];
}
