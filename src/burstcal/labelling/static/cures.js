// What can be done on the page about a doubt.
import * as api from "./api.js";
import * as classes from "./classes.js";
import { askForAim } from "./dialogs.js";
import { box, button, element, field, link, quiet, select, telling, text } from "./dom.js";

async function merge(old, into) {
  await api.request("/api/merge", { old, new: into });
  classes.learn(await api.overview());
}

// `update` does its argument, and then brings the results up to date.
export function curesFor({ kind, name, meanings, classes: about }, update) {
  const go = (href, words) => Object.assign(link(href, words), { className: "button" });
  const answersOf = (word) => api.withQuery("#answers", { name: word });
  if (name) {
    const as = (into, words, className = "") => button({ className, onclick: () => update(() => merge(name, into)) }, words);
    const meant = meanings.join(" or ");
    return [as(meant, `“${name}” means ${meant}`, "primary"), as(name, "It is a class of its own"), go(answersOf(name), "See those answers")];
  }
  if (kind === "not-random") return button({ onclick: telling(async () => (await askForAim("random")) && (location.hash = "#label")) }, "Label random bursts");
  if (["unsampled-part", "rows-passed-over", "answers-missing"].includes(kind)) return go("#label", "Label the next bursts");
  if (kind.endsWith("-unsettled")) return go(answersOf("?"), "See the unsure answers");
  if (kind === "unreviewed") return go(answersOf(classes.EMPTY), "See the empty answers");
  return about.map((each) => go(api.withQuery("#look", { name: each }), `Look at ${each}`));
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
