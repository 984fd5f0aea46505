// Drawing the panel of answers.
import * as board from "./board.js";
import * as classes from "./classes.js";
import { button, byId, counted, element, fill, text } from "./dom.js";

const keyed = (key, words, properties) => button(properties, key && text("kbd", key), text("span", words));
const primary = (words, onclick, more) => keyed("↵", words, { className: "primary", onclick, ...more });
let drawn;

// `open` is the burst in the viewer, if there is one.
export function drawPanel(screen, open, draft, actions) {
  const given = draft.several ? [...draft.several] : (open?.row.classes ?? []);
  if (draft.toCount) drawNumbers(actions);
  else drawChoices(open?.row, actions);
  for (const node of byId("choices").querySelectorAll("button")) node.ariaPressed = given.includes(node.value);
  const line = lineOf(screen, open?.row, draft);
  Object.assign(byId("answer"), { textContent: line, title: line, className: given.length ? "given" : "" });
  byId("hint").textContent = open || draft.toCount ? "" : hintOf(screen);
  byId("typed").parentElement.hidden = !!draft.toCount;
  fill(byId("offers"), offers(screen, open, draft, actions));
}

function lineOf(screen, row, { several, toCount }) {
  if (toCount) return `How many ${toCount}, at most, in one frame?`;
  if (several) return [...several].join(" + ") || "Choose each class";
  if (row) return row.classes.length ? `Answered: ${classes.worded(row)}` : row.question ? `Is this ${row.question}?` : "What is in this burst?";
  if (board.markedCount()) return board.markedCount() > 1 ? `What are these ${board.markedCount()}?` : "What is this one?";
  return screen.guess ? `Are these all ${screen.guess}?` : "Is each what it says?";
}

const hintOf = ({ tiles }) => (board.markedCount() ? "Choose its class below, or mark more." : tiles.some(board.mustBeOpened) ? "Mark any that are not. Yellow ones open." : "Mark any that are not, and say what they are.");

function offers(screen, open, draft, actions) {
  const cancel = keyed("", "Cancel", { onclick: actions.cancel });
  const several = keyed(",", "Several", { onclick: actions.toggleSeveral });
  if (draft.toCount) {
    const boxes = draft.boxesIn(open ? [open.tile] : board.targets());
    return [boxes && primary(boxes, actions.confirm), keyed("?", "Not counted", { onclick: () => actions.count(null) }), cancel];
  }
  if (draft.several) {
    const disabled = !draft.several.size;
    return [primary("All of them", actions.confirm, { disabled }), keyed("?", "One of them", { disabled, onclick: () => actions.choose([classes.CANNOT_TELL]) }), cancel];
  }
  if (!open) return board.markedCount() ? [keyed("Esc", "Clear", { onclick: actions.cancel }), several] : forTheGrid(screen, actions);
  const { row, tile } = open;
  const onEnter = row.classes.length ? "Keep" : (row.suggestion ?? (screen.grid && !tile.also?.length && tile.name));
  return [onEnter && primary(onEnter, actions.confirm), !row.question && several, screen.grid && keyed("Esc", "Grid", { onclick: actions.cancel })];
}

function forTheGrid({ tiles, how }, actions) {
  const changed = tiles.filter((tile) => tile.answer).length;
  const all = keyed("", "Mark all", { onclick: board.markAll });
  if (tiles[0].given) return [primary(changed ? `Save ${counted(changed, "change")}` : "Keep", actions.confirm), all];
  const saved = tiles.filter((tile) => how === "asked" || !board.mustBeOpened(tile)).length;
  const only = how === "whole" && changed > 0 && changed < saved && keyed("", `Only these ${changed}`, { onclick: actions.saveChanged });
  return [primary(changed ? `Save all ${saved}` : saved ? `Yes, all ${saved}` : "Next", actions.confirm), only || all];
}

function drawNumbers(actions) {
  drawn = undefined;
  const more = element("input", { id: "more", type: "number", min: 1, max: 9999, required: true, placeholder: "10 or more (0)", ariaLabel: "A larger number" });
  const onsubmit = (event) => (event.preventDefault(), actions.count(more.valueAsNumber), byId("label").focus());
  const numbers = [..."123456789"].map((digit) => keyed("", digit, { className: "number", value: digit, onclick: () => actions.count(Number(digit)) }));
  fill(byId("choices"), numbers, element("form", { className: "row", onsubmit }, more, text("button", "OK")));
}

// Only when they change, so that the list stays where it was scrolled to.
function drawChoices(row, actions) {
  const state = JSON.stringify([row?.question, classes.all(), classes.numbered()]);
  if (state === drawn) return;
  drawn = state;
  const choice = (key, name, className = "", words = name) => keyed(key, words, { className, value: name, onclick: () => actions.choose([name]) });
  if (row?.question) return fill(byId("choices"), classes.keyedFor(row).map(([key, name], i) => choice(key, name, "wide", ["Yes", "No", "Cannot tell"][i])));
  const rarer = classes.rarer().map((name) => choice("", name, "rare"));
  const numbered = classes.numbered().map(([key, name]) => choice(key, name));
  const fixed = classes.fixed().map(([key, name]) => choice(key, name, name === classes.EMPTY ? "wide" : ""));
  fill(byId("choices"), fixed, numbered.length && text("h3", "Commonest"), numbered, rarer.length && text("h3", "All others"), rarer);
}
