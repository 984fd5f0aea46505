// What typed text may mean. Only a match that is `sure` is taken on the first Enter.
const MOST_MATCHES = 6;
// Animals in their own right, which are not short for cattle, ratel, pigeon and the like.
const WHOLE_WORDS = new Set("ant ape ass bat bear bee bird boar cat cow crow deer dog duck elk fox goat hare hen hog lion mole owl pig ram rat seal tit wolf".split(" "));

const SYNONYMS = [
  ["empty", /^(blanks?|nothing( here)?|none|no animals?|false trigger|misfire|ghost)$/],
  ["cannot tell", /^(unknown|unsure|unclear|unidentifi(ed|able)|(can't|cant|cannot) (tell|say)|(don't|dont|do not) know)$/],
];

export const nameKey = (name) => name.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replace(/[\s_]+/g, " ").trim();

function oneSlipApart(a, b) {
  let start = 0;
  while (start < a.length && a[start] === b[start]) start++;
  const same = (i, j) => a.slice(start + i) === b.slice(start + j);
  const swapped = a[start] === b[start + 1] && a[start + 1] === b[start] && same(2, 2);
  return a.length > 3 && (same(1, 1) || same(0, 1) || same(1, 0) || swapped);
}

function meaningsOfOne(words, classes) {
  const typed = nameKey(words);
  const keyed = classes.map((name) => [name, nameKey(name)]);
  const where = (test) => keyed.filter(([, key]) => test(key)).map(([name]) => name);
  const exact = where((key) => key === typed);
  const meant = !exact.length && SYNONYMS.find(([, words]) => words.test(typed));
  if (meant) return { names: [meant[0]], sure: true };
  const begun = where((key) => key.startsWith(typed));
  const near = [...begun, ...where((key) => ` ${key.replaceAll("-", " ")}`.includes(` ${typed}`) || oneSlipApart(typed, key))];
  const inside = where((key) => key.includes(typed));
  const own = exact.length ? exact : [words.trim()];
  const abbreviates = begun.length === 1 && new Set(near).size === 1 && /\p{L}/u.test(nameKey(begun[0])[typed.length] ?? "");
  const literal = exact.length > 0 || WHOLE_WORDS.has(typed) || (!near.length && typed.length > 2);
  const asAWord = where((key) => key.split(/[^\p{L}]+/u).includes(typed));
  const names = literal ? [...exact, ...asAWord.slice(0, MOST_MATCHES), ...own, ...near, ...inside] : [...near.slice(0, MOST_MATCHES), ...own, ...inside];
  return { names: [...new Set(names)].slice(0, MOST_MATCHES + 1), sure: exact.length > 0 || (literal ? !near.length : abbreviates) };
}

// Each option is a list of classes. Commas part several, unless one class has them in its name.
export function meaningsOf(words, classes) {
  const isOne = classes.some((name) => nameKey(name).startsWith(nameKey(words)));
  const parts = (isOne ? [words] : words.split(/[,;|+&]/)).filter(nameKey).map((part) => meaningsOfOne(part, classes));
  if (!parts.length) return { options: [], sure: false };
  const open = parts.find((part) => !part.sure) ?? parts.at(-1);
  const options = open.names.map((name) => [...new Set(parts.map((part) => (part === open ? name : part.names[0])))]);
  return { options, sure: open.sure };
}
