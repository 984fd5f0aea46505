// What can be done on the page about a doubt.
import * as api from "./api.js";
import * as classes from "./classes.js";
import { askForAim } from "./dialogs.js";
import { box, button, buttonLink, byId, element, field, quiet, select, telling, text } from "./dom.js";
import { exportForm } from "./downloads.js";

const LARGEST_TABLE = 180_000; // what a request can hold

async function changeClasses(path, body) {
  await api.request(path, body);
  classes.learn(await api.overview());
}

const merge = (old, into) => changeClasses("/api/merge", { old, new: into });

// `update` does its argument, and then brings the results up to date.
export function curesFor({ kind, name, meanings, classes: about }, update) {
  const answersOf = (word) => api.withQuery("#answers", { name: word });
  if (name) {
    const as = (into, words, className = "") => button({ className, onclick: () => update(() => merge(name, into)) }, words);
    const meant = meanings.join(" or ");
    const unnamed = meant !== classes.EMPTY && as(classes.ANIMAL, "It is an animal that I cannot name");
    return [as(meant, `“${name}” means ${meant}`, "primary"), as(name, "It is a class of its own"), unnamed, buttonLink(answersOf(name), "See those answers")];
  }
  if (kind === "not-random") return button({ onclick: telling(async () => (await askForAim("random")) && (location.hash = "#label")) }, "Label random bursts");
  if (["unsampled-part", "rows-passed-over", "answers-missing"].includes(kind)) return buttonLink("#label", "Label the next bursts");
  if (kind.endsWith("-unsettled")) return buttonLink(answersOf("?"), "See the unsure answers");
  if (kind === "unreviewed") return buttonLink(answersOf(classes.EMPTY), "See the empty answers");
  if (!about.length) return quiet("p", "Give the project a mended file, or such an option, with ", text("code", "burstcal add"), ". This page can stay open, and every answer is kept.");
  return about.map((each) => buttonLink(api.withQuery("#look", { name: each }), `Look at ${each}`));
}

export function fieldDatesForm(update) {
  const input = element("input", { type: "file", accept: ".csv,.tsv,.txt" });
  input.onchange = () =>
    update(async () => {
      const [file] = input.files;
      if (file.size > LARGEST_TABLE) throw new Error("That file is too large for the page. Give it with burstcal add --deployments.");
      const bytes = new Uint8Array(await file.arrayBuffer());
      await api.request("/api/deployments", { table: btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join("")) });
    });
  const note = quiet("p", "Rates need the days on which each camera ran. Fill them in, add any column such as habitat, and save the table as CSV.");
  return element("details", { id: "field-dates" }, text("summary", "Field dates"), box("stack", exportForm("deployments-template", note, "Table to fill in"), field("The filled table", input)));
}

export function toFieldDates() {
  byId("field-dates").open = true;
  byId("field-dates").scrollIntoView({ block: "center" });
  byId("field-dates").querySelector("button").focus();
}

export function mergeForm(update) {
  const names = classes.all().filter((name) => name !== classes.CANNOT_TELL).sort((a, b) => a.localeCompare(b));
  const choice = (label, values) => Object.assign(select(label, [["", "choose…"], ...values.map((name) => [name, name])]), { required: true });
  const [old, into] = [choice("Merge", names.filter((name) => name !== classes.EMPTY)), choice("Into", names)];
  const onsubmit = (event) => {
    event.preventDefault();
    if (confirm(`Count every “${old.value}” as “${into.value}”, in the answers and in the scores?`)) update(() => merge(old.value, into.value));
  };
  const note = quiet("p", "For two spellings, or two species that cannot be told apart. The answers keep their words.");
  const form = element("form", { className: "stack", onsubmit }, note, field("Merge", old), field("Into", into), box("row", text("button", "Merge")));
  return text("details", text("summary", "Merge two classes"), form);
}

export function mergesSoFar(merges, update) {
  const takeBack = (name) => button({ onclick: () => update(() => changeClasses("/api/unmerge", { name })) }, "Take back");
  const line = ([old, into]) => box("merged", text("span", `${old} → ${into}`), takeBack(old));
  return merges.length && text("details", text("summary", `Merged names (${merges.length})`), box("stack", merges.map(line)));
}
