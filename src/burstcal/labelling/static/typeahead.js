// Finding a class by a few letters, or naming a new one.
import { byId, element } from "./dom.js";

const input = byId("typed");
const key = (name) => name.toLowerCase().replace(/[\s_]+/g, " ").trim();
let matches = [];
let current = 0;

export const active = () => input.value !== "";

export function attach(classes, choose) {
  const pick = (name) => {
    clear();
    choose(name);
  };
  const draw = () =>
    byId("matches").replaceChildren(
      ...matches.map(({ name, isNew }, i) =>
        element("button", { className: i === current ? "current" : "", onclick: () => pick(name) }, isNew ? `New class: ${name}` : name),
      ),
    );
  const clear = () => {
    [input.value, matches] = ["", []];
    input.blur();
    draw();
  };
  input.oninput = () => {
    const typed = key(input.value);
    const rank = (name) => (key(name) === typed ? 0 : key(name).startsWith(typed) ? 1 : 2);
    const found = classes().filter((name) => typed && key(name).includes(typed));
    matches = found.sort((a, b) => rank(a) - rank(b)).slice(0, 6).map((name) => ({ name }));
    if (typed && !found.some((name) => key(name) === typed)) matches.push({ name: input.value.trim(), isNew: true });
    current = 0;
    draw();
  };
  input.onkeydown = (event) => {
    if (!active()) return;
    event.stopPropagation();
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (move) current = (current + move + matches.length) % matches.length;
    else if (event.key === "Enter" && matches.length) pick(matches[current].name);
    else if (event.key === "Escape") clear();
    else return;
    event.preventDefault();
    draw();
  };
}
