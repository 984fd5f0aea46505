// One burst that was opened from Answers, to change its answer or to settle it for good.
/** @import { Course, Screen } from "./shapes.js" */
import * as api from "./api.js";
import { worded } from "./classes.js";
import { box, element, fill, quiet, text } from "./dom.js";

/** @param {number} row @param {() => void} leave @returns {Course} */
export function visitCourse(row, leave) {
  const heading = box("toolbar");
  const away = async () => void leave();

  async function first() {
    const { looks, is_final: isFinal, ...tile } = await api.request(`/api/looks/${row}`);
    // To correct one of several answers would only leave them disagreeing.
    const settles = isFinal || looks.length > 1;
    /** @type {Screen} */
    const screen = { tiles: [tile], grid: false, guess: null, how: settles ? "final" : "picked" };
    const choice = element("input", { type: "checkbox", checked: settles, disabled: settles });
    choice.onchange = () => {
      screen.how = choice.checked ? "final" : "picked";
      choice.closest("main").focus();
    };
    const said = looks.map((/** @type {any} */ look) =>
      text("span", quiet("span", `${look.labeller || "Someone"}: `), text("b", worded(look))),
    );
    fill(heading, box("row looks", said), text("label", choice, "My answer settles this for good"));
    return screen;
  }

  return {
    first,
    after: away,
    back: () => away,
    forward: () => away,
    ahead: async () => [],
    heading: () => heading,
    ending: () => box(""),
    escape: leave,
  };
}
