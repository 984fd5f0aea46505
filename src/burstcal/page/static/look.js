// Look: all the species at a glance, or one species or site as a grid.
import * as api from "./api.js";
import { box, button, counted, element, fill, link, loading, quiet, select, telling, text, waiting, whole } from "./dom.js";
import { gridOf } from "./grid.js";
import { pictureOf } from "./tiles.js";

const POLL_MILLISECONDS = 400;

export function lookView(asked, changed) {
  const node = box("page stack", waiting("Sorting the pictures…"));
  const address = (changes) => api.withQuery("#look", { ...asked, ...changes });
  const fetchFrom = (start) => api.request(api.withQuery("/api/look", { ...asked, start }));
  let grid;

  const load = loading(node, async () => {
    const found = await fetchFrom(0);
    if (found.preparing) return setTimeout(() => node.isConnected && load(), POLL_MILLISECONDS);
    if (!asked.name && !asked.site) return fill(node, heading(found), covers(found));
    grid = gridOf(found, asked, fetchFrom, changed);
    fill(node, heading(found), grid.node);
  });

  function heading(found) {
    const go = (key) => (value) => (location.hash = address({ [key]: value }));
    const names = [...new Set([...found.classes.map(({ name }) => name), asked.name].filter(Boolean))].sort((a, b) => a.localeCompare(b));
    const pairs = (all, values) => [["", all], ...values.map((value) => [value, value])];
    const side = (seen, words) => Object.assign(link(address({ seen: seen || null }), words), { ariaCurrent: !!asked.seen === seen ? "true" : null });
    const own = found.classes.filter(({ name }) => !asked.name || name === asked.name);
    const seen = own.reduce((sum, each) => sum + each.seen, 0);
    const isGrid = asked.name || asked.site;
    return element(
      "header",
      { className: "heading" },
      text("div", text("h1", [asked.name, asked.site].filter(Boolean).join(" at ") || "Species"), quiet("p", isGrid ? explanation(found) : "Each with the picture that proves it, or else the likeliest. Choose one, or a site.")),
      box("row", isGrid && box("switch", side(false, "To check"), side(true, `Confirmed (${whole(seen)})`)), select("Species", pairs("All species", names), asked.name, go("name")), select("Site", pairs("All sites", found.sites), asked.site, go("site"))),
    );
  }

  function explanation({ fitted_on: answers, total }) {
    if (asked.seen) return `${counted(total, "burst")} that a person has confirmed.`;
    const by = answers === null ? "the classifier's score, until there are results" : `the model of the latest results, with ${counted(answers, "answer")}`;
    return `${counted(total, "burst")} without an answer, most likely first by ${by}.`;
  }

  function covers(found) {
    const cover = (tile) => {
      const { seen, likely } = found.classes.find(({ name }) => name === tile.name);
      const tag = element("span", { className: seen ? "tag" : "tag warning" }, seen ? "Confirmed" : "Not seen yet");
      const counts = [seen && `${whole(seen)} seen`, likely && `${whole(likely)} ${seen ? "more " : ""}likely`].filter(Boolean).join(" · ") || "none likely";
      const href = address({ name: tile.name, seen: seen > 0 || null });
      return element("a", { className: "tile", href }, pictureOf(tile, true), box("words", box("row", text("b", tile.name), tag), quiet("small", counts)));
    };
    const grid = box("grid", found.tiles.map(cover));
    const more = button({ hidden: found.tiles.length >= found.total }, "Show more");
    more.onclick = telling(async () => {
      grid.append(...(await fetchFrom(grid.children.length)).tiles.map(cover));
      more.hidden = grid.children.length >= found.total;
    });
    return [grid, box("row centred", more)];
  }

  load();
  return { node, answered: (row, saved) => grid?.answered(row, saved) };
}
