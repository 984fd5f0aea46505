// The course through a project: batch after batch, without end. The server fits the next in time.
import * as api from "./api.js";
import * as classes from "./classes.js";
import { box, button, buttonLink, byId, counted, element, fill, quiet, telling, text, waiting, whole } from "./dom.js";
import * as label from "./label.js";

const POLL_MILLISECONDS = 400;
const FEW_LEFT = 3;

export function batchCourse(state) {
  const trail = []; // what was answered since the page opened
  let changes = 0;
  let timer;
  let atEnd = false;

  const next = () => ((atEnd = !state.waiting.length) ? null : state.waiting[0]);
  const before = (index) => (trail.includes(index) ? trail[trail.indexOf(index) - 1] : trail.at(-1));
  const isInFront = () => !byId("label").hidden && !location.hash.startsWith("#open");

  function reloadIn(milliseconds) {
    clearTimeout(timer);
    timer = setTimeout(() => reload().catch(fail), milliseconds);
  }

  // While there are bursts, the next answer will tell of a fault. At the end nothing else would.
  function fail(error) {
    if (!atEnd || !isInFront()) return;
    state.ended = error.message;
    label.follow(course);
  }

  async function reload() {
    const asOf = changes;
    const fresh = await api.request("/api/progress");
    if (asOf !== changes) return;
    const [wasShort, hadEnded] = [state.waiting.length <= FEW_LEFT, state.ended];
    state = fresh;
    drawProgress();
    if (state.waiting.length <= FEW_LEFT && !state.ended) reloadIn(POLL_MILLISECONDS);
    if (!isInFront()) return;
    if (atEnd && (state.waiting.length || state.ended !== hadEnded)) await label.follow(course);
    else if (wasShort) label.prefetch();
  }

  function drawProgress() {
    const { answers, species, entries, latest, new_species, new_entries } = state.gains;
    const gain = (title, figure, hint = state.advice) => element("a", { href: "#results", title: hint ?? "" }, quiet("small", title), text("b", figure));
    const doubt = state.in_doubt === null ? "" : `, ${whole(state.in_doubt)} in doubt`;
    byId("progress").textContent = `${whole(answers)} answered`;
    fill(
      byId("gains"),
      gain("Species confirmed", whole(species)),
      gain("Site-list entries", `${whole(entries)} settled${doubt}`, "An entry is one species at one site. It is settled once a person has seen it there."),
      answers > latest && gain(`The last ${latest} added`, `${whole(new_species)} species, ${counted(new_entries, "entry", "entries")}`),
    );
  }

  function ending() {
    if (!state.ended) return waiting("Choosing the next bursts…");
    const again = telling(async () => label.follow(course, await course.refresh()));
    const results = buttonLink("#results", "See the results", "primary");
    return box("card stack", text("h1", "No more bursts for now"), text("p", state.ended), box("row", results, button({ onclick: again }, "Try again")));
  }

  const course = {
    undoable: [],
    reload: () => reloadIn(0),
    first() {
      if (!state.ended) reloadIn(0);
      return next();
    },
    after: next,
    coming: (index, most) => state.waiting.filter((each) => each !== index).slice(0, most),
    hasBack: (index) => before(index) !== undefined,
    back: (index) => ((atEnd = false), before(index)),
    // To skip would leave a gap in the random order, chosen by what the picture shows.
    hasForward: (row) => row.classes.length > 0,
    forward: (index) => trail[trail.indexOf(index) + 1] ?? next(),
    drawProgress,
    ending,

    note(index, saved) {
      changes++;
      state.ended = null;
      state.waiting = state.waiting.filter((each) => each !== index);
      if (!saved.classes.length) state.waiting.unshift(index);
      if (!trail.includes(index)) trail.push(index);
      atEnd = false;
      reloadIn(POLL_MILLISECONDS / 2);
    },

    async refresh() {
      changes++;
      classes.learn((state = await api.overview()));
    },
  };
  drawProgress();
  return course;
}
