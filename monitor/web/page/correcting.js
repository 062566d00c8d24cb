// A listed post's verdict, which the user can change.

import { refreshAll, send } from "./api.js";
import { byId, dot, element, fillOrHide } from "./dom.js";
import { capital, keywordName, signed } from "./format.js";

const LABELS = ["negative", "neutral", "positive", "irrelevant"];
const list = byId("posts"), notice = byId("corrected");
let takeBack;

export function verdict({ id, keyword, sentiment, score, user_label, model_sentiment }, writable) {
  const label = user_label ?? sentiment, model = model_sentiment ?? sentiment;
  const data = { "data-id": id, "data-given": user_label ?? "" };
  return element("span.verdict", {},
    dot(label === "irrelevant" ? null : label),
    writable
      ? element("select", { ...data, "aria-label": `Label for ${keywordName(keyword)}`, title: "Correct this label" },
        element("option", { value: "" }, user_label ? "The model's" : capital(model)),
        LABELS.filter((each) => user_label || each !== model).map((value) => element("option", { value }, capital(value))))
      : capital(label),
    user_label ? ` (corrected; the model said ${model})` : ` ${signed(score)}`,
    keyword !== "*" && [" on ", element("bdi", {}, keywordName(keyword))],
  );
}

/** A list's choice is no attribute, so `fill` does not carry it. */
export function showLabels() {
  for (const select of list.querySelectorAll("select")) {
    if (select.value !== select.dataset.given) select.value = select.dataset.given;
  }
}

/** The post may leave the list with its new label, so the way back is kept outside it. */
async function correct(id, label, before) {
  try {
    await send("correct", { id, label: label || null });
    takeBack = () => correct(id, before, label);
    fillOrHide(notice,
      element("span", {}, label ? `Labelled ${label}.` : "The model's label is back."),
      element("button", { value: "undo" }, "Undo"),
      element("button", { "aria-label": "Close" }, "×"));
  } catch (failure) {
    showLabels();
    fillOrHide(notice, element("span", {}, `Not saved: ${failure.message}`), element("button", { "aria-label": "Close" }, "×"));
  }
  refreshAll();
}

list.addEventListener("change", ({ target }) => correct(Number(target.dataset.id), target.value, target.dataset.given));
notice.addEventListener("click", ({ target }) => {
  if (target.value === "undo") takeBack();
  else if (target.matches("button")) fillOrHide(notice);
});
