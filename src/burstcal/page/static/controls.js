// The keys and the pointer of the labelling view. One press or click does one thing, once.
import { byId, say } from "./dom.js";
import { actions, hasUnsaved, keyedClasses } from "./label.js";
import * as viewer from "./viewer.js";

const view = byId("label");
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const isShortcut = (event) => (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
// A layout without Latin letters has Ctrl+Z where the US layout has it.
export const isUndo = (event) => (event.ctrlKey || event.metaKey) && !event.shiftKey && (/^[ -~]$/.test(event.key) ? event.key.toLowerCase() === "z" : event.code === "KeyZ");

function viewingBy(event) {
  const arrow = ARROWS[event.key];
  if (arrow && event.shiftKey) return () => viewer.pan(12 * arrow[0], 12 * arrow[1]);
  if (arrow) return () => (arrow[0] ? viewer.step(arrow[0]) : viewer.brighten(-0.5 * arrow[1]));
  // On AZERTY the minus sign shares its key with the 6, and neither may stand for the other.
  return { "+": () => viewer.zoomBy(2), "=": () => viewer.zoomBy(2), "-": () => viewer.zoomBy(0.5) }[event.key];
}

function actionOf(event) {
  const name = keyedClasses()[event.key];
  if (name) return () => actions.choose([name]);
  if (/^\d$/.test(event.key)) return () => say(`No class is on the key ${event.key}.`);
  const { confirm, back, forward, toggleSeveral, escape } = actions;
  return { Enter: confirm, Backspace: back, PageUp: back, PageDown: forward, ",": toggleSeveral, Escape: escape, " ": viewer.toggleFlipping, ".": viewer.toggleMark }[event.key];
}

function startTyping(event) {
  // Keys are read by their character. Read by their place, the é of éléphant would answer 2.
  if (event.code.startsWith("Digit") && !event.shiftKey) say("On this keyboard, the number keys need Shift or Caps Lock.");
  if (/^[\p{L}]$|^Dead$|^Process$/u.test(event.key) && !event.repeat) byId("typed").focus();
}

document.addEventListener("keydown", (event) => {
  if (view.hidden || document.querySelector("dialog[open], :popover-open")) return;
  const pressesButton = event.target.matches("button, a") && ["Enter", " "].includes(event.key);
  if (pressesButton && !event.repeat) return;
  const [viewing, action] = isShortcut(event) ? [null, isUndo(event) && actions.undo] : [viewingBy(event), actionOf(event)];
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
for (const name of ["back", "forward", "undo"]) byId(name).onclick = actions[name];
addEventListener("beforeunload", (event) => hasUnsaved() && event.preventDefault());
