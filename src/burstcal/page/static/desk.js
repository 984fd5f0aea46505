// Answering one screen after another: a grid, or one burst. Nothing moves on before it is saved.
/** @import { Answer, Course, How, Screen, Step, Tile } from "./shapes.js" */
import * as board from "./board.js";
import * as classes from "./classes.js";
import { afterPaint, byId, fill, say } from "./dom.js";
import { Draft } from "./draft.js";
import { drawPanel } from "./panel.js";
import * as rows from "./rows.js";
import * as saving from "./saving.js";
import { attachSearch } from "./search.js";
import * as viewer from "./viewer.js";

// Nobody takes in a picture faster, so an earlier answer was meant for the screen before.
const SETTLE_MILLISECONDS = 200;
const TOO_EARLY = "That came before the pictures were on screen, so it was not used.";
const part = (/** @type {string} */ id) => /** @type {HTMLButtonElement} */ (byId(id));

/** @type {Course} */
let course;
/** @type {Screen | null} Null at the end. */
let screen = null;
/** @type {{ tile: Tile, row: any } | null} The burst in the viewer. */
let open = null;
let draft = new Draft();
let warnings = new Set();
let busy = false;
let shownAt = Infinity;
let showings = 0;
let running = Promise.resolve();

const clearSearch = attachSearch(
  part("typed"),
  part("matches"),
  classes.all,
  (/** @type {string[]} */ names) => actions.choose(names, true),
);

/** @template {unknown[]} Values @param {(...values: Values) => unknown} action */
function guarded(action) {
  return (/** @type {Values} */ ...values) => {
    if (busy) say(TOO_EARLY);
    else running = run(() => action(...values));
  };
}

/** @param {() => unknown} action */
async function run(action, lead = "Not saved. ") {
  busy = true;
  try {
    if (lead) say("");
    await action();
  } catch (error) {
    say(`${lead}${/** @type {Error} */ (error).message}`);
  } finally {
    busy = false;
  }
}

/** True the first time, when it warns. To do the same again is to insist. @param {string} warning */
function objects(warning) {
  if (warnings.has(warning)) return false;
  warnings.add(warning);
  say(warning);
  return true;
}

export const hasUnsaved = () =>
  !!screen && (viewer.marksChanged() || draft.isBegun || screen.tiles.some((tile) => tile.answer));
export const mayLeave = () =>
  !hasUnsaved() || !objects("What you chose here is not saved yet. Do that again to drop it.");
export const isOn = (/** @type {Course} */ each) => course === each && !part("label").hidden;
export const isAtEnd = () => !screen;
export const isOnGrid = () => !!screen && !open;
export const isCounting = () => !!draft.toCount;
export const keyedClasses = () => Object.fromEntries(classes.keyedFor(open?.row));

/** @param {Course} [next] The same again by default. */
export async function follow(next = course) {
  await running;
  course = next;
  running = run(async () => show((await course.first()) ?? null), "");
  await running;
}

export function leave() {
  [screen, open] = [null, null];
  beginShowing();
  viewer.close();
}

function beginShowing() {
  [draft, warnings, shownAt] = [new Draft(), new Set(), Infinity];
  delete document.body.dataset.row;
  clearSearch();
  return ++showings;
}

/** @param {Step} next @param {Tile} [tile] One of a grid's, to open. */
async function show(next, tile = next?.grid ? undefined : next?.tiles[0]) {
  if (next === undefined) return;
  const isBlind = !next?.grid && next?.how === "asked";
  const found = tile && (await rows.row(tile.row, isBlind ? undefined : "hinted"));
  if (found?.shots.length) await rows.picture(found, 0);
  const turn = beginShowing();
  if (next !== screen) board.dropCursor();
  const said = tile?.answer ?? tile?.given ?? { classes: [], marked: [], counts: {} };
  [screen, open] = [next, tile ? { tile, row: { ...found, ...said } } : null];
  part("label").dataset.shows = open ? "burst" : screen ? "grid" : "end";
  await (open && !part("label").hidden ? viewer.open(open.row) : viewer.close());
  const pictures = screen && !open && board.show(screen, { open: actions.open, changed: draw });
  draw();
  const settle = () => {
    if (turn !== showings) return;
    shownAt = performance.now();
    const name = open ? `${open.tile.row}` : screen ? `grid ${screen.tiles[0].row}` : "done";
    setTimeout(() => {
      if (turn === showings) document.body.dataset.row = name;
    }, SETTLE_MILLISECONDS + 5);
    afterPaint(prepare);
  };
  if (pictures) pictures.then(settle);
  else settle();
}

