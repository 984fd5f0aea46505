// What the server sends, and what the modules pass to each other.

/**
 * @typedef {object} Answer
 * @property {string[]} classes
 * @property {number[]} marked The frames that show the animal.
 * @property {Record<string, number>} counts A class that is not here was not counted.
 */

/**
 * @typedef {object} Tile One burst of a screen.
 * @property {number} row
 * @property {number} revision It changes with every answer to the burst.
 * @property {string} [name] The class that it is shown as.
 * @property {string} [place]
 * @property {string} [note] Such as its probability.
 * @property {string[]} [also] What else the burst may hold, so that one picture cannot stand for it.
 * @property {string[]} [keeps] What else it was answered to hold.
 * @property {number | null} [count] The most boxes in one frame.
 * @property {Answer | null} [given] As it is saved.
 * @property {Answer | null} [answer] As it is to be saved.
 * @property {HTMLElement} [picture]
 * @property {Promise<boolean>} [loaded] Whether the picture could be shown.
 * @property {boolean} [visible] The same, once it is known.
 */

/**
 * @typedef {"asked" | "whole" | "picked" | "final"} How
 * Dealt in Label, a whole page of Look, picked by its picture, or settled for good.
 */

/**
 * @typedef {object} Screen
 * @property {Tile[]} tiles
 * @property {boolean} grid Else it is one burst.
 * @property {string | null} guess What all its tiles are shown as.
 * @property {How} how
 */

/** @typedef {Screen | null | undefined} Step Null at the end, and undefined to stay. */

/**
 * @typedef {object} Course Which screen comes when.
 * @property {() => Promise<Step>} first
 * @property {(screen: Screen, how: How) => Promise<Step>} after One that is saved.
 * @property {(screen: Screen | null) => (() => Promise<Step>) | undefined} back
 * @property {(screen: Screen) => (() => Promise<Step>) | undefined} forward
 * @property {() => Promise<Screen[]>} ahead Those whose pictures are to be prepared.
 * @property {() => Node | Node[]} heading
 * @property {() => Node} ending
 * @property {() => void} [escape]
 */

/**
 * @typedef {object} Cure
 * @property {string} advice
 * @property {string | null} option
 * @property {string[]} choices
 * @property {string | null} command
 * @property {string | null} name
 */

/** @typedef {{ text: string, kind?: string, cure?: Cure | null, classes?: string[] }} Fault */
/** @typedef {{ node: HTMLElement, refresh?: (isSurveyNew: boolean) => unknown }} View */

export {};
