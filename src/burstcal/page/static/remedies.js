// A doubt or a refusal, with its cure as a control. Only the cure's data decides which.
/** @import { Cure, Fault } from "./shapes.js" */
import * as api from "./api.js";
import * as classes from "./classes.js";
import { askForAim } from "./dialogs.js";
import { box, button, buttonLink, element, field, fill, telling, text, waiting } from "./dom.js";
import { chooseFolder } from "./folders.js";
import { refresh } from "./state.js";

/** @typedef {(options: Record<string, unknown>) => unknown} Retry Does it again, with those too. */

const LARGEST_TABLE = 20 * 2 ** 20;
/** @type {Record<string, string>} */
const CHOICES = {
  dmy: "Day first: 31/01/2024",
  mdy: "Month first: 01/31/2024",
  ymd: "Year first: 24/01/31",
  cp1252: "Western Europe and the Americas",
  cp1250: "Central Europe",
  cp1251: "Cyrillic",
};
/** @type {Record<string, string>} The options that are typed, each with an example. */
const TYPED = { gap: "60", utc_offset: "+02:00", encoding: "cp1252", species_column: "Species" };
const TICKED = ["unfilled_is_empty", "all_reviewed", "restore"];
const CHOSEN = [
  "date_order",
  "score_scale",
  "scores_format",
  "labels_format",
  ...Object.keys(TYPED),
];
const TABLES = ["deployments", "times", "species_list"];

/** A message writes names between backticks. @param {string} line */
export const withNames = (line) =>
  line.split("`").map((words, at) => (at % 2 ? text("b", words) : words));

/**
 * Do something that may be refused. The refusal shows in `status`, where its cure tries again.
 * @param {HTMLElement} status
 * @param {(options: Record<string, unknown>) => Promise<unknown>} action
 * @param {Record<string, unknown>} [options]
 */
export async function attempt(status, action, options = {}) {
  fill(status, waiting("Working on it…"));
  try {
    await action(options);
    if (status.firstElementChild?.matches(".waiting")) fill(status);
  } catch (error) {
    const fault = { text: /** @type {Error} */ (error).message, .../** @type {object} */ (error) };
    const retry = (/** @type {object} */ more) => attempt(status, action, { ...options, ...more });
    fill(status, Object.assign(faultBox(fault, retry, "Nothing was changed. "), { role: "alert" }));
  }
}

/** @param {string} path @param {object} body Of a change to the project, which every view follows. */
export async function change(path, body) {
  const outcome = await api.request(path, body);
  await refresh("changed");
  return outcome;
}

/** @param {Fault} fault @param {Retry} [retry] @param {string} [lead] */
export function faultBox({ text: words, cure, kind, classes: about }, retry, lead = "") {
  const status = box("stack");
  const setting = (/** @type {Record<string, unknown>} */ given) =>
    attempt(status, (options) => change("/api/options", { options }), given);
  const controls = cure ? controlsFor(cure, retry ?? setting, status) : [];
  const looks = (cure?.name ? [] : (about ?? []).slice(0, 6)).map((name) =>
    buttonLink(api.withQuery("#look", { name }), `Look at ${name}`),
  );
  const node = box(
    "doubt stack",
    text(
      "p",
      !words.includes(lead.trim()) && text("b", lead),
      withNames(cure && !cure.name ? `${words} ${cure.advice}.` : words),
    ),
    box("row", controls, leadsOf(kind), looks),
    status,
  );
  node.dataset.kind = kind ?? "";
  return node;
}

/** @param {string} [kind] */
function leadsOf(kind = "") {
  const answers = (/** @type {string} */ name) => api.withQuery("#answers", { name });
  if (kind.endsWith("-unsettled")) return buttonLink(answers("?"), "See the unsure answers");
  if (kind === "unreviewed") return buttonLink(answers(classes.EMPTY), "See the empty answers");
  if (kind !== "not-random") return null;
  const onclick = telling(async () => {
    if (await askForAim("random")) location.hash = "#label";
  });
  return button({ onclick }, "Label random bursts");
}

/** @param {Cure} cure @param {Retry} set @param {HTMLElement} status @returns {Node[]} */
function controlsFor({ name, option, choices, command }, set, status) {
  if (name) return meanings(name, choices, status);
  if (command === "sample" || command === "review")
    return [buttonLink("#label", "Label more", "primary")];
  if (option === "class_map") return [buttonLink("#survey?at=merges", "Merge classes")];
  if (option === "scores") return [buttonLink("#survey?at=cards", "Add the classifier's files")];
  if (option === "labels" || option === "take_back")
    return [buttonLink("#survey?at=sheets", "Sheets")];
  if (!option) return [];
  const values = option === "date_order" && !choices.length ? ["dmy", "mdy"] : choices;
  if (values.length && CHOSEN.includes(option)) {
    return values.map((value) =>
      button({ onclick: () => set({ [option]: value }) }, CHOICES[value] ?? value),
    );
  }
  if (option === "deployments") return [buttonLink("#survey?at=field-dates", "Field dates")];
  if (TABLES.includes(option)) return [tableInput("Choose the table", option, status)];
  if (TICKED.includes(option))
    return [button({ onclick: () => set({ [option]: true }) }, "Yes, do so")];
  if (option === "images") return [picturesButton(set)];
  if (!Object.hasOwn(TYPED, option)) return [];
  const input = element("input", {
    placeholder: TYPED[option],
    required: true,
    ariaLabel: "The value",
  });
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    set({ [option]: input.value });
  };
  return [element("form", { className: "row", onsubmit }, input, text("button", "Use this"))];
}

/** @param {string} name @param {string[]} choices @param {HTMLElement} status */
function meanings(name, choices, status) {
  const as = (/** @type {string} */ into, /** @type {string} */ words, className = "") => {
    const onclick = () => attempt(status, () => change("/api/merge", { old: name, new: into }));
    return button({ className, onclick }, words);
  };
  return [
    ...choices.map((each) => as(each, `“${name}” means ${each}`, "primary")),
    as(name, "It is a class of its own"),
    !choices.includes(classes.EMPTY) && as(classes.ANIMAL, "It is an animal that I cannot name"),
    buttonLink(api.withQuery("#answers", { name }), "See those answers"),
  ];
}

/** @param {Retry} set */
export function picturesButton(set) {
  const onclick = async () => {
    const chosen = await chooseFolder("Where are the pictures?");
    if (chosen) set({ images: chosen.folder });
  };
  return button({ onclick }, "Choose the folder of pictures");
}

/**
 * @param {string} words
 * @param {string} role What the table is to the project.
 * @param {HTMLElement} status
 * @param {(outcome: any) => unknown} [done]
 * @param {() => object} [more] What else the request says.
 */
export function tableInput(words, role, status, done, more) {
  const input = element("input", { type: "file", name: role });
  input.onchange = async () => {
    const [file] = input.files;
    if (!file) return;
    await attempt(status, async (options) => {
      if (file.size > LARGEST_TABLE)
        throw new Error("That file is larger than the page's limit of 20 MB.");
      const bytes = new Uint8Array(await file.arrayBuffer());
      const content = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
      const outcome = await change("/api/tables", {
        role,
        name: file.name,
        content,
        options,
        ...more?.(),
      });
      done?.(outcome);
    });
    input.value = ""; // or the mended file could not be chosen again
  };
  return field(words, input);
}
