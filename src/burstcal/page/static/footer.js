// How far the work has come, and what Undo would take back.
import { byId, counted, element, fill, quiet, text, whole } from "./dom.js";
import { state } from "./state.js";

export function drawProgress() {
  const { answered, rows, gains, last } = state;
  const of = rows === undefined ? "" : ` of ${whole(rows)}`;
  fill(byId("progress"), `${whole(answered)}${of} answered`);
  Object.assign(byId("bar") ?? {}, { hidden: !of, max: rows || 1, value: answered });
  fill(
    byId("last"),
    text("div", quiet("small", last ? "Last saved" : "Saved as you go"), last && text("b", last)),
  );
  if (gains) fill(byId("gains"), gainsOf(gains));
}

/** @param {Record<string, number>} gains */
function gainsOf({ species, entries, in_doubt: inDoubt, latest, new_species, new_entries }) {
  const gain = (/** @type {string} */ name, /** @type {string} */ figure, title = "") =>
    element("a", { href: "#results", title }, quiet("small", name), text("b", figure));
  const doubt = inDoubt ? `, ${whole(inDoubt)} in doubt` : "";
  const added = `${whole(new_species)} species, ${counted(new_entries, "entry", "entries")}`;
  return [
    gain("Species seen", whole(species)),
    gain(
      "Site-list entries",
      `${whole(entries)} seen${doubt}`,
      "An entry is one species at one site.",
    ),
    state.answered > latest && gain(`The last ${latest} added`, added),
  ];
}
