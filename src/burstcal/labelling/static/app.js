// Moving through the sheet. The page never moves on before an answer is committed.
import * as api from "./api.js";
import { afterPaint, byId, element } from "./dom.js";
import * as typeahead from "./typeahead.js";
import * as viewer from "./viewer.js";

const EMPTY = "empty";
const CANNOT_TELL = "cannot tell";
const ANIMAL = "animal"; // of a species that nobody can name
const FIXED = [EMPTY, ANIMAL, CANNOT_TELL];
const LONGEST_PAUSE = 60_000;

let sheet;
let row = null; // null on the last page
let index = 0;
let several = null; // the classes chosen so far, while several are being chosen
let warnedOfUnseen = false;
let busy = false;
let shownAt;
const history = [];
const durations = [];

const say = (text) => (byId("message").textContent = text);

// A key that comes while the page is changing was meant for another burst, so it is dropped.
async function act(action) {
  if (busy) return;
  busy = true;
  try {
    say("");
    await action();
  } catch (error) {
    say(`Not saved. ${error.message}`);
  } finally {
    busy = false;
    document.body.dataset.row = row ? index : "done";
  }
}

function unanswered(from, most) {
  const found = [];
  const size = sheet.answered.length;
  for (let step = 0; step < size && found.length < most; step++) {
    if (!sheet.answered[(from + step) % size]) found.push((from + step) % size);
  }
  return found;
}

async function go(wanted) {
  row = wanted === undefined ? null : await api.row(wanted);
  [index, several, warnedOfUnseen] = [wanted ?? sheet.answered.length, null, false];
  byId("work").hidden = !row;
  byId("done").hidden = !!row;
  byId("sequence").textContent = row?.sequence ?? sheet.name;
  await (row ? viewer.open(row) : viewer.close());
  drawAnswer();
  drawProgress();
  shownAt = performance.now();
  afterPaint(() => api.prefetch(index, unanswered(index + 1, 3)).catch(() => {}));
}

async function commit(classes) {
  const before = row;
  const saved = await api.save(index, classes, [...viewer.marked], row.revision);
  sheet.answered[index] = saved.classes.length > 0;
  if (saved.conflict) {
    sheet.answered = (await api.sheet()).answered;
    await go(index);
    return say("Not saved: another tab changed this answer. Answer again to replace it.");
  }
  history.push({ index, classes: before.classes, marked: before.marked, revision: saved.revision });
  durations.push(Math.min(LONGEST_PAUSE, performance.now() - shownAt));
  sheet.classes.push(...saved.classes.filter((name) => ![...FIXED, ...sheet.classes].includes(name)));
  drawChoices();
  await go(unanswered(index + 1, 1)[0]);
}

async function choose(name) {
  if (!row) return;
  if (name === EMPTY && viewer.anyUnseen() && !warnedOfUnseen) {
    warnedOfUnseen = true;
    return say("An image could not be shown. Press ? for cannot tell, or answer empty again if you are sure.");
  }
  if (several?.size && name === CANNOT_TELL) return commit([oneOf([...several])]);
  if (!several || name === EMPTY || name === CANNOT_TELL) return commit([name]);
  if (!several.delete(name)) several.add(name);
  drawAnswer();
}

const oneOf = (names) => (names.length > 1 ? names.join(" or ") : `${names[0]}?`);

async function confirm() {
  if (several?.size) await commit([...several]);
  else if (row?.suggestion && !several) await commit([row.suggestion]);
}

async function undo() {
  const last = history.at(-1);
  if (!last) return say("Nothing to undo.");
  const saved = await api.save(last.index, last.classes, last.marked, last.revision);
  history.pop();
  const earlier = history.findLast((entry) => entry.index === last.index);
  if (earlier && !saved.conflict) earlier.revision = saved.revision;
  sheet.answered[last.index] = saved.classes.length > 0;
  await go(last.index);
  if (saved.conflict) say("Not undone: another tab changed this answer.");
}

function chooseSeveral(on) {
  several = on && row ? new Set() : null;
  drawAnswer();
}

function drawAnswer() {
  const line = byId("answer");
  if (several) line.replaceChildren(`Several: ${[...several].join(", ") || "choose them"}. Enter saves all; ? saves "one of them".`);
  else if (row?.classes.length) line.replaceChildren(`Answered: ${row.classes.join(", ")}`);
  else line.replaceChildren();
  if (row?.suggestion && !several) line.append(choice("Enter", row.suggestion));
}

function choice(key, name) {
  return element("button", { tabIndex: -1, onclick: () => act(() => choose(name)) }, element("kbd", {}, key), name);
}

const keyed = () => [["0", EMPTY], ...sheet.classes.slice(0, 9).map((name, i) => [`${i + 1}`, name]), ["/", ANIMAL], ["?", CANNOT_TELL]];

function drawChoices() {
  byId("choices").replaceChildren(...keyed().map(([key, name]) => choice(key, name)));
}

function drawProgress() {
  const [done, size] = [sheet.answered.filter(Boolean).length, sheet.answered.length];
  const recent = durations.slice(-30);
  const minutes = Math.ceil(((size - done) * recent.reduce((a, b) => a + b, 0)) / recent.length / 60_000);
  const left = recent.length && done < size ? `, about ${minutes} min left` : "";
  byId("progress").textContent = `${done} of ${size} answered${left}`;
  Object.assign(byId("bar"), { max: size || 1, value: done });
}

function actionOf(event) {
  const plain = !event.ctrlKey && !event.metaKey && !event.altKey;
  if (!plain) return (event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "z" ? () => act(undo) : null;
  const arrow = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
  if (arrow && event.shiftKey) return () => viewer.pan(12 * arrow[0], 12 * arrow[1]);
  if (arrow) return () => (arrow[0] ? viewer.step(arrow[0]) : viewer.brighten(-0.5 * arrow[1]));
  const name = Object.fromEntries(keyed())[event.key];
  // A key that is held down must not answer a run of bursts unseen.
  if (name) return () => event.repeat || act(() => choose(name));
  return {
    Enter: () => event.repeat || act(confirm),
    Backspace: () => act(() => index && go(index - 1)),
    PageDown: () => act(() => go(index + 1 < sheet.answered.length ? index + 1 : unanswered(0, 1)[0])),
    ",": () => chooseSeveral(!several),
    Escape: () => chooseSeveral(false),
    " ": viewer.toggleFlipping,
    ".": viewer.toggleMark,
    "+": () => viewer.zoomBy(2),
    "=": () => viewer.zoomBy(2),
    "-": () => viewer.zoomBy(0.5),
  }[event.key];
}

await act(async () => {
  sheet = await api.sheet();
  byId("command").textContent = sheet.command;
  drawChoices();
  typeahead.attach(() => [...new Set([...sheet.classes, ...FIXED])], (name) => act(() => choose(name)));
  document.onkeydown = (event) => {
    const action = typeahead.active() ? null : actionOf(event);
    if (!action && event.key.length === 1 && !event.ctrlKey && !event.metaKey) byId("typed").focus();
    if (!action) return;
    event.preventDefault();
    action();
  };
  await go(unanswered(0, 1)[0]);
  const missing = sheet.files - sheet.found;
  if (missing) say(`${sheet.found ? `${missing} of ${sheet.files} images were not` : "No image was"} found. Check --images.`);
});
