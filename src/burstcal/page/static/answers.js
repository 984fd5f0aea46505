// Answers: a list to search and filter, from which any answer can be reopened.
import * as api from "./api.js";
import { standsAlone, worded } from "./classes.js";
import { isUndo } from "./controls.js";
import { box, button, counted, element, fill, icon, labelLink, link, loading, notice, quiet, select, telling, text, waiting, whole } from "./dom.js";
import { undo } from "./saving.js";
import { state } from "./state.js";
import { pictureAddress } from "./tiles.js";

const ORIGINS = { sample: "Random", aimed: "Aimed", chosen: "Chosen", audit: "Audit", queue: "Queue" };
const UNSURE = "?";
const TYPING_MILLISECONDS = 200;
const ROWS = 50;

export function answersView(asked) {
  const node = box("page stack", waiting("Reading the answers…"));
  const [rows, summary] = [text("tbody"), element("p", { className: "quiet", role: "status" })];
  const more = button({ onclick: telling(() => load(size + ROWS)) }, "Show more");
  const takeBack = button({ onclick: telling(async (event) => event.detail < 2 && (await undo(), await load())) }, icon("undo"), "Undo");
  const disputes = button({ onclick: () => narrow("disputed")(asked.disputed ? "" : "true") });
  const query = () => api.withQuery("", asked).slice(1);
  let [size, latest, timer, lastOpened] = [ROWS, 0];

  // All from the top, since any answer may have changed its place.
  async function load(wanted = size) {
    const turn = ++latest;
    const found = await api.request(api.withQuery("/api/answers", { ...asked, size: wanted }));
    if (turn !== latest) return;
    if (!found.all) return fill(node, notice("No answers yet", "Each answer will be listed here, where you can find it and change it.", labelLink("Start labelling")));
    size = wanted;
    fill(rows, found.answers.map(rowOf));
    more.hidden = rows.children.length >= found.total;
    Object.assign(takeBack, { disabled: !state.last, title: state.last ?? "" });
    Object.assign(disputes, { textContent: `Disagreements (${whole(found.disputed)})`, ariaPressed: !!asked.disputed });
    const what = asked.disputed ? "Open one to settle it for good." : "Open one to change it.";
    summary.textContent = `${found.total < found.all ? `${whole(found.total)} of ` : ""}${counted(found.all, "burst")}, the latest first. ${what}`;
    if (!node.contains(rows)) fill(node, heading(found), table(), box("row centred", more));
    if (lastOpened !== undefined) (rows.querySelector(`[data-row="${lastOpened}"] a`) ?? rows.querySelector("a"))?.focus({ preventScroll: true });
    lastOpened = undefined;
  }

  const narrow = (key) =>
    telling((value) => {
      asked[key] = value;
      history.replaceState(null, "", api.withQuery("#answers", asked));
      return load(ROWS);
    });

  function heading({ names, labellers }) {
    const words = element("input", { type: "search", placeholder: "Species, site, date or file", ariaLabel: "Search", value: asked.words ?? "" });
    words.oninput = () => {
      clearTimeout(timer);
      timer = setTimeout(narrow("words"), TYPING_MILLISECONDS, words.value);
    };
    const pairs = (values) => values.map((value) => [value, value]);
    const filters = [
      select("Answer", [["", "Any answer"], [UNSURE, "Cannot tell, or vague"], ...pairs(names)], asked.name, narrow("name")),
      state.kind === "project" && select("How it was chosen", [["", "Any origin"], ...Object.entries(ORIGINS)], asked.origin, narrow("origin")),
      labellers.length > 1 && select("Labeller", [["", "Anyone"], ...pairs(labellers.filter(Boolean))], asked.who, narrow("who")),
    ];
    return element("header", { className: "heading" }, text("div", text("h1", "Answers"), summary), box("row", words, filters, disputes, takeBack));
  }

  function table() {
    const titles = ["Picture", "Answer", "Where and when", "Origin", "Given by"].map((title) => element("th", { scope: "col" }, title));
    return box("card list", text("table", text("thead", text("tr", titles)), rows));
  }

  function rowOf(answer) {
    const href = api.withQuery("#open", { row: answer.row, from: query() });
    const words = answer.disputed ? [...new Set(answer.looks.map(worded))].join(" / ") : worded(answer);
    const src = answer.kind !== "audio" && pictureAddress(answer, "thumb", answer.classes.length === 1 && !standsAlone(answer.classes[0]));
    const thumb = src && element("img", { loading: "lazy", decoding: "async", alt: "", onerror: () => thumb.remove(), src });
    const mark = answer.disputed ? ["Disagreement", "warning"] : answer.is_final && ["Final", "quiet"];
    const line = element(
      "tr",
      { onclick: () => ((lastOpened = answer.row), (location.hash = href)) },
      text("td", box("thumb", thumb)),
      text("td", link(href, words), " ", mark && element("span", { className: `tag ${mark[1]}` }, mark[0])),
      text("td", answer.place, quiet("small", answer.sequence)),
      text("td", ORIGINS[answer.origin] && element("span", { className: "tag quiet" }, ORIGINS[answer.origin])),
      text("td", [...new Set(answer.looks.map((look) => look.labeller))].join(", "), quiet("small", answer.at)),
    );
    line.dataset.row = answer.row;
    return line;
  }

  node.onkeydown = (event) => isUndo(event) && !event.repeat && !event.target.matches("input") && takeBack.click();
  const refresh = loading(node, () => load());
  refresh();
  return { node, refresh };
}
