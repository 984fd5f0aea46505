// Results: the verdict with a cure for each doubt, the survey's report, and the downloads.
import * as api from "./api.js";
import { box, button, buttonLink, element, field, fill, labelLink, quiet, select, text, waiting, whole } from "./dom.js";
import { downloads } from "./downloads.js";
import { attempt, change, faultBox, withNames } from "./remedies.js";

const POLL_MILLISECONDS = 150;
const listOf = (lines) => text("ul", lines.map((line) => text("li", withNames(line))));

export function resultsView() {
  const [main, files, options, status] = [box("stack"), box("stack"), box("stack"), box("stack")];
  const newer = element("div", { className: "note", hidden: true }, text("p", "Answers have come in since these results."), button({ onclick: () => update() }, "Update"));
  const settings = element("section", { id: "options", className: "card stack", hidden: true }, text("h2", "Options"), options, status);
  const node = box("page stack", box("columns", box("stack", newer, main), box("stack side", settings, files)));
  let turn = 0;

  async function update() {
    const mine = ++turn;
    const doing = quiet("p", "You can go on labelling meanwhile.");
    newer.hidden = true;
    fill(main, box("card stack", waiting("Bringing the results up to date…"), doing));
    fill(files);
    let found;
    try {
      for (found = await api.request("/api/results", {}); found.doing && node.isConnected && mine === turn; found = await api.request("/api/results")) {
        doing.textContent = `${found.doing}. You can go on labelling meanwhile.`;
        await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
      }
    } catch (error) {
      found = { fault: { text: error.message, ...error } };
    }
    if (found.doing || mine !== turn) return;
    if (found.options) drawOptions(found.options, found.groups ?? []);
    if (found.fault) return fill(main, noResults(found.fault));
    fill(main, verdict(found), frameOf(`/results/${found.id}/report.html`));
    fill(files, downloads(found));
  }

  function noResults(fault) {
    const isEarly = fault.kind === "too-few-answers";
    const actions = isEarly ? labelLink("Label more") : [button({ onclick: update }, "Try again"), buttonLink("#survey", "Merges, field dates and sheets")];
    return box("card stack", text("h1", isEarly ? "No results yet" : "No results for now"), isEarly ? text("p", withNames(fault.text)) : faultBox(fault), box("row", actions));
  }

  // The controls stay in place once they are there, and so does the focus.
  const by = select("Compare", [["", "nothing"]]);
  const minutes = element("input", { type: "number", min: 0, step: "any", required: true });
  const [from, until] = [element("input", { type: "date" }), element("input", { type: "date" })];
  const onsubmit = (event) => {
    event.preventDefault();
    const given = { by: by.value ? [by.value] : null, independence_minutes: minutes.valueAsNumber, from_: from.value || null, until: until.value || null };
    attempt(status, () => change("/api/options", { options: given }));
  };
  const fields = [field("Compare rates", by), field("Minutes between independent events", minutes), box("row fields", field("From", from), field("Until", until))];
  fill(options, element("form", { className: "stack", onsubmit }, fields, box("row", text("button", "Apply"), quiet("small", "The project keeps them."))));

  function drawOptions(kept, groups) {
    const names = [...new Set([...groups, ...kept.by])];
    fill(by, new Option("nothing", ""), names.map((name) => new Option(`by ${name}`, name))).value = kept.by[0] ?? "";
    [minutes.value, from.value, until.value, settings.hidden] = [kept.independence_minutes, kept.from_ ?? "", kept.until ?? "", false];
  }

  // By itself the report breaks its pages in better places.
  onkeydown = (event) => {
    const print = node.isConnected && node.querySelector(".print:not([hidden])");
    if (print && (event.ctrlKey || event.metaKey) && event.key === "p") event.preventDefault(), print.click();
  };
  update();
  return { node, refresh: (isSurveyNew) => (isSurveyNew ? update() : (newer.hidden = false)) };
}

function verdict({ question, headline, is_sound: isSound, reasons, doubts, warnings, figures, so_far: soFar, has_field_dates: hasFieldDates }) {
  return element(
    "section",
    { id: "verdict", className: `card stack ${isSound ? "" : "doubted"}` },
    text("h3", question),
    text("h2", headline),
    reasons.length && listOf(reasons),
    doubts.map((each) => faultBox(each)),
    warnings.length && text("details", text("summary", `Warnings (${warnings.length})`), box("stack", warnings.map((each) => faultBox(each)))),
    text("h3", "What the labels have bought"),
    box("figures", figures.map(([number, words]) => text("div", text("b", whole(number)), quiet("small", words)))),
    soFar.length && listOf(soFar),
    box("row", buttonLink("#label", "Label more"), !hasFieldDates && buttonLink("#survey?at=field-dates", "Give the field dates")),
  );
}

function frameOf(src) {
  const frame = element("iframe", { src, title: "The survey's report" });
  const print = button({ className: "print", hidden: true, onclick: () => frame.contentWindow.print() }, "Print the report");
  const drawing = waiting("Drawing the report…");
  frame.onload = () => {
    const page = frame.contentDocument.documentElement;
    [print.hidden, drawing.hidden] = [false, true];
    new ResizeObserver(() => requestAnimationFrame(() => (frame.style.height = `${page.offsetHeight + 2}px`))).observe(page);
  };
  return box("card report", print, drawing, frame);
}
