// Asking for the labeller's name, and for what the labels are aimed at.
import * as api from "./api.js";
import { box, button, element, field, quiet, select, text } from "./dom.js";
import { refresh, state } from "./state.js";

// Resolves to what `save` gave, or to undefined if the dialog was closed.
function ask(title, children, save, { optional = true } = {}) {
  const fault = element("p", { className: "fault-text", role: "alert" });
  const cancel = optional && button({ onclick: () => dialog.close() }, "Cancel");
  const form = element("form", { className: "stack" }, text("h1", title), children, fault, box("row", element("button", { className: "primary" }, "Save"), cancel));
  const dialog = document.body.appendChild(element("dialog", { className: "card" }, form));
  let saved;
  form.onsubmit = async (event) => {
    event.preventDefault();
    try {
      saved = await save();
      dialog.close();
    } catch (error) {
      fault.textContent = error.message;
    }
  };
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      if (!optional && !saved) return dialog.showModal();
      dialog.remove();
      document.querySelector("main:not([hidden])").focus();
      resolve(saved);
    };
  });
}

export async function askForName(current) {
  const input = element("input", { name: "labeller", value: current, required: true, maxLength: 200, autocomplete: "off" });
  input.setAttribute("list", "labellers");
  const known = element("datalist", { id: "labellers" }, state.labellers.map((name) => new Option(name)));
  const parts = [quiet("p", "It is kept with each of your answers. Someone else can label at the same time in another browser, and gets other bursts."), field("Your name", input), known];
  const saved = await ask("Who is labelling?", parts, () => api.request("/api/labeller", { name: input.value }), { optional: !!current });
  return saved?.labeller ?? current;
}

const TABLES = [
  ["all", "All the tables"],
  ["species", "The species list"],
  ["site-species", "Each site's species list"],
  ["rates", "Detection rates"],
  ["detection-history", "Detection histories"],
  ["random", "Nothing: random bursts only"],
];

export async function askForAim(suggested) {
  await refresh();
  const { aim, classes } = state;
  const table = select("Aim at", TABLES, suggested ?? (aim.random ? "random" : aim.table));
  const boxes = [...classes].sort((a, b) => a.localeCompare(b)).map((name) => element("input", { type: "checkbox", value: name, checked: aim.species.includes(name) }));
  const list = box("checklist", boxes.map((each) => text("label", each, each.value)));
  const parts = [quiet("p", "This holds from the next batch on, a few screens from now."), field("Aim at", table), text("h3", "Species that matter (none for all)"), list];
  return ask("Aim the labels", parts, () => {
    const random = table.value === "random";
    return api.request("/api/aim", { table: random ? aim.table : table.value, random, species: boxes.filter((each) => each.checked).map((each) => each.value) });
  });
}
