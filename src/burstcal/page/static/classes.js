// The classes on offer, and the key of each. The server decides the keys, and never moves one.
export const EMPTY = "empty";
export const CANNOT_TELL = "cannot tell";
export const ANIMAL = "animal"; // of a species that nobody can name
export const NO = "no"; // to the question whether a detection is right

let known = { classes: [], keys: [] };

export function learn({ classes, keys }) {
  known = { classes, keys };
}

export const all = () => [...new Set([...known.classes, EMPTY, ANIMAL, CANNOT_TELL])];
export const standsAlone = (name) => name === EMPTY || name === CANNOT_TELL;
export const isCounted = (name) => name !== ANIMAL && !standsAlone(name) && (known.classes.includes(name) || !/ or |\?$/.test(name));
export const worded = ({ classes, counts }) => classes.map((name) => (Object.hasOwn(counts, name) ? `${counts[name]} ${name}` : name)).join(", ");
export const numbered = () => known.keys.map((name, i) => [`${i + 1}`, name]).filter(([, name]) => name);
export const fixed = () => [["0", EMPTY], ["/", ANIMAL], ["?", CANNOT_TELL]];
export const rarer = () => known.classes.filter((name) => name !== ANIMAL && !known.keys.includes(name)).sort((a, b) => a.localeCompare(b));

export const keyedFor = (row) => (row?.question ? [["1", row.question], ["0", NO], ["?", CANNOT_TELL]] : [...fixed(), ...numbered()]);
