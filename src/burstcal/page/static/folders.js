// Choosing a folder on this computer without typing its path, and the classifier's files in it.
import * as api from "./api.js";
import { box, button, counted, element, fill, icon, quiet, text, waiting } from "./dom.js";

/** @typedef {{ name: string, path: string }} Place */
/** @typedef {{ folder: string, scores: string[] }} Chosen */

let last = "";

/**
 * @param {string} title
 * @param {"needed" | "optional"} [withScores] The classifier's files are to be chosen too.
 * @returns {Promise<Chosen | undefined>}
 */
export function chooseFolder(title, withScores) {
  const [places, trail, list, files] = [box("row"), box("row trail"), box("folders"), box("stack")];
  const choose = button({ className: "primary", disabled: true }, "Use this folder");
  const cancel = button({ onclick: () => dialog.close() }, "Cancel");
  const dialog = element(
    "dialog",
    { className: "card wide" },
    box("stack", text("h1", title), places, trail, list, files, box("row", choose, cancel)),
  );
  const ticked = () => [...files.querySelectorAll(":checked")].map((each) => each.value);
  let turn = 0;

  /** @param {Place} place */
  const way = ({ name, path }, className = "") =>
    button({ className, onclick: () => go(path) }, !className && icon("folder"), name);

  /** @param {string} path */
  async function go(path) {
    const mine = ++turn;
    choose.disabled = true;
    try {
      const found = await api.request("/api/folders", { path });
      if (mine !== turn) return;
      last = found.path;
      fill(
        places,
        found.places.map((/** @type {Place} */ each) => way(each, "small")),
      );
      fill(
        trail,
        found.parents.map((/** @type {Place} */ each) => way(each, "plain")),
      );
      fill(
        list,
        found.folders.map((/** @type {Place} */ each) => way(each)),
        found.more > 0 && quiet("p", `And ${counted(found.more, "more folder")}.`),
      );
      (list.querySelector("button") ?? trail.lastElementChild).focus();
      choose.disabled = !!withScores;
      if (!withScores) return;
      fill(files, waiting("Looking for the classifier's files…"));
      const scores = await api.request("/api/score-files", { path: found.path });
      if (mine === turn) drawFiles(scores);
    } catch (error) {
      fill(files, box("doubt", /** @type {Error} */ (error).message));
    }
  }

  /** @param {{ files: Place[], is_whole: boolean }} found */
  function drawFiles({ files: found, is_whole: isWhole }) {
    const line = (/** @type {Place} */ { name, path }) =>
      text("label", element("input", { type: "checkbox", value: path, checked: true }), name);
    const then =
      withScores === "needed"
        ? "Open the folder that holds them."
        : "If they lie elsewhere, you can choose them next.";
    const none = `No file of a classifier was found here. ${then}`;
    fill(
      files,
      found.length
        ? [text("h3", "The classifier's files"), box("checklist files", found.map(line))]
        : quiet("p", none),
      !isWhole &&
        quiet(
          "p",
          "This folder is too large to search to its end. Open one inside it if a file is missing.",
        ),
    );
    files.onchange = () => {
      choose.disabled = withScores === "needed" && !ticked().length;
    };
    files.onchange();
  }

  document.body.appendChild(dialog).showModal();
  go(last);
  return new Promise((resolve) => {
    choose.onclick = () => {
      resolve({ folder: last, scores: ticked() });
      dialog.close();
    };
    dialog.onclose = () => {
      dialog.remove();
      resolve(undefined);
    };
  });
}
