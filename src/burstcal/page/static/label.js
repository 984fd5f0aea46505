// Answering one burst after another. The page never moves on before an answer is committed.
//
// A `course` says which burst comes when. Its `first`, `after`, `back` and `forward` give a row's
// index: null at the end, and undefined where there is no such step. See sheet.js for the rest.
import * as classes from "./classes.js";
import { afterPaint, byId, fill, say } from "./dom.js";
import { drawLast, drawPanel } from "./panel.js";
import * as rows from "./rows.js";
import { attachSearch } from "./search.js";
import * as viewer from "./viewer.js";

// Nobody takes in a picture faster, so an earlier answer was meant for the burst before.
const SETTLE_MILLISECONDS = 200;
const TOO_EARLY = "That came before this burst was on screen, so it was not used.";

let course;
let row = null; // null at the end
let several = null; // the classes chosen so far, while several are being chosen
let warnings = new Set();
let busy = false;
let shownAt;
let settling;
let running = Promise.resolve();

const clearSearch = attachSearch(byId("typed"), byId("matches"), classes.all, (names) => actions.choose(names, true));

const guarded = (action) => (...values) => (busy ? say(TOO_EARLY) : (running = run(() => action(...values))));

async function run(action) {
  busy = true;
  try {
    say("");
    await action();
  } catch (error) {
    say(`Not saved. ${error.message}`);
  } finally {
    busy = false;
  }
}

// True the first time, when it warns. To do the same again is to insist.
function objects(warning) {
  if (warnings.has(warning)) return false;
  warnings.add(warning);
  say(warning);
  return true;
}

export const hasUnsaved = () => viewer.marksChanged() || (!!row && !!several && [...several].sort().join() !== firm(row).sort().join());
export const mayLeave = () => !hasUnsaved() || !objects("Your frame marks or choices here are not saved yet. Answer to save them, or do that again to drop them.");

export async function follow(next) {
  await running;
  clearSearch();
  course = next;
  rows.forget();
  await (running = run(async () => go(await course.first())));
}

export function leave() {
  [row, several] = [null, null];
  clearTimeout(settling);
  delete document.body.dataset.row;
  viewer.close();
}

async function go(index, how = course.how) {
  const next = index === null ? null : await rows.row(index, how);
  if (next?.shots.length) await rows.picture(next, 0);
  [row, several, warnings] = [next, null, new Set()];
  clearTimeout(settling);
  delete document.body.dataset.row;
  byId("work").hidden = byId("panel").hidden = !row;
  byId("done").hidden = !!row;
  await (row && !byId("label").hidden ? viewer.open(row) : viewer.close());
  draw();
  shownAt = performance.now();
  settling = setTimeout(() => (document.body.dataset.row = index ?? "done"), SETTLE_MILLISECONDS + 5);
  afterPaint(prefetch);
}

export const prefetch = () => rows.prefetch(course.coming(row?.index, rows.AHEAD)).catch(() => {});

function draw() {
  if (row) drawPanel(row, several, actions);
  else fill(byId("done"), course.ending());
  byId("sequence").textContent = row?.sequence ?? "";
  byId("place").textContent = row?.place ?? "";
  byId("back").disabled = !course.hasBack(row?.index);
  byId("forward").disabled = !row || !course.hasForward(row);
  drawLast(course.undoable.at(-1));
  course.drawProgress();
}

function objectsTo(names) {
  const nothing = names.includes(classes.EMPTY) || names.includes(classes.NO);
  if (nothing && viewer.anyUnseen()) {
    if (objects("An image could not be shown. Press ? for cannot tell, or give that answer again if you are sure.")) return true;
  }
  if (!viewer.marked.size || (names.length === 1 && !classes.standsAlone(names[0]))) return false;
  return objects("Frame marks count only with one class. Give that answer again to save it without them.");
}

async function commit(names) {
  const [before, took] = [row, performance.now() - shownAt];
  if (took < SETTLE_MILLISECONDS) return say(TOO_EARLY);
  if (objectsTo(names)) return;
  clearSearch();
  const saved = await rows.save(row, { classes: names, marked: names.length === 1 ? [...viewer.marked] : [], revision: row.revision });
  if (saved.conflict) {
    await course.refresh();
    await go(before.index, before.how);
    return say("Not saved: another tab or command changed this answer. Answer again to replace it.");
  }
  course.undoable.push({ row: before, saved: saved.classes, revision: saved.revision });
  course.note(before.index, saved, took);
  if (saved.classes.some((name) => name !== classes.NO && !classes.all().includes(name))) await course.refresh();
  await go(await course.after(before.index));
}

async function choose(names, typed = false) {
  if (!row) return;
  if (names.length > 1 && names.some(classes.standsAlone)) return say("Empty and cannot tell stand alone.");
  if (several?.size && names[0] === classes.CANNOT_TELL) return commit([oneOf([...several])]);
  if (!several || classes.standsAlone(names[0])) return commit(names);
  for (const name of names) if (typed || !several.delete(name)) several.add(name);
  clearSearch();
  draw();
}

const oneOf = (names) => (names.length > 1 ? names.join(" or ") : `${names[0]}?`);
const firm = ({ classes: given }) => given.filter((name) => !classes.standsAlone(name));

// Enter never puts a suggestion in the place of a person's answer.
async function confirm() {
  if (!row) return;
  if (several) return several.size && commit([...several]);
  if (!row.classes.length) return row.suggestion && commit([row.suggestion]);
  return viewer.marksChanged() ? commit(row.classes) : move(() => course.after(row.index));
}

async function move(step) {
  if (!mayLeave()) return;
  const index = await step();
  if (index === undefined) return;
  clearSearch();
  await go(index);
}

async function undo() {
  const last = course.undoable.at(-1);
  if (!last) return say("Nothing to undo.");
  if (!mayLeave()) return;
  const { index, how, classes: given, marked } = last.row;
  const saved = await rows.save(last.row, { classes: given, marked, revision: last.revision, undo: true });
  course.undoable.pop();
  const earlier = course.undoable.findLast((entry) => entry.row.index === index);
  if (earlier && !saved.conflict) earlier.revision = saved.revision;
  course.note(index, saved);
  clearSearch();
  await go(index, how);
  say(saved.conflict ? "Not undone: another tab or command changed this answer." : `Undone: ${last.saved.join(", ")}.`);
}

function toggleSeveral() {
  if (!row || row.question) return;
  several = several ? null : new Set(firm(row));
  draw();
}

export const keyedClasses = () => Object.fromEntries(classes.keyedFor(row));
export const actions = {
  choose: guarded(choose),
  confirm: guarded(confirm),
  undo: guarded(undo),
  toggleSeveral: guarded(toggleSeveral),
  back: guarded(() => course.hasBack(row?.index) && move(() => course.back(row?.index))),
  forward: guarded(() => row && (course.hasForward(row) ? move(() => course.forward(row.index)) : say("Answer this one first. “Cannot tell” is an answer too."))),
  escape: guarded(() => (several ? toggleSeveral() : course.how && move(course.back))),
};
