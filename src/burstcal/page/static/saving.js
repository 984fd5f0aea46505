// The one way in which answers are saved and taken back, from every tab.
/** @import { Answer, How, Tile } from "./shapes.js" */
import * as api from "./api.js";
import * as classes from "./classes.js";
import { counted, say } from "./dom.js";
import { refresh } from "./state.js";

/**
 * Resolves once they are on disk. A tile that has an answer already is corrected.
 * @param {Map<Tile, Answer>} answers
 * @param {How} how
 */
export async function save(answers, how) {
  const listed = [...answers].map(([{ row, revision, given, name }, answer]) => ({
    ...answer,
    row,
    revision,
    corrects: !!given,
    guess: name,
  }));
  const { revisions } = await api.request("/api/answers", { how, answers: listed });
  const left = [...answers.keys()].filter((tile) => !(tile.row in revisions));
  for (const [tile, given] of answers) {
    if (left.includes(tile)) tile.answer = null;
    else Object.assign(tile, { given, answer: null, revision: revisions[tile.row] });
  }
  const renewed = refresh().catch(() => {});
  const named = listed.flatMap((each) => each.classes);
  if (named.some((name) => name !== classes.NO && !classes.all().includes(name))) await renewed;
  if (left.length) {
    const places = left.map((tile) => tile.place).filter(Boolean);
    const which = places.length ? ` (${places.slice(0, 3).join("; ")})` : "";
    const others = left.length < answers.size ? " The others are saved." : "";
    say(
      `${counted(left.length, "burst was", "bursts were")} answered elsewhere meanwhile${which}, and that answer stays.${others}`,
    );
  }
}

/**
 * Take back this labeller's last screen, whenever it was saved.
 * @returns {Promise<Record<number, Answer>>} What it had said of each burst.
 */
export async function undo() {
  const { answers, words } = await api.request("/api/undo", {});
  await refresh();
  say(words ? `Undone: ${words}.` : "Nothing to undo.");
  return answers;
}
