// Drawing the panel of answers, and the last answer that was saved.
import * as classes from "./classes.js";
import { button, byId, element, fill, quiet, text } from "./dom.js";
import { addressOf } from "./rows.js";

const keyed = (key, words, properties) => button(properties, key && text("kbd", key), text("span", words));
let drawn;

export function drawPanel(row, several, actions) {
  const given = several ? [...several] : row.classes;
  drawChoices(row, actions);
  for (const node of byId("choices").querySelectorAll("button")) node.ariaPressed = given.includes(node.value);
  const question = row.question ? `Is this ${row.question}?` : "What is in this burst?";
  const line = several ? given.join(" + ") || "Choose each class" : given.length ? `Answered: ${given.join(", ")}` : question;
  Object.assign(byId("answer"), { textContent: line, title: line, className: given.length ? "given" : "" });
  fill(byId("offers"), offers(row, several, actions));
}

function offers(row, several, actions) {
  if (several) {
    return [
      keyed("↵", "Save all", { className: "primary", disabled: !several.size, onclick: actions.confirm }),
      keyed("?", "One of them", { disabled: !several.size, onclick: () => actions.choose([classes.CANNOT_TELL]) }),
      keyed("", "Cancel", { onclick: actions.toggleSeveral }),
    ];
  }
  const onEnter = row.classes.length ? "Keep" : row.suggestion;
  return [onEnter && keyed("↵", onEnter, { className: "primary", onclick: actions.confirm }), !row.question && keyed(",", "Several", { onclick: actions.toggleSeveral })];
}

// Only when they change, so that the list stays where it was scrolled to.
function drawChoices(row, actions) {
  const state = JSON.stringify([row.question, classes.all(), classes.numbered()]);
  if (state === drawn) return;
  drawn = state;
  const choice = (key, name, className = "", words = name) => keyed(key, words, { className, value: name, onclick: () => actions.choose([name]) });
  if (row.question) return fill(byId("choices"), classes.keyedFor(row).map(([key, name], i) => choice(key, name, "wide", ["Yes", "No", "Cannot tell"][i])));
  const rarer = classes.rarer().map((name) => choice("", name, "rare"));
  const numbered = classes.numbered().map(([key, name]) => choice(key, name));
  const fixed = classes.fixed().map(([key, name]) => choice(key, name, name === classes.EMPTY ? "wide" : ""));
  fill(byId("choices"), fixed, numbered.length && text("h3", "Commonest"), numbered, rarer.length && text("h3", "All others"), rarer);
}

export function drawLast(last) {
  byId("undo").disabled = !last;
  if (!last) return fill(byId("last"), quiet("small", "Saved as you go"));
  const { row, saved } = last;
  const first = row.shots.find((shot) => shot.image && !shot.window);
  const what = row.classes.length ? `Changed from ${row.classes.join(", ")} to` : "Last saved";
  fill(byId("last"), first && element("img", { src: addressOf(row, first, "view"), alt: "", decoding: "async" }), text("div", quiet("small", what), text("b", saved.join(", "))));
}
