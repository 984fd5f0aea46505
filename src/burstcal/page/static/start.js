// The start page: a recent project, a new one from a folder of pictures, or the demo.
/** @import { View } from "./shapes.js" */
import * as api from "./api.js";
import { box, button, element, field, fill, icon, quiet, text } from "./dom.js";
import { chooseFolder } from "./folders.js";
import { attempt } from "./remedies.js";
import { state } from "./state.js";

/** @returns {View} */
export function startView() {
  const [status, making] = [box("stack"), box("stack")];

  /** @param {string} path @param {object} body */
  const open = (path, body) =>
    attempt(status, async (options) => {
      await api.request(path, path === "/api/new" ? { ...body, options } : { ...body, ...options });
      location.replace("/");
    });

  async function begin() {
    const pictures = await chooseFolder("Choose the folder of pictures", "optional");
    if (!pictures) return;
    const files = pictures.scores.length
      ? pictures
      : await chooseFolder("Where are the classifier's files?", "needed");
    if (!files) return;
    const [{ folder }, { scores }] = [pictures, files];
    const name = element("input", {
      value: folder.split(/[\\/]/).at(-1),
      required: true,
      maxLength: 80,
    });
    const onsubmit = (/** @type {Event} */ event) => {
      event.preventDefault();
      open("/api/new", { name: name.value, images: folder, scores });
    };
    const where = quiet("p", `It is kept in ${state.home}. No picture is copied or changed.`);
    const submit = box("row", element("button", { className: "primary" }, "Read the survey"));
    fill(
      making,
      element(
        "form",
        { className: "stack", onsubmit },
        field("Name of the project", name),
        where,
        submit,
      ),
    );
    name.select();
  }

  async function find() {
    const chosen = await chooseFolder("Choose the project's folder");
    if (chosen) open("/api/open", { path: chosen.folder });
  }

  const recent = state.recent.map((/** @type {{ name: string, path: string }} */ { name, path }) =>
    button(
      { className: "recent", onclick: () => open("/api/open", { path }) },
      icon("folder"),
      text("span", text("b", name), quiet("small", path)),
    ),
  );
  const node = box(
    "page start stack",
    text("h1", "From camera-trap pictures to the tables that you publish"),
    box(
      "card stack",
      text("h2", "A new survey"),
      text(
        "p",
        "Choose the folder of your pictures. burstcal looks in it for the files that your classifier wrote, such as those of MegaDetector, SpeciesNet, AddaxAI or DeepFaune.",
      ),
      box(
        "row",
        button({ className: "primary", onclick: begin }, icon("folder"), "Choose a folder"),
        button({ onclick: () => open("/api/demo", {}) }, "Try a simulated survey"),
      ),
      making,
    ),
    status,
    box(
      "card stack",
      text("h2", "Your projects"),
      recent.length ? recent : quiet("p", "None yet."),
      box("row", button({ onclick: find }, "Open another")),
    ),
  );
  return { node };
}
