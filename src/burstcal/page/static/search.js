// A box in which to find a class by a few letters, or to name a new one.
import { button, fill, say } from "./dom.js";
import { meaningsOf } from "./matching.js";

export function attachSearch(input, list, classes, choose) {
  let options = [];
  let current = -1;

  const described = (names) => names.map((name) => (classes().includes(name) ? name : `${name} (new class)`)).join(" + ");
  const option = (names, i) => button({ className: i === current ? "current" : "", tabIndex: -1, onclick: () => choose(names) }, described(names));
  const draw = () => fill(list, options.map(option));

  input.oninput = () => {
    const found = meaningsOf(input.value, classes());
    [options, current] = [found.options, found.sure && found.options[0].every((name) => classes().includes(name)) ? 0 : -1];
    draw();
  };
  input.onkeydown = (event) => {
    // An empty box passes keys on, but never the Backspace that was one too many.
    if (input.value || event.key === "Backspace") event.stopPropagation();
    if (event.key === "Escape") return clear();
    if (!options.length || event.isComposing) return;
    const move = { ArrowDown: 1, ArrowUp: options.length - (current < 0 ? 0 : 1) }[event.key];
    if (move !== undefined) current = (current + move) % options.length;
    else if (event.key !== "Enter") return;
    else if (!event.repeat) enter();
    event.preventDefault();
    draw();
  };

  function enter() {
    if (current >= 0) return choose(options[current]);
    const unknown = options[0].find((name) => !classes().includes(name));
    if (unknown) return say(`There is no class “${unknown}”. To add it as a species, choose it with ↓ or a click. For no animal, answer empty.`);
    current = 0;
    say(`Do you mean ${described(options[0])}? Enter says yes, and ↓ chooses another.`);
  }

  function clear() {
    [input.value, options] = ["", []];
    if (document.activeElement === input) input.closest("main").focus();
    draw();
  }
  return clear;
}
