// Survey: what was read, and everything that can be added to it or changed about it.
/** @import { Fault, View } from "./shapes.js" */
import * as api from "./api.js";
import * as classes from "./classes.js";
import {
  box,
  button,
  buttonLink,
  counted,
  element,
  field,
  fill,
  loading,
  quiet,
  select,
  text,
  waiting,
  whole,
} from "./dom.js";
import { download } from "./downloads.js";
import { chooseFolder } from "./folders.js";
import { attempt, change, faultBox, picturesButton, tableInput, withNames } from "./remedies.js";
import { state } from "./state.js";
import { timeline } from "./timeline.js";

/** @type {Record<string, string>} */
const KINDS = {
  species: "Species",
  group: "Wider groups",
  person: "People",
  vehicle: "Vehicles",
  nothing: "Nothing there",
};

/** @param {{ at?: string }} asked @returns {View} */
export function surveyView({ at }) {
  const node = box("page stack", waiting("Reading the survey…"));
  /** @type {Record<string, HTMLElement>} What each card last said, which outlasts its redrawing. */
  const statuses = {};

  /** @param {string} id @param {string} title @param {(status: HTMLElement) => unknown[]} parts */
  function card(id, title, parts) {
    statuses[id] ??= element("div", { className: "stack", role: "status" });
    return element(
      "section",
      { id, className: "card stack", tabIndex: -1 },
      text("h2", title),
      parts(statuses[id]),
      statuses[id],
    );
  }

  const load = loading(node, async () => {
    const found = await api.request("/api/survey");
    const focused = document.activeElement?.closest("section")?.id ?? at;
    at = undefined;
    const side = box(
      "stack side",
      card("cards", "Cards and pictures", (status) => cards(found, status)),
      card("field-dates", "Field dates", (status) => fieldDates(found, status)),
      card("counting", "Counting", counting),
      card("merges", "Merge two classes", (status) => merges(found, status)),
      card("sheets", "Sheets, for Excel", (status) => sheets(found, status)),
    );
    fill(node, box("columns", box("stack", whatWasRead(found)), side));
    if (focused) document.getElementById(focused)?.focus();
  });
  load();
  return { node, refresh: (isSurveyNew) => isSurveyNew && load() };
}

/** @param {any} found */
function whatWasRead({ figures, lines, questions, cameras, kinds }) {
  const figure = (/** @type {[number, string]} */ [number, words]) =>
    text("div", text("b", whole(number)), quiet("small", words));
  const kind = (/** @type {[string, string[]]} */ [name, members]) =>
    members.length && [
      text("h3", `${KINDS[name] ?? name} (${members.length})`),
      text("p", members.join(", ")),
    ];
  return [
    element(
      "section",
      { id: "read", className: "card stack" },
      text("h1", "What was read"),
      box("figures", figures.map(figure)),
      text("p", withNames(lines.join(" "))),
      questions.map((/** @type {Fault} */ each) => faultBox(each)),
      box(
        "row",
        buttonLink("#label", state.answered ? "Go on labelling" : "Start labelling", "primary"),
      ),
    ),
    box("card stack", text("h2", "When each camera ran"), timeline(cameras)),
    box("card stack", text("h2", "The classifier's classes"), Object.entries(kinds).flatMap(kind)),
  ];
}

/** @param {HTMLElement} status @returns {(given: Record<string, unknown>) => unknown} */
const setting = (status) => (given) =>
  attempt(status, (options) => change("/api/options", { options }), given);

/** @param {HTMLElement} status @returns {(outcome: { said: string[] }) => unknown} */
const telling =
  (status) =>
  ({ said }) =>
    fill(
      status,
      said.map((line) => text("p", withNames(line))),
    );

