// A line for each site: when its cameras ran, and the weeks in which they took pictures.
import { box, counted, element, quiet, text } from "./dom.js";

/**
 * @typedef {object} Camera
 * @property {string} site
 * @property {string | null} start
 * @property {string | null} end
 * @property {string | null} first_image
 * @property {string | null} last_image
 * @property {number} sequences
 * @property {[string, number][]} weeks Each Monday that begins a week with pictures.
 * @property {[string, string][]} problems
 */

const WEEK = 7 * 86_400_000;
const day = (/** @type {string | null} */ time) => time?.slice(0, 10) ?? "";
// The cameras' own clocks, whatever the time zone of this computer.
const moment = (/** @type {string} */ time) => Date.parse(`${time.slice(0, 19)}Z`);

/** @param {Camera[]} cameras */
export function timeline(cameras) {
  const times = cameras.flatMap((each) => [
    each.start,
    each.end,
    each.first_image,
    each.last_image,
  ]);
  const known = times.filter((each) => each !== null).sort();
  const [first, last] = [known[0], known.at(-1)];

  /** @param {string} className @param {string | null} start @param {string | null} end */
  function bar(className, start, end) {
    if (!start || !end || !last) return null;
    const share = (/** @type {string} */ time) =>
      (100 * (moment(time) - moment(first))) / (moment(last) - moment(first) || 1);
    const node = element("div", { className, title: `${day(start)} to ${day(end)}` });
    Object.assign(node.style, { left: `${share(start)}%`, width: `${share(end) - share(start)}%` });
    return node;
  }

  /** @param {Camera} camera */
  function bars({ start, end, first_image: from, last_image: until, weeks, problems }) {
    const within = (/** @type {string} */ time) => [from, time, until].sort()[1];
    const weekOn = (/** @type {string} */ monday) =>
      new Date(Date.parse(monday) + WEEK).toISOString();
    return [
      bar("ran", start, end),
      ...problems.map((span) => bar("stopped", ...span)),
      ...weeks.map(([monday]) => bar("took", within(`${monday}T00:00:00`), within(weekOn(monday)))),
    ];
  }

  const lines = [...Map.groupBy(cameras, (each) => each.site)].flatMap(([site, own]) => [
    element("span", { title: site }, site),
    box("track", own.flatMap(bars)),
    quiet(
      "small",
      counted(
        own.reduce((sum, each) => sum + each.sequences, 0),
        "burst",
      ),
    ),
  ]);
  const axis = last && [
    text("span"),
    box("axis", quiet("small", day(first)), quiet("small", day(last))),
    text("span"),
  ];
  const key = last
    ? "Light: the camera ran. Dark: weeks with pictures."
    : "The pictures have no times.";
  return [box("timeline", axis, lines), quiet("small", key)];
}
