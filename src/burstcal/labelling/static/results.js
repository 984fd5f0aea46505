// Results: the verdict with a cure for each doubt, the survey's report, and the downloads.
import * as api from "./api.js";
import { curesFor, mergeForm } from "./cures.js";
import { box, button, element, field, fill, link, quiet, select, telling, text, waiting } from "./dom.js";
import { downloads } from "./downloads.js";

const POLL_MILLISECONDS = 400;
const options = { by: null, independence_minutes: 30 };

// A verdict writes commands and names between backticks.
const withCode = (line) => line.split("`").map((part, i) => (i % 2 ? text("code", part) : part));
const listOf = (lines) => text("ul", lines.map((line) => text("li", withCode(line))));
const labelMore = () => Object.assign(link("#label", "Label more"), { className: "button" });

export function resultsView(_, changed) {
  const node = box("page stack");
  const wait = (words) => fill(node, box("card stack notice", waiting(words), quiet("p", "You can go on labelling meanwhile.")));

  const update = telling(async (first) => {
    wait("Bringing the results up to date…");
    try {
      await first?.();
    } finally {
      changed();
      let found = await api.request("/api/results", options);
      while (found.doing) {
        await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
        if (!node.isConnected) return;
        found = await api.request("/api/results");
        if (found.doing) node.querySelector("p").textContent = `${found.doing}. You can go on labelling meanwhile.`;
      }
      fill(node, found.fault ? notYet(found.fault) : layout(found));
    }
  });

  function notYet(fault) {
    return box("card stack notice", text("h1", "No results yet"), text("p", withCode(fault)), box("row", labelMore(), button({ onclick: () => update() }, "Try again")));
  }

  function layout(found) {
    const report = ["estimate/report.html", "result/report.html"].find((place) => found.files.includes(place));
    const side = box("stack side", downloads(found), box("card stack", text("h2", "Options"), optionsForm(found), mergeForm(update)));
    return box("results", verdict(found), side, frameOf(`/results/${report}`));
  }

  function verdict({ verdict: answers, doubts, warnings, so_far: soFar, no_estimate: noEstimate }) {
    const [question, [answer, ...reasons]] = Object.entries(answers)[0];
    const [, headline, why] = answer.match(/^(.*?(?:\.(?= )|$))(.*)$/s);
    const rest = reasons.filter((line) => !doubts.some((doubt) => doubt.text === line));
    const doubt = (each) => box("doubt stack", text("p", withCode(each.text)), box("row", curesFor(each, update)));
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
      text("p", soFar.join(" ")),
      box("row", labelMore()),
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
