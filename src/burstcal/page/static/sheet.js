// The course through a sheet: from the top, past the rows that are answered.
import * as api from "./api.js";
import * as classes from "./classes.js";
import { box, byId, element, quiet, text, whole } from "./dom.js";

const LONGEST_PAUSE = 60_000;

export function sheetCourse({ answered, command }) {
  const size = answered.length;
  const durations = [];

  function unanswered(from, most) {
    const found = [];
    for (let step = 0; step < size && found.length < most; step++) {
      if (!answered[(from + step) % size]) found.push((from + step) % size);
    }
    return found;
  }
  const after = (index) => unanswered(index + 1, 1)[0] ?? null;

  return {
    undoable: [],
    first: () => after(-1),
    after,
    coming: (index = -1, most) => unanswered(index + 1, most).filter((each) => each !== index),
    hasBack: (index = size) => index > 0,
    back: (index = size) => index - 1,
    hasForward: () => true,
    forward: (index) => (index + 1 < size ? index + 1 : after(-1)),

    note(index, saved, took) {
      answered[index] = saved.classes.length > 0;
      if (took) durations.push(Math.min(LONGEST_PAUSE, took));
    },

    async refresh() {
      const overview = await api.overview();
      answered = overview.answered;
      classes.learn(overview);
    },

    drawProgress() {
      const done = answered.filter(Boolean).length;
      const recent = durations.slice(-30);
      const minutes = Math.ceil(((size - done) * recent.reduce((a, b) => a + b, 0)) / recent.length / 60_000);
      const left = recent.length && done < size ? `, about ${minutes} min left` : "";
      byId("progress").textContent = `${whole(done)} of ${whole(size)} answered${left}`;
      Object.assign(byId("bar"), { hidden: false, max: size || 1, value: done });
    },

    ending: () =>
      box(
        "card stack",
        text("h1", "All answered"),
        text("p", "Every answer is saved. Stop burstcal with Ctrl-C, and run:"),
        element("pre", { id: "command" }, command),
        quiet("p", "Back goes to the last burst."),
      ),
  };
}