/** @param {any} found @param {HTMLElement} status */
function cards({ scores, images }, status) {
  async function add() {
    const chosen = await chooseFolder("Where are the classifier's new files?", "needed");
    if (!chosen) return;
    attempt(status, (options) =>
      change("/api/options", { options, scores: chosen.scores }).then(telling(status)),
    );
  }
  const names = scores.length > 3 ? counted(scores.length, "file") : scores.join(", ");
  return [
    quiet("p", `Scores: ${names}. Pictures: ${images ?? "no folder is chosen yet"}.`),
    box("row", button({ onclick: add }, "Add new cards"), picturesButton(setting(status))),
  ];
}

/** @param {any} found @param {HTMLElement} status */
function fieldDates({ dates_from: inUse }, status) {
  const fetchIt = () => attempt(status, () => download("/api/field-dates", {}));
  const without =
    "None are given, so each camera counts from its first picture to its last. Fill in the days on which it really ran, and add any column such as habitat.";
  return [
    quiet("p", inUse ? `In use: ${inUse}.` : without),
    box(
      "row",
      button({ onclick: fetchIt }, inUse ? "Download them" : "Table to fill in"),
      inUse && button({ onclick: () => setting(status)({ deployments: null }) }, "Stop using them"),
    ),
    tableInput("The filled table", "deployments", status),
  ];
}

/** @param {HTMLElement} status */
function counting(status) {
  const choice = element("input", { type: "checkbox", checked: state.counting });
  choice.onchange = () => setting(status)({ counting: choice.checked });
  return [
    text("label", choice, "Ask how many animals there are"),
    quiet("p", "It gives individuals and group sizes, for one more key on each animal."),
  ];
}

/** @param {{ merges: [string, string][] }} found @param {HTMLElement} status */
function merges({ merges: made }, status) {
  const names = classes
    .all()
    .filter((name) => name !== classes.CANNOT_TELL)
    .sort((a, b) => a.localeCompare(b));
  const choice = (/** @type {string} */ label, /** @type {string[]} */ values) =>
    Object.assign(select(label, [["", "choose…"], ...values.map((name) => [name, name])]), {
      required: true,
    });
  const [old, into] = [
    choice(
      "Merge",
      names.filter((name) => name !== classes.EMPTY),
    ),
    choice("Into", names),
  ];
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    attempt(status, () => change("/api/merge", { old: old.value, new: into.value }));
  };
  const line = (/** @type {[string, string]} */ [name, heir]) =>
    box(
      "merged",
      text("span", `${name} → ${heir}`),
      button(
        { onclick: () => attempt(status, () => change("/api/unmerge", { name })) },
        "Take back",
      ),
    );
  return [
    quiet(
      "p",
      "For two spellings, or two species that cannot be told apart. The answers keep their words, so a merge can be taken back.",
    ),
    element(
      "form",
      { className: "row fields", onsubmit },
      field("Merge", old),
      field("Into", into),
      text("button", "Merge"),
    ),
    ...made.map(line),
  ];
}

/** @param {{ added: string[] }} found @param {HTMLElement} status */
function sheets({ added }, status) {
  const size = element("input", { type: "number", min: 1, max: 5000, value: 100, required: true });
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    attempt(status, () => download("/api/sheets", { rows: size.valueAsNumber }));
  };
  const who = element("input", { name: "who", maxLength: 200 });
  const takeBack = (/** @type {string} */ name) =>
    attempt(status, () => change("/api/take-back", { name }).then(telling(status)));
  return [
    quiet(
      "p",
      "For someone who labels away from this page. Labels from another tool can be added here too.",
    ),
    element(
      "form",
      { className: "row fields", onsubmit },
      field("Bursts", size),
      text("button", "Download a sheet"),
    ),
    field("Who filled it in", who),
    tableInput("A filled sheet, or other labels", "labels", status, telling(status), () => ({
      labeller: who.value,
    })),
    ...added.map((name) =>
      box("merged", text("span", name), button({ onclick: () => takeBack(name) }, "Take back")),
    ),
  ];
}
