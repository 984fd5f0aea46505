// Label: the screens that the server deals to this labeller, of a project or of a sheet.
/** @import { Course, Screen } from "./shapes.js" */
import * as api from "./api.js";
import * as board from "./board.js";
import * as desk from "./desk.js";
import { box, button, buttonLink, element, quiet, text, waiting } from "./dom.js";
import { faultBox } from "./remedies.js";
import { state } from "./state.js";

const POLL_MILLISECONDS = 500;
const LONGEST_TRAIL = 50;

/** @type {Screen[]} Those that wait, beginning with the one in front. */
let hand = [];
/** @type {Screen[]} Those saved since the page opened. */
let trail = [];
/** @type {number[]} The rows of a sheet that were left for later. */
let passed = [];
/** @type {{ ended?: any, others?: number }} */
let outlook = {};
/** @type {Map<string, HTMLElement>} */
let notes = new Map();
const dismissed = new Set();
let changes = 0;
let timer = 0;

const keyOf = (/** @type {Screen} */ { guess, tiles }) =>
  [guess, ...tiles.map((t) => t.row)].join();

/** @param {{ retry?: boolean, keepsFront?: boolean }} [options] */
async function deal({ retry = false, keepsFront = false } = {}) {
  clearTimeout(timer);
  const turn = ++changes;
  const found = await api.request("/api/screens", { size: board.size(), passed, retry });
  if (turn !== changes) return;
  // One that is known already has its pictures.
  const known = new Map(hand.map((each) => [keyOf(each), each]));
  /** @type {Screen[]} */
  const dealt = found.screens.map((/** @type {Screen} */ each) => known.get(keyOf(each)) ?? each);
  const front = keepsFront ? hand.slice(0, 1) : [];
  const inFront = new Set(front.flatMap(({ tiles }) => tiles.map((tile) => tile.row)));
  hand = [...front, ...dealt.filter(({ tiles }) => !tiles.some((tile) => inFront.has(tile.row)))];
  outlook = found;
  notes = new Map(found.notes.map(noteOf));
  if (found.ask_again) timer = setTimeout(dealMeanwhile, POLL_MILLISECONDS);
}

/** While there are screens, the next answer will tell of a fault. At the end nothing else would. */
async function dealMeanwhile() {
  if (!desk.isOn(course)) return;
  const before = JSON.stringify([outlook.ended, outlook.others]);
  await deal({ keepsFront: true }).catch((error) => {
    outlook = { ended: { text: error.message } };
  });
  if (!desk.isOn(course)) return;
  desk.drawHeading();
  if (!desk.isAtEnd()) desk.prepare();
  else if (hand.length || JSON.stringify([outlook.ended, outlook.others]) !== before) desk.follow();
}

/** @param {{ kind: string, text: string }} note @returns {[string, HTMLElement]} */
function noteOf({ kind, text: words }) {
  const dismiss = () => {
    dismissed.add(words);
    desk.drawHeading();
  };
  const action = kind === "enough" && buttonLink("#results", "See the results", "primary");
  const close = kind !== "rushed" && button({ onclick: dismiss }, "Close");
  const node = element(
    "div",
    { className: `note ${kind}`, role: "status" },
    text("p", words),
    action,
    close,
  );
  return [words, notes.get(words) ?? node];
}

async function next() {
  if (hand.length) {
    changes++;
    clearTimeout(timer);
    timer = setTimeout(dealMeanwhile, POLL_MILLISECONDS / 5);
  } else await deal();
  return hand[0] ?? null;
}

function ending() {
  if (state.kind === "sheet" && !outlook.others && !outlook.ended) {
    return box(
      "card stack",
      text("h1", "All answered"),
      text("p", "Every answer is saved. Stop burstcal with Ctrl-C. It then says what comes next."),
      quiet("p", "Answers lists them all, to look at or to change."),
    );
  }
  const results = state.kind === "project" && buttonLink("#results", "See the results", "primary");
  if (outlook.others && (outlook.ended || state.kind === "sheet")) {
    const words = "If they stop for ten minutes, their bursts come to you.";
    return box(
      "card stack",
      text("h1", "Others are answering the rest"),
      text("p", words),
      box("row", results),
    );
  }
  if (!outlook.ended) return waiting("Choosing the next bursts…");
  const again = button({ onclick: () => deal({ retry: true }).finally(desk.follow) }, "Try again");
  return box(
    "card stack",
    text("h1", "No more bursts for now"),
    faultBox(outlook.ended),
    box("row", results, again),
  );
}

/** @type {Course} */
export const course = {
  async first() {
    // What was undone, or changed in another tab, is no longer as the trail has it.
    await deal().catch((error) => {
      [hand, outlook] = [[], { ended: { text: error.message } }];
    });
    const waits = new Set(hand.flatMap(({ tiles }) => tiles.map((tile) => tile.row)));
    trail = trail.filter(({ tiles }) => !tiles.some((tile) => waits.has(tile.row)));
    for (const tile of hand[0]?.tiles ?? []) tile.answer = null;
    return hand[0] ?? null;
  },

  async after(screen) {
    if (trail.includes(screen)) return trail[trail.indexOf(screen) + 1] ?? next();
    hand = hand.filter((each) => each !== screen);
    screen.tiles = screen.tiles.filter((tile) => tile.given);
    for (const tile of screen.tiles) Object.assign(tile, { picture: undefined, loaded: undefined });
    if (screen.tiles.length) trail = [...trail, screen].slice(-LONGEST_TRAIL);
    return next();
  },

  back(screen) {
    const before =
      screen && trail.includes(screen) ? trail[trail.indexOf(screen) - 1] : trail.at(-1);
    return before && (async () => before);
  },

  forward(screen) {
    if (trail.includes(screen)) return () => course.after(screen, "asked");
    // In a project, to skip would leave a gap in the random order, chosen by what the picture shows.
    if (state.kind !== "sheet") return;
    return () => {
      const { row } = screen.tiles[0];
      passed = [...passed.filter((each) => each !== row), row];
      return course.first();
    };
  },

  ahead: async () => hand.slice(1),
  heading: () => [...notes].filter(([words]) => !dismissed.has(words)).map(([, node]) => node),
  ending,
};
