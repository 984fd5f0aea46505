// Opening the page, on a sheet or on a project.
import * as api from "./api.js";
import * as classes from "./classes.js";
import "./controls.js";
import { byId, say, whole } from "./dom.js";
import * as label from "./label.js";
import { sheetCourse } from "./sheet.js";

try {
  const overview = await api.overview();
  classes.learn(overview);
  byId("title").textContent = overview.name;
  document.title = `${overview.name} · burstcal`;
  byId("label").hidden = false;
  if (overview.project) await (await import("./project.js")).openProject(overview);
  else await label.follow(sheetCourse(overview));
  const missing = overview.files - overview.found;
  if (missing) say(`${overview.found ? `${whole(missing)} of ${whole(overview.files)} images were not` : "No image was"} found. Check --images.`);
} catch (error) {
  say(error.message);
}
