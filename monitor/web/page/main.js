// Ties each panel to the requests that feed it.

import { followArming, followCauses, showAlerts } from "./alerts.js";
import { follow, get } from "./api.js";
import { showChart } from "./chart.js";
import { offerComparison } from "./compare.js";
import { followCaveats, followLanguages } from "./context.js";
import { byId } from "./dom.js";
import { chooseKeywords, showKeywords } from "./keywords.js";
import { followPosts } from "./posts.js";
import { reporter, showStatus } from "./status.js";
import { followAuthors, followThemes } from "./themes.js";
import { showExports, showToolbar } from "./toolbar.js";
import { parameters } from "./view.js";

let status, started = false;

byId("unloaded").remove();

follow({
  question: () => "",
  load: (signal) => get("status", null, signal),
  show(answer) {
    status = answer;
    showStatus(status);
    showToolbar(status);
    if (!started && status.keywords.length) startPanels();
  },
  report: reporter("status"),
  seconds: 5,
});

function startPanels() {
  started = true;
  follow({
    panel: byId("chart"),
    question: () => parameters("keyword", "every"),
    async load(signal) {
      const totals = await get("totals", parameters(), signal);
      const colours = chooseKeywords(totals, status);
      const asked = parameters("every");
      for (const keyword of colours.keys()) asked.append("keyword", keyword);
      const [timeline, alerts] = await Promise.all([
        get("timeline", asked, signal),
        get("alerts", parameters("keyword"), signal),
      ]);
      return { totals, colours, timeline, alerts };
    },
    show({ totals, colours, timeline, alerts }) {
      showKeywords(totals, colours, status);
      showChart(timeline, totals, colours, status);
      showAlerts(alerts);
      showExports(timeline);
      offerComparison([...new Set([...colours.keys(), ...status.keywords])], reporter("compare"));
    },
    report: reporter("overview"),
    seconds: 5,
  });
  followPosts(reporter("posts"), status);
  followCaveats(reporter("caveats"));
  followLanguages(reporter("languages"));
  followThemes(reporter("themes"));
  followAuthors(reporter("authors"));
  followArming(reporter("arming"));
  followCauses(reporter("causes"));
}
