// A grid that fits the window, so that nobody answers a picture that they have not had in view.
/** @import { Answer, Screen, Tile } from "./shapes.js" */
import * as classes from "./classes.js";
import { box, button, byId, element, fill, icon, quiet } from "./dom.js";
import { state } from "./state.js";
import { pictureOf } from "./tiles.js";

// More requests at once would keep an answer waiting behind them.
const PREPARED_AT_ONCE = 2;
const SHAPE = 4 / 3;
const node = /** @type {HTMLElement} */ (byId("board"));

/** @type {Screen | null} */
let screen = null;
/** @type {Set<Tile>} */
const marked = new Set();
/** @type {{ open: (tile: Tile) => unknown, changed: () => unknown }} */
let desk;
let cursor = -1; // only the keyboard has one
let anchor = 0;
let wholeFrames = false;
let preparations = 0;

/** How many tiles this window has room for. Whole frames, to count in, need more of it. */
export function size() {
  const most = innerWidth < 760 || innerHeight < 500 ? 9 : innerWidth < 1100 ? 12 : 24;
  return state.counting ? Math.max(6, most / 2) : most;
}

/** @param {Tile} tile */
function load(tile) {
  if (!tile.loaded) {
    const { node: picture, loaded } = pictureOf(tile, !wholeFrames && !state.counting);
    tile.picture = picture;
    tile.loaded = loaded.then((/** @type {boolean} */ visible) => (tile.visible = visible));
  }
  return tile.loaded;
}

/**
 * Only the latest call goes on. A screen holds its own pictures, which so go when it does.
 * @param {Screen} coming
 */
export async function prepare(coming) {
  const [turn, left] = [++preparations, [...coming.tiles]];
  const work = async () => {
    for (let tile = left.shift(); tile && turn === preparations; tile = left.shift()) {
      await load(tile);
    }
  };
  await Promise.all(Array.from({ length: PREPARED_AT_ONCE }, work));
}

/**
 * Resolves once every picture is there, or is known to be unreadable.
 * @param {Screen} next
 * @param {typeof desk} owner
 */
export function show(next, owner) {
  [screen, desk] = [next, owner];
  preparations++;
  marked.clear();
  const loads = next.tiles.map(load);
  fill(node, next.tiles.map(cellOf));
  fit();
  draw();
  return Promise.all(loads).then(draw);
}

/** @param {Tile} tile @param {number} at */
function cellOf(tile, at) {
  const words = "Open the whole burst (+)";
  const open = button({ className: "open", title: words, ariaLabel: words, tabIndex: -1 });
  const cell = element(
    "div",
    { className: "cell", id: `cell-${at}`, role: "option", title: tile.place },
    tile.picture,
    fill(open, icon("open")),
    box("verdict"),
  );
  cell.dataset.row = tile.row;
  cell.onclick = (/** @type {MouseEvent} */ event) => {
    cursor = -1;
    if (open.contains(event.target)) desk.open(tile);
    else toggle(at, event.shiftKey);
  };
  return cell;
}

/** The number of columns that gives the largest pictures. */
function fit() {
  if (!screen || !node.clientWidth) return;
  const count = screen.tiles.length;
  const width = (/** @type {number} */ across) =>
    Math.min(node.clientWidth / across, (SHAPE * node.clientHeight) / Math.ceil(count / across));
  const options = Array.from({ length: count }, (_, at) => at + 1);
  const best = options.reduce((a, b) => (width(b) >= width(a) ? b : a));
  node.style.setProperty("--across", `${best}`);
  node.style.setProperty("--down", `${Math.ceil(count / best)}`);
}
new ResizeObserver(fit).observe(node);

/** An answer is of the whole burst, so a tile must not deny what it does not show. */
export const mustBeOpened = (/** @type {Tile} */ tile) =>
  !tile.answer && !tile.given && (tile.visible === false || !!tile.also?.length);