/** The pictures of the coming screens, the nearest first. */
export async function prepare() {
  const turn = showings;
  try {
    const coming = await course.ahead();
    const singles = coming.filter((each) => !each.grid).map((each) => each.tiles[0].row);
    rows.keepOnly(singles);
    for (const each of coming) {
      if (turn !== showings) return;
      await (each.grid ? board.prepare(each) : rows.prefetch(each.tiles[0].row, 1));
    }
    for (const row of singles.slice(0, rows.AHEAD)) {
      if (turn === showings) await rows.prefetch(row, rows.EAGER_SHOTS);
    }
  } catch {
    // The fault shows when that screen's turn comes.
  }
}

function draw() {
  if (screen) drawPanel(screen, open, draft, actions);
  else fill(part("done"), course.ending());
  drawHeading();
  part("sequence").textContent = open?.row.sequence ?? "";
  part("place").textContent = open?.row.place ?? "";
  part("back").disabled = !isInside() && !course.back(screen);
  part("forward").disabled = !screen || isInside() || !course.forward(screen);
}

export function drawHeading() {
  const nodes = [course.heading()].flat();
  const now = [...part("heading").children];
  // A control that is put in again loses the focus.
  if (nodes.length !== now.length || nodes.some((each, at) => each !== now[at])) {
    fill(part("heading"), nodes);
  }
}

const isInside = () => !!screen?.grid && !!open;
const isTooEarly = () => performance.now() - shownAt < SETTLE_MILLISECONDS;

/** @param {string[]} names */
function objectsTo(names) {
  const nothing = names.includes(classes.EMPTY) || names.includes(classes.NO);
  const unseen =
    "An image could not be shown. Press ? for cannot tell, or give that answer again if you are sure.";
  if (nothing && viewer.anyUnseen() && objects(unseen)) return true;
  if (!viewer.marked.size || (names.length === 1 && !classes.standsAlone(names[0]))) return false;
  return objects(
    "Frame marks count only with one class. Give that answer again to save it without them.",
  );
}

/** @param {string[]} names @param {boolean} [typed] */
async function choose(names, typed = false) {
  if (!screen) return;
  if (!open && !board.targets().length) {
    return say("First mark the pictures that are something else: click them, or use the arrows.");
  }
  if (names.length > 1 && names.some(classes.standsAlone)) {
    return say("Empty and cannot tell stand alone.");
  }
  clearSearch();
  const whole = draft.choose(names, typed);
  await (whole ? propose(whole) : draw());
}

/** @param {string[]} names */
async function propose(names) {
  if (open && isTooEarly()) return say(TOO_EARLY);
  if (open && objectsTo(names)) return;
  draft.propose(names, !open?.row.question);
  await giveOnceCounted();
}

async function giveOnceCounted() {
  if (draft.toCount || !screen) return draw();
  const complete = draft;
  draft = new Draft();
  if (!open) {
    board.assign((tile) => complete.answerFor(tile, []));
    return draw();
  }
  const answer = complete.answerFor(open.tile, [...viewer.marked]);
  if (!screen.grid) return save(screen, new Map([[open.tile, answer]]), screen.how);
  Object.assign(open.tile, { answer, keeps: answer.classes.slice(1) });
  await show(screen);
}

/** @param {Screen} shown @param {Map<Tile, Answer>} answers @param {How} how */
async function save(shown, answers, how) {
  if (answers.size) await saving.save(answers, how);
  await show(await course.after(shown, how));
}

