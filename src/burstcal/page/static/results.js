// Results: the verdict with a cure for each doubt, the survey's report, and the downloads.
import * as api from "./api.js";
import { curesFor, fieldDatesForm, mergeForm, mergesSoFar, toFieldDates } from "./cures.js";
import { box, button, buttonLink, element, field, fill, labelLink, notice, quiet, select, text, waiting, whole } from "./dom.js";
import { downloads } from "./downloads.js";

const POLL_MILLISECONDS = 400;
const options = { by: null, independence_minutes: 30 };

// A verdict writes commands and names between backticks.
const withCode = (line) => line.split("`").map((part, i) => (i % 2 ? text("code", part) : part));
const listOf = (lines) => text("ul", lines.map((line) => text("li", withCode(line))));

export function resultsView(_, changed) {
  const node = box("page stack");
  const wait = (words) => fill(node, box("card stack notice", waiting(words), quiet("p", "You can go on labelling meanwhile.")));

  // A cure that is refused leaves the results as they were, with the reason above them.
  async function update(cure) {
    wait("Bringing the results up to date…");
    const refusal = await cure?.().then(() => null, (error) => error.message);
    changed();
    const found = await finished().catch((error) => ({ fault: error.message }));
    if (found.unlabelled) fill(node, notice("No results yet", "They come from your answers. A few hundred give the first useful tables.", labelLink("Start labelling")));
    else if (found.fault) fill(node, notice("No results for now", withCode(found.fault), labelLink("Label more"), button({ onclick: () => update() }, "Try again")));
    else if (!found.doing) fill(node, layout(found, refusal));
  }

  async function finished() {
    let found = await api.request("/api/results", options);
    while (found.doing && node.isConnected) {
      node.querySelector("p").textContent = `${found.doing}. You can go on labelling meanwhile.`;
      await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
      found = await api.request("/api/results");
    }
    return found;
  }

  function layout(found, refusal) {
    const report = ["estimate/report.html", "result/report.html"].find((place) => found.files.includes(place));
    const side = box("stack side", downloads(found, options.by), box("card stack", text("h2", "Options"), optionsForm(found), text("div", fieldDatesForm(update), mergeForm(update), mergesSoFar(found.merges, update))));
    const card = verdict(found);
    if (refusal) card.prepend(element("div", { className: "doubt", role: "alert" }, text("b", "Nothing was changed. "), withCode(refusal)));
    return box("results", card, side, frameOf(`/results/${report}`));
  }

  function verdict({ verdict: answers, doubts, warnings, figures, so_far: soFar, no_estimate: noEstimate, has_field_dates: hasFieldDates }) {
    const [question, [answer, ...reasons]] = Object.entries(answers)[0];
    const [, headline, why] = answer.match(/^(.*?(?:\.(?= )|$))(.*)$/s);
    const rest = reasons.filter((line) => !doubts.some((doubt) => doubt.text === line));
    const doubt = (each) => box("doubt stack", text("p", withCode(each.seen ?? each.text)), box("row", curesFor(each, update)));
    return element(
      "section",
      { id: "verdict", className: `card stack ${answer.startsWith("Yes") ? "" : "doubted"}` },
      text("h3", question),
      text("h2", headline),
      why && text("p", why),
      rest.length && listOf(rest),
      doubts.map(doubt),
      noEstimate && box("doubt", "The survey's tables could not be made. ", withCode(noEstimate)),
      warnings.length && text("details", text("summary", `Warnings (${warnings.length})`), listOf(warnings)),
      text("h3", "What the labels have bought"),
      box("figures", figures.map(([number, words]) => text("div", text("b", whole(number)), quiet("small", words)))),
      soFar.length && listOf(soFar),
      box("row", buttonLink("#label", "Label more"), !hasFieldDates && button({ onclick: toFieldDates }, "Give the field dates")),
    );
  }

  function optionsForm({ groups }) {
    const by = select("Compare", [["", "nothing"], ...["month", ...groups].map((name) => [name, `by ${name}`])], options.by ?? "");
    const minutes = element("input", { type: "number", min: 0, step: "any", required: true, value: options.independence_minutes });
    const onchange = () => {
      if (!minutes.reportValidity()) return;
      Object.assign(options, { by: by.value || null, independence_minutes: minutes.valueAsNumber });
      update();
    };
    return element("div", { className: "stack", onchange }, field("Compare rates", by), field("Minutes between independent events", minutes));
  }

  update();
  return { node };
}

function frameOf(src) {
  const frame = element("iframe", { src, title: "The survey's report" });
  frame.onload = () => {
    const page = frame.contentDocument.documentElement;
    new ResizeObserver(() => requestAnimationFrame(() => (frame.style.height = `${page.offsetHeight + 2}px`))).observe(page);
  };
  const open = element("a", { href: src, target: "_blank" }, "Open by itself, to print");
  return box("card report", open, frame);
}
