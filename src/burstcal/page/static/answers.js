// Answers: a list to search and filter, from which any answer can be reopened.
import * as api from "./api.js";
import { standsAlone } from "./classes.js";
import { box, button, counted, element, fill, labelLink, link, loading, notice, quiet, select, telling, text, waiting, whole } from "./dom.js";
import { openAddress, pictureAddress } from "./tiles.js";

const ORIGINS = { sample: "Random", aimed: "Aimed", chosen: "Chosen", audit: "Audit", queue: "Queue" };
const UNSURE = "?";
const TYPING_MILLISECONDS = 200;

export function answersView(asked) {
  const node = box("page stack", waiting("Reading the answers…"));
  const [rows, summary] = [text("tbody"), element("p", { className: "quiet", role: "status" })];
  const more = button({ onclick: telling(() => load(rows.children.length)) }, "Show more");
  const cells = new Map();
  let latest = 0;
  let timer;

  async function load(start) {
    const turn = ++latest;
    const found = await api.request(api.withQuery("/api/answers", { ...asked, start }));
    if (turn !== latest) return;
    if (!found.all) return fill(node, notice("No answers yet", "Each answer will be listed here, where you can find it and change it.", labelLink("Start labelling")));
    fill(rows, start > 0 && [...rows.children], found.answers.map(rowOf));
    more.hidden = rows.children.length >= found.total;
    summary.textContent = `${found.total < found.all ? `${whole(found.total)} of ` : ""}${counted(found.all, "answer")}, the latest first. Open one to change it.`;
    if (!node.contains(rows)) fill(node, heading(found), table(), box("row centred", more));
  }

  const narrow = (key) => telling((value) => load(0, (asked[key] = value)));

  function heading({ names, labellers }) {
    const words = element("input", { type: "search", placeholder: "Search species, site or file", ariaLabel: "Search", value: asked.words ?? "" });
    words.oninput = () => {
      clearTimeout(timer);
      timer = setTimeout(narrow("words"), TYPING_MILLISECONDS, words.value);
    };
    const pairs = (values) => values.map((value) => [value, value]);
    const filters = [
      select("Answer", [["", "Any answer"], [UNSURE, "Cannot tell, or vague"], ...pairs(names)], asked.name, narrow("name")),
      select("How it was chosen", [["", "Any origin"], ...Object.entries(ORIGINS)], asked.origin, narrow("origin")),
      labellers.length > 1 && select("Labeller", [["", "Anyone"], ...pairs(labellers.filter(Boolean))], asked.who, narrow("who")),
    ];
    return element("header", { className: "heading" }, text("div", text("h1", "Answers"), summary), box("row", words, filters));
  }

  function table() {
    const titles = ["Picture", "Answer", "Where and when", "Origin", "Given by"].map((title) => element("th", { scope: "col" }, title));
    return box("card list", text("table", text("thead", text("tr", titles)), rows));
  }

  function rowOf(answer) {
    const href = answer.row && openAddress(answer.row, "answers");
    const said = href ? link(href, answer.classes.join(", ")) : text("b", answer.classes.join(", "));
    const src = href && answer.kind !== "audio" && pictureAddress(answer, "thumb", answer.classes.length === 1 && !standsAlone(answer.classes[0]));
    const thumb = src && element("img", { loading: "lazy", decoding: "async", alt: "", onerror: () => thumb.remove(), src });
    const given = new Date(answer.at).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
    cells.set(answer.row, said);
    return element(
      "tr",
      { onclick: () => href && (location.hash = href) },
      text("td", box("thumb", thumb)),
      text("td", said),
      text("td", answer.place ?? "No longer one sequence", quiet("small", answer.sequence)),
      text("td", element("span", { className: "tag quiet" }, ORIGINS[answer.origin])),
      text("td", answer.who, quiet("small", given)),
    );
  }

  loading(node, () => load(0))();
  return { node, answered: (row, saved) => cells.get(row)?.replaceChildren(saved.classes.join(", ")) };
}