/** @param {number} at @param {boolean} [isRun] */
function toggle(at, isRun) {
  const tile = screen?.tiles[at];
  if (!screen || !tile) return;
  if (mustBeOpened(tile) || (tile.also?.length && !tile.given)) return desk.open(tile);
  if (isRun) markAmong(screen.tiles.slice(Math.min(anchor, at), Math.max(anchor, at) + 1));
  else if (!marked.delete(tile)) marked.add(tile);
  anchor = at;
  changed();
}

const canBeMarked = (/** @type {Tile} */ tile) =>
  tile.visible && (tile.given || !tile.also?.length);

/** @param {Tile[]} tiles */
function markAmong(tiles) {
  for (const tile of tiles.filter(canBeMarked)) marked.add(tile);
}

function changed() {
  draw();
  desk.changed();
}

export function markAll() {
  if (marked.size) marked.clear();
  else markAmong(screen?.tiles ?? []);
  changed();
}

export function dropCursor() {
  [cursor, anchor] = [-1, 0];
}

export const markedCount = () => marked.size;
export const toggleAtCursor = () => (cursor < 0 ? move(0, 0) : toggle(cursor));
export const atCursor = () => screen?.tiles[cursor] ?? [...marked].at(-1);

/** Those that a class's key is meant for. */
export function targets() {
  const tile = screen?.tiles[cursor];
  return marked.size ? [...marked] : tile && canBeMarked(tile) ? [tile] : [];
}

/** @param {number} right @param {number} down */
export function move(right, down) {
  const next = cursor + right + down * Number(node.style.getPropertyValue("--across"));
  if (cursor < 0) cursor = 0;
  else if (screen?.tiles[next]) cursor = next;
  draw();
}

/** @param {(tile: Tile) => Answer} answerOf */
export function assign(answerOf) {
  for (const tile of targets()) tile.answer = withWhatItKeeps(tile, answerOf(tile));
  marked.clear();
  draw();
}

/** @param {Tile} tile @param {Answer} answer @returns {Answer} */
function withWhatItKeeps({ keeps = [], given }, { classes: names, counts }) {
  const all = [...new Set([...keeps, ...names])];
  const said = keeps.length ? all.filter((name) => !classes.standsAlone(name)) : all;
  const kept = Object.entries(given?.counts ?? {}).filter(([name]) => keeps.includes(name));
  const marks = said.length === 1 ? (given?.marked ?? []) : [];
  return { classes: said, marked: marks, counts: { ...Object.fromEntries(kept), ...counts } };
}

/** What saving the screen says of a tile that was left as it is. @param {Tile} tile */
export function guessFor({ name = "", count }) {
  const counts = state.counting && count && classes.isCounted(name) ? { [name]: count } : {};
  return { classes: [name], marked: [], counts };
}

export function toggleFrames() {
  if (!screen) return;
  wholeFrames = !wholeFrames;
  byId("frames")?.setAttribute("aria-pressed", `${wholeFrames}`);
  for (const tile of screen.tiles) tile.loaded = undefined;
  show(screen, desk).then(desk.changed);
}

function draw() {
  node.setAttribute("aria-activedescendant", cursor < 0 ? "" : `cell-${cursor}`);
  screen?.tiles.forEach((tile, at) => {
    const cell = node.children[at];
    cell.ariaSelected = `${marked.has(tile)}`;
    cell.classList.toggle("cursor", at === cursor);
    fill(cell.lastElementChild, tagOf(tile), tile.note && quiet("small", tile.note));
  });
}

/** @param {Tile} tile */
function tagOf(tile) {
  const tag = (/** @type {string} */ kind, /** @type {string} */ words) =>
    element("span", { className: `tag ${kind}` }, words);
  if (mustBeOpened(tile)) {
    return tag("warning", tile.also?.length ? `with ${tile.also[0]}?` : "Open to answer");
  }
  const said = tile.answer ?? tile.given ?? guessFor(tile);
  const words = classes.worded(said);
  if (words === screen?.guess) return null;
  const differs = said.classes.join() !== tile.name;
  return tag(tile.answer || differs ? "exception" : "", words);
}
