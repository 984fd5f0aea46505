// A grid of bursts to select from, and to answer many at once. These answers are `chosen`.
import * as api from "./api.js";
import * as classes from "./classes.js";
import { isUndo } from "./controls.js";
import { box, button, counted, element, fill, icon, quiet, say, telling, text, whole } from "./dom.js";
import { attachSearch } from "./search.js";
import { openAddress, percent, pictureOf } from "./tiles.js";

let cropped = true;

export function gridOf(first, asked, fetchFrom, changed) {
  const tiles = [];
  const selected = new Set();
  const undoable = [];
  const [grid, more] = [box("grid"), button({ onclick: telling(showMore) }, "Show more")];
  let anchor = 0;
  let busy = false;

  // An answer is of the whole burst, and a tile shows one frame.
  const holdsTwo = (tile) => !tile.classes.length && tile.also.length > 0 && tile.probability >= 0.5;
  const isVisible = (tile) => !!tile.node.querySelector(".loaded");
  const stillBelongs = (tile) => (asked.seen ? tile.classes.includes(tile.name) : !tile.classes.length);

  function add({ tiles: found, total }) {
    for (const tile of found.filter(({ row }) => !tiles.some((each) => each.row === row))) {
      tile.button = button({ ariaLabel: `Select ${tile.name}, ${tile.place}`, onclick: (event) => toggle(tile, event.shiftKey) }, pictureOf(tile, cropped));
      const open = element("a", { className: "open", href: openAddress(tile.row, "look"), title: "Open the whole burst", ariaLabel: "Open the whole burst" }, icon("open"));
      tile.node = grid.appendChild(box("tile", tile.button, open, (tile.words = box("words"))));
      tiles.push(tile);
    }
    more.hidden = tiles.filter(stillBelongs).length >= total;
    draw();
  }

  async function showMore() {
    add(await fetchFrom(tiles.filter(stillBelongs).length));
  }

  function toggle(tile, isRange) {
    const at = tiles.indexOf(tile);
    if (!isVisible(tile) || holdsTwo(tile)) return void (location.hash = openAddress(tile.row, "look"));
    if (isRange) selectAmong(tiles.slice(Math.min(anchor, at), Math.max(anchor, at) + 1));
    else if (!selected.delete(tile)) selected.add(tile);
    anchor = at;
    draw();
  }

  function selectAmong(some) {
    for (const tile of some) if (isVisible(tile) && !holdsTwo(tile) && stillBelongs(tile)) selected.add(tile);
    draw();
  }

  function drawTile(tile) {
    const tag = (words, kind = "") => element("span", { className: `tag ${kind}` }, words);
    const status = tile.classes.length ? tag("Answered") : tile.probability !== null && tag(first.fitted_on === null ? `score ${tile.probability.toFixed(2)}` : percent(tile.probability), "quiet");
    const other = !tile.classes.length && tile.also.length > 0 && tag(holdsTwo(tile) ? `with ${tile.also[0]}?` : `${tile.also[0]}?`, "warning also");
    fill(tile.words, box("row", text("b", tile.classes.join(", ") || tile.name), other, status), quiet("small", `${tile.place} · ${{ video: "video", audio: "recording" }[tile.kind] ?? counted(tile.size, "frame")}`));
    tile.button.ariaPressed = selected.has(tile);
    tile.node.classList.toggle("mixed", holdsTwo(tile));
    tile.button.title = holdsTwo(tile) ? "It may hold two species, so it opens by itself" : "";
    tile.node.classList.toggle("answered", !asked.seen && tile.classes.length > 0);
  }

  async function send(replies) {
    const answers = Object.fromEntries(replies.map(([tile, given, undo]) => [tile.row, { classes: given, marked: given.length === 1 ? tile.marked : [], revision: tile.revision, undo }]));
    const { revisions } = await api.request("/api/answers", { answers });
    for (const [tile, given] of replies) Object.assign(tile, { classes: given, revision: revisions[tile.row] });
    changed();
  }

  const once = (action) =>
    telling(async (...values) => {
      if (busy) return;
      busy = true;
      await action(...values).finally(() => ((busy = false), draw()));
    });

  // Without names, each tile is confirmed as what it is shown as.
  const answer = once(async (names) => {
    const alone = names?.some(classes.standsAlone);
    const doubtful = (tile) => alone && tile.also.length > 0 && tile.size > 1;
    const [chosen, left] = [[...selected].filter((tile) => !doubtful(tile)), [...selected].filter(doubtful)];
    const others = (tile) => (asked.seen ? tile.classes.filter((name) => name !== tile.name && !classes.standsAlone(name)) : []);
    const answerOf = (tile) => (alone && others(tile).length ? others(tile) : [...new Set([...others(tile), ...(names ?? [tile.name])])]);
    const before = chosen.map((tile) => [tile, tile.classes, true]);
    if (chosen.length) {
      await send(chosen.map((tile) => [tile, answerOf(tile), false]));
      undoable.push(before);
    }
    selected.clear();
    clearSearch();
    if (left.length) say(`Not saved for ${counted(left.length, "burst")}, where another frame may show an animal. Open each to answer it.`);
    if (names?.some((name) => !classes.all().includes(name))) classes.learn(await api.overview());
  });

  const undo = once(async () => {
    if (!undoable.length) return;
    await send(undoable.at(-1));
    undoable.pop();
  });

  const typed = element("input", { placeholder: "Another species…", ariaLabel: "Another species", autocomplete: "off", autocapitalize: "off", spellcheck: false });
  const matches = box("matches");
  const clearSearch = attachSearch(typed, matches, classes.all, answer);
  const count = element("b", { role: "status" });
  const forSelection = [
    !asked.seen && button({ className: "primary", onclick: () => answer() }, icon("check"), asked.name ? `Confirm ${asked.name}` : "Confirm"),
    box("search", typed, matches),
    button({ onclick: () => answer([classes.EMPTY]) }, "Empty"),
    button({ onclick: () => answer([classes.CANNOT_TELL]) }, "Cannot tell"),
  ];
  const all = button({ onclick: () => (selected.size ? draw(selected.clear()) : selectAmong(tiles.filter(isOnScreen))) });
  const undoButton = button({ onclick: (event) => event.detail < 2 && undo() }, icon("undo"), "Undo");
  const frames = element("input", { type: "checkbox", checked: !cropped, onchange: () => tiles.forEach((tile) => fill(tile.button, pictureOf(tile, (cropped = !frames.checked)))) });
  const answering = box("row answering", forSelection);
  const bar = box("bar", box("row", count, all), answering, box("row", text("label", frames, "Whole frames"), undoButton));

  // Nobody should confirm a picture that they have not had before their eyes.
  function isOnScreen(tile) {
    const { top, height } = tile.button.getBoundingClientRect();
    return top + height / 2 > grid.closest("main").getBoundingClientRect().top && top + height / 2 < bar.getBoundingClientRect().top;
  }

  function draw() {
    tiles.forEach(drawTile);
    count.textContent = selected.size ? `${whole(selected.size)} selected` : undoable.length ? `Saved ${counted(undoable.at(-1).length, "answer")}` : "Select pictures";
    all.textContent = selected.size ? "Clear" : "Select all in view";
    answering.classList.toggle("idle", !selected.size);
    for (const control of answering.querySelectorAll("button, input")) control.disabled = !selected.size;
    undoButton.disabled = !undoable.length;
  }

  function onkeydown(event) {
    const at = tiles.findIndex((tile) => tile.button === event.target);
    const across = getComputedStyle(grid).gridTemplateColumns.split(" ").length;
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -across, ArrowDown: across }[event.key];
    if (isUndo(event) && !event.repeat) undo();
    else if (at < 0) return;
    else if (step) tiles[at + step]?.button.focus();
    else if (event.key === "Enter" && selected.size && !asked.seen) event.repeat || answer();
    else if (event.key === "Escape") draw(selected.clear());
    else return;
    event.preventDefault();
  }

  add(first);
  const none = quiet("p", asked.seen ? "Nobody has confirmed one yet." : "Nothing is left to check here.");
  return {
    node: first.total ? element("div", { className: "stack gallery", onkeydown }, grid, box("row centred", more), bar) : box("card", none),
    answered(row, { classes: given, marked, revision }) {
      for (const tile of tiles.filter((each) => each.row === row)) Object.assign(tile, { classes: given, marked, revision });
      undoable.length = 0;
      draw();
    },
  };
}
