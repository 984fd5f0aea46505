// Look: all the species at a glance, or one species or site, a grid at a time.
/** @import { Course, Screen, View } from "./shapes.js" */
import * as api from "./api.js";
import * as board from "./board.js";
import { EMPTY } from "./classes.js";
import {
  box,
  counted,
  element,
  fill,
  link,
  loading,
  quiet,
  select,
  text,
  waiting,
  whole,
} from "./dom.js";
import { pictureOf } from "./tiles.js";

const POLL_MILLISECONDS = 400;
/** @typedef {{ name?: string, site?: string, seen?: string }} Wanted */

/** @param {Wanted} wanted @param {object} [more] */
async function fetched(wanted, more) {
  for (;;) {
    const found = await api.request(api.withQuery("/api/look", { ...wanted, ...more }));
    if (!found.preparing) return found;
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
  }
}

/** @param {Wanted} wanted @param {any} found */
function filters(wanted, found) {
  const filter = (
    /** @type {"name" | "site"} */ key,
    /** @type {string} */ label,
    /** @type {string[]} */ values,
  ) =>
    select(
      label,
      [["", `All ${label.toLowerCase()}`], ...values.map((each) => [each, each])],
      wanted[key],
      (/** @type {string} */ value) => {
        location.hash = api.withQuery("#look", {
          ...wanted,
          [key]: value,
          ...(value === EMPTY && { seen: true }),
        });
      },
    );
  const names = found.classes.map((/** @type {any} */ each) => each.name);
  const all = [...new Set([...names, EMPTY, wanted.name ?? EMPTY])];
  return [
    filter(
      "name",
      "Species",
      all.sort((a, b) => a.localeCompare(b)),
    ),
    filter("site", "Sites", found.sites),
  ].map((node, at) => Object.assign(node, { id: `look-${at}` }));
}

/** @returns {View} */
export function coversView() {
  const node = box("page stack", waiting("Sorting the pictures…"));
  const refresh = loading(node, async () => {
    const found = await fetched({});
    const about =
      "Each with the picture that proves it, or else the likeliest. Choose one, or a site.";
    const title = text("div", text("h1", "Species"), quiet("p", about));
    const covers = found.tiles.map((/** @type {any} */ tile) =>
      cover(
        tile,
        found.classes.find((/** @type {any} */ each) => each.name === tile.name),
      ),
    );
    fill(
      node,
      element("header", { className: "heading" }, title, box("row", filters({}, found))),
      box("grid", covers),
    );
  });
  refresh();
  return { node, refresh };
}

/** @param {any} tile @param {{ seen: number, likely: number }} counts */
function cover(tile, { seen, likely }) {
  const tag = element(
    "span",
    { className: seen ? "tag" : "tag warning" },
    seen ? "Seen" : "Not seen yet",
  );
  const parts = [
    seen && `${whole(seen)} seen`,
    likely && `${whole(likely)} ${seen ? "more " : ""}likely`,
  ];
  return element(
    "a",
    {
      className: "tile",
      href: api.withQuery("#look", { name: tile.name, seen: !likely && seen > 0 ? true : null }),
    },
    pictureOf(tile, true, "lazy").node,
    box(
      "words",
      box("row", text("b", tile.name), tag),
      quiet("small", parts.filter(Boolean).join(" · ") || "none likely"),
    ),
  );
}

/** @param {Wanted} wanted @returns {Course} */
export function lookCourse(wanted) {
  const [position, controls] = [quiet("span"), box("row")];
  const heading = box("toolbar", controls, position);
  let [start, total] = [0, 0];

  /** @param {any} found @returns {Screen | null} */
  const screenOf = ({ tiles }) =>
    tiles.length
      ? { tiles, grid: true, guess: wanted.name ?? null, how: wanted.seen ? "picked" : "whole" }
      : null;

  /** @param {number} at */
  async function page(at) {
    start = Math.max(0, at);
    const found = await fetched(wanted, { start, size: board.size() });
    total = found.total;
    if (!controls.contains(document.activeElement)) fill(controls, filters(wanted, found), sides());
    const which = found.tiles.length
      ? `${whole(start + 1)}–${whole(start + found.tiles.length)} of `
      : "";
    const by =
      found.fitted_on === null
        ? "the classifier's score"
        : `the model of ${counted(found.fitted_on, "answer")}`;
    position.textContent = wanted.seen
      ? `${which}${whole(total)} answered`
      : `${which}${whole(total)}, likeliest first by ${by}`;
    return screenOf(found);
  }

  function sides() {
    const side = (/** @type {boolean} */ seen, /** @type {string} */ words) =>
      Object.assign(link(api.withQuery("#look", { ...wanted, seen: seen || null }), words), {
        ariaCurrent: !!wanted.seen === seen ? "true" : null,
      });
    return box("switch", wanted.name !== EMPTY && side(false, "To check"), side(true, "Answered"));
  }

  return {
    first: () => page(start),
    // A corrected tile stays in its place, where it can be corrected again.
    async after(screen, how) {
      if (wanted.seen) return screen;
      const left = screen.tiles.filter((tile) => !tile.given).length;
      return page(how === "whole" ? start + left : start);
    },
    back: () => (start > 0 ? () => page(start - board.size()) : undefined),
    forward({ tiles }) {
      const staying = tiles.filter(
        (tile) => !wanted.seen || tile.given?.classes.includes(tile.name ?? ""),
      );
      return start + tiles.length < total ? () => page(start + staying.length) : undefined;
    },
    async ahead() {
      const next = screenOf(
        await fetched(wanted, { start: start + board.size(), size: board.size() }),
      );
      return next ? [next] : [];
    },
    heading: () => heading,
    ending: () =>
      box(
        "card",
        text(
          "p",
          wanted.seen ? "Nobody has given that answer yet." : "Nothing is left to check here.",
        ),
      ),
    escape() {
      location.hash = "#look";
    },
  };
}
