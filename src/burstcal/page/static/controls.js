// The keys and the pointer of the labelling view. One press or click does one thing, once.
import * as board from "./board.js";
import { actions, hasUnsaved, isCounting, isOnGrid, keyedClasses } from "./desk.js";
import { byId, say } from "./dom.js";
import * as viewer from "./viewer.js";

const view = byId("label");
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const isShortcut = (event) => (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
// A layout without Latin letters has Ctrl+Z where the US layout has it.
export const isUndo = (event) => (event.ctrlKey || event.metaKey) && !event.shiftKey && (/^[ -~]$/.test(event.key) ? event.key.toLowerCase() === "z" : event.code === "KeyZ");

function viewingBy(event) {
  const arrow = ARROWS[event.key];
  if (isOnGrid()) return arrow && (() => board.move(...arrow));
  if (arrow && event.shiftKey) return () => viewer.pan(12 * arrow[0], 12 * arrow[1]);
  if (arrow) return () => (arrow[0] ? viewer.step(arrow[0]) : viewer.brighten(-0.5 * arrow[1]));
  // On AZERTY the minus sign shares its key with the 6, and neither may stand for the other.
  return { "+": () => viewer.zoomBy(2), "=": () => viewer.zoomBy(2), "-": () => viewer.zoomBy(0.5) }[event.key];
}

function countingBy({ key }) {
  if (/^[1-9]$/.test(key)) return () => actions.count(Number(key));
  return { 0: () => byId("more").focus(), "?": () => actions.count(null), Enter: actions.confirm, Escape: actions.cancel, Backspace: actions.cancel }[key];
}

function shortcutOf(event) {
  if (isUndo(event)) return actions.undo;
  return isOnGrid() && (event.ctrlKey || event.metaKey) && event.key === "a" && board.markAll;
}

function actionOf(event) {
  if (isCounting()) return countingBy(event);
  const name = keyedClasses()[event.key];
  if (name) return () => actions.choose([name]);
  if (/^\d$/.test(event.key)) return () => say(`No class is on the key ${event.key}.`);
  const { confirm, back, forward, toggleSeveral, cancel } = actions;
  const open = () => actions.open(board.atCursor());
  const own = isOnGrid() ? { " ": board.toggleAtCursor, "+": open, "=": open, ".": board.toggleFrames } : { " ": viewer.toggleFlipping, ".": viewer.toggleMark };
  return { Enter: confirm, Backspace: back, PageUp: back, PageDown: forward, ",": toggleSeveral, Escape: cancel, ...own }[event.key];
}

function startTyping(event) {
  // Keys are read by their character. Read by their place, the é of éléphant would answer 2.
  if (event.code.startsWith("Digit") && !event.shiftKey) say("On this keyboard, the number keys need Shift or Caps Lock.");
  if (/^[\p{L}]$|^Dead$|^Process$/u.test(event.key) && !event.repeat) byId("typed").focus();
}

document.addEventListener("keydown", (event) => {
  if (view.hidden || document.querySelector("dialog[open], :popover-open")) return;
  if (event.target.matches("select, #more") && event.key !== "Escape") return;
  if (event.target.matches("select, #more")) return view.focus();
  const pressesButton = event.target.matches("button, a, [type=checkbox]") && ["Enter", " "].includes(event.key);
  if (pressesButton && !event.repeat) return;
  const [viewing, action] = isShortcut(event) ? [null, shortcutOf(event)] : [viewingBy(event), actionOf(event)];
  if (!viewing && !action) return isShortcut(event) || startTyping(event);
  event.preventDefault();
  if (viewing) viewing();
  else if (!event.repeat) action();
});

// A clicked button must not keep the focus, or the next Enter would press it again.
view.addEventListener("mousedown", (event) => event.target.closest("button") && event.preventDefault());
view.addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !event.target.closest("#panel button, #undo")) return;
    event.stopPropagation();
    say("A double click counts once.");
  },
  true,
);
byId("frames").onclick = board.toggleFrames;
byId("lighter").onclick = () => viewer.brighten(byId("brightness").value > 1 ? -8 : 2);
// A button that was pressed by a key may be gone now, and the focus with it.
view.addEventListener("keyup", () => document.activeElement === document.body && view.focus());
for (const name of ["back", "forward", "undo"]) byId(name).onclick = actions[name];
addEventListener("beforeunload", (event) => hasUnsaved() && event.preventDefault());