/** @param {boolean} [onlyChanged] */
async function saveGrid(onlyChanged = false) {
  if (!screen) return;
  if (isTooEarly()) return say(TOO_EARLY);
  if (board.markedCount()) return say("Say what the marked pictures are, or clear the marks.");
  const unanswered = screen.tiles.find(board.mustBeOpened);
  if (unanswered && screen.how === "asked") return show(screen, unanswered);
  const answers = new Map();
  for (const tile of screen.tiles) {
    if (tile.answer) answers.set(tile, tile.answer);
    else if (!onlyChanged && !tile.given && !board.mustBeOpened(tile)) {
      answers.set(tile, board.guessFor(tile));
    }
  }
  // To open some of the bursts that must be opened, and not the others, is to pick by the picture.
  const isPicked =
    screen.tiles.some(board.mustBeOpened) && [...answers.keys()].some((tile) => tile.also?.length);
  await save(screen, answers, onlyChanged || isPicked ? "picked" : screen.how);
}

// Enter never puts a suggestion in the place of a person's answer.
async function confirm() {
  if (!screen) return;
  if (draft.toCount) return count("boxes");
  if (draft.several) return draft.several.size && propose([...draft.several]);
  if (!open) return saveGrid();
  const { row, tile } = open;
  const offered = row.suggestion ?? (isInside() && !tile.also?.length ? tile.name : null);
  if (!row.classes.length) return offered && propose([offered]);
  if (viewer.marksChanged() || screen.how === "final") {
    draft.keep(row);
    return objectsTo(row.classes) || giveOnceCounted();
  }
  await (isInside() ? show(screen) : move(course.forward(screen)));
}

/** @param {number | "boxes" | null} number */
async function count(number) {
  const tiles = open ? [open.tile] : board.targets();
  if (number === "boxes" && !draft.boxesIn(tiles)) {
    return say("Give the number, or press ? to leave it uncounted.");
  }
  draft.count(number);
  await giveOnceCounted();
}

/** @param {(() => Promise<Step>) | undefined} step */
async function move(step) {
  if (!step || !mayLeave()) return;
  for (const tile of screen?.tiles ?? []) tile.answer = null;
  await show(await step());
}

async function undo() {
  if (screen && hasUnsaved()) {
    for (const tile of screen.tiles) tile.answer = null;
    say("Cleared what was not saved yet. Undo again takes back the last screen.");
    return show(screen);
  }
  const undone = await saving.undo();
  const next = await course.first();
  // A grid comes back with its exceptions, so that only the slip needs mending.
  for (const tile of next?.grid && next.how === "asked" ? next.tiles : []) {
    const said = undone[tile.row];
    if (said && classes.worded(said) !== classes.worded(board.guessFor(tile))) tile.answer = said;
  }
  await show(next ?? null);
}

function cancel() {
  if (draft.several || draft.toCount) {
    draft = new Draft();
    draw();
  } else if (isInside()) return show(screen);
  else if (isOnGrid() && board.markedCount()) board.markAll();
  else if (mayLeave()) course.escape?.();
}

function toggleSeveral() {
  if (!screen || open?.row.question) return;
  draft.toggleSeveral(open?.row.classes ?? []);
  draw();
}

function forward() {
  const step = screen && !isInside() && course.forward(screen);
  return step ? move(step) : say("Answer this first. “Cannot tell” is an answer too.");
}

export const actions = {
  choose: guarded(choose),
  confirm: guarded(confirm),
  count: guarded(count),
  saveChanged: guarded(() => saveGrid(true)),
  undo: guarded(undo),
  toggleSeveral: guarded(toggleSeveral),
  open: guarded((/** @type {Tile | undefined} */ tile) => tile && show(screen, tile)),
  back: guarded(() => (isInside() ? show(screen) : move(course.back(screen)))),
  forward: guarded(forward),
  cancel: guarded(cancel),
};
