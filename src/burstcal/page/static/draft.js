// An answer while it is put together: its classes, and then the number of each.
/** @import { Answer, Tile } from "./shapes.js" */
import * as classes from "./classes.js";
import { state } from "./state.js";

const oneOf = (/** @type {string[]} */ names) =>
  names.length > 1 ? names.join(" or ") : `${names[0]}?`;

export class Draft {
  /** @type {Set<string> | null} The classes so far, while several are being chosen. */
  several = null;
  /** @type {string[]} */
  #names = [];
  /** @type {string[]} */
  #uncounted = [];
  /** @type {Map<string, number | "boxes">} */
  #counts = new Map();

  get isBegun() {
    return !!this.several?.size || !!this.toCount;
  }

  /** @returns {string | undefined} The class whose number is asked for now. */
  get toCount() {
    return this.#uncounted[0];
  }

  /** @param {string[]} given */
  toggleSeveral(given) {
    this.several = this.several ? null : new Set(given.filter((n) => !classes.standsAlone(n)));
  }

  /**
   * @param {string[]} names
   * @param {boolean} typed A typed name is added, where a key also takes one away.
   * @returns {string[] | undefined} The classes, once they are all there.
   */
  choose(names, typed) {
    const { several } = this;
    if (several?.size && names[0] === classes.CANNOT_TELL) return [oneOf([...several])];
    if (!several || classes.standsAlone(names[0])) return names;
    for (const name of names) if (typed || !several.delete(name)) several.add(name);
  }

  /** @param {string[]} names @param {boolean} mayCount */
  propose(names, mayCount) {
    [this.several, this.#names, this.#counts] = [null, names, new Map()];
    this.#uncounted = state.counting && mayCount ? names.filter(classes.isCounted) : [];
  }

  /** @param {Answer} answer */
  keep({ classes: names, counts }) {
    [this.#names, this.#counts] = [names, new Map(Object.entries(counts))];
  }

  /**
   * The number that Enter accepts, in words. Boxes cannot say how many are of each of two classes.
   * @param {Tile[]} tiles
   */
  boxesIn(tiles) {
    const numbers = new Set(tiles.map((tile) => tile.count));
    if (this.#names.length > 1 || ![...numbers].every(Boolean)) return "";
    return numbers.size > 1 ? "As many as boxes" : `${tiles[0]?.count ?? ""}`;
  }

  /** @param {number | "boxes" | null} number Null leaves it unknown. */
  count(number) {
    const name = this.#uncounted.shift();
    if (name && number) this.#counts.set(name, number);
  }

  /** @param {Tile} tile @param {number[]} marked @returns {Answer} */
  answerFor(tile, marked) {
    const counts = [...this.#counts].map(([name, n]) => [name, n === "boxes" ? tile.count : n]);
    return {
      classes: this.#names,
      marked: this.#names.length === 1 ? marked : [],
      counts: Object.fromEntries(counts),
    };
  }
}
