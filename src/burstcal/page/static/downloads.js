// A download for each table, and for each export to another tool.
import * as api from "./api.js";
import { box, element, field, fill, icon, quiet, select, text } from "./dom.js";
import { attempt, faultBox } from "./remedies.js";

const TABLES = {
  "report.html": "The survey's report",
  "tables.xlsx": "Every table, for Excel",
  "species.csv": "Species list",
  "site_species.csv": "Species at each site",
  "rates.csv": "Events and detection rates",
  "contrasts.csv": "Ratios between groups",
  "occupancy.csv": "Occupancy",
  "richness.csv": "Species richness",
  "group_sizes.csv": "Group sizes",
  "activity.csv": "Activity by hour",
};
const MORE = {
  "accumulation.csv": "Species found with effort",
  "overlap.csv": "Overlap in activity",
  "accuracy.csv": "The classifier's accuracy",
  "labellers.csv": "Each labeller's error rate",
  "calibration/report.html": "Calibration report",
  "calibration/counts.csv": "Bursts of each class",
  "calibration/site_counts.csv": "The same by site",
  "calibration/sequences.csv": "Each burst",
  "calibration/probabilities.csv": "Each probability",
  "calibration/images.csv": "Each image",
};
const DESIGNS = { simpleRandom: "at random", systematicRandom: "on a grid", clusteredRandom: "in random clusters", experimental: "for an experiment", targeted: "where animals were expected", opportunistic: "as chance offered" };

const input = (name, properties) => element("input", { name, ...properties });
const choice = (name, options) => Object.assign(select(name, options), { name, ariaLabel: null });
const records = () => field("Records", choice("records", [["likely", "The likely ones"], ["surveys", "20 plausible surveys, to pool"], ["accepted", "Only labelled and accepted"]]));
const required = (words, control) => field(`${words} (required)`, Object.assign(control, { required: true }));
const people = () => text("label", input("keep_people", { type: "checkbox" }), "Keep the bursts with people");
const hide = ({ species }) => text("details", text("summary", "Leave out sensitive species"), box("checklist", species.map((name) => text("label", input("hide", { type: "checkbox", value: name }), name))));

function scientificNames({ unnamed }) {
  const line = (name) => field(name, input("scientific_names", { placeholder: "Genus species", title: name }));
  return unnamed.length && text("details", text("summary", `Scientific names (${unnamed.length} unknown)`), box("stack", unnamed.map(line)));
}

const EXPORTS = {
  "detection-history": ["Detection histories, for occupancy", () => [records(), field("Days in an occasion", input("occasion_days", { type: "number", min: 1, value: 7 }))]],
  camtrapr: ["camtrapR record table", (found) => [records(), field("Minutes between records", input("independence_minutes", { type: "number", min: 0, step: "any", value: found.options.independence_minutes })), hide(found), people()]],
  "camtrap-dp": [
    "Camtrap DP package",
    (found) => [
      required("Title", input("title")),
      required("Contributor", input("contributor")),
      required("The sites were chosen", choice("sampling_design", [["", "choose…"], ...Object.entries(DESIGNS)])),
      found.needs_offset && required("The cameras' time zone", input("utc_offset", { placeholder: "+02:00" })),
      field("Licence", choice("license", [["", "not stated"], ["CC0-1.0", "CC0"], ["CC-BY-4.0", "CC BY 4.0"]])),
      field("Round coordinates, in degrees", input("round_coordinates", { type: "number", min: 0, step: "any", placeholder: "0.1" })),
      scientificNames(found),
      hide(found),
      people(),
    ],
  ],
  folders: ["Pictures in a folder for each species", (found) => [quiet("p", "Copies go into the project's folder. The originals stay as they are."), hide(found), people()]],
  timelapse: ["Timelapse"],
  megadetector: ["MegaDetector file"],
  parquet: ["Parquet tables"],
  answers: ["Every answer given"],
  "occupancy-queue": ["Sheet to settle detection histories"],
};

// Has the server make a file, and saves it.
export async function download(path, body) {
  const made = await api.request(path, body);
  if (made.file) element("a", { href: made.file, download: "" }).click();
  return made;
}

function valuesOf(form) {
  const values = { hide: [], scientific_names: {} };
  for (const each of form.querySelectorAll("[name]")) {
    if (each.type === "checkbox" ? !each.checked : !each.value) continue;
    if (each.name === "hide") values.hide.push(each.value);
    else if (each.name === "scientific_names") values.scientific_names[each.title] = each.value;
    else values[each.name] = { number: each.valueAsNumber, checkbox: true }[each.type] ?? each.value;
  }
  return values;
}

function exportForm(to, fields, id) {
  const [status, submit] = [element("div", { className: "stack", role: "status" }), element("button", { className: "primary" }, icon("download"), to === "folders" ? "Copy them" : "Download")];
  const form = element("form", { className: "stack", name: to }, fields, box("row", submit));
  form.onsubmit = async (event) => {
    event.preventDefault();
    submit.disabled = true;
    await attempt(status, async (options) => {
      const made = await download("/api/exports", { to, results: id, ...valuesOf(form), ...options });
      fill(status, made.warnings.map((each) => faultBox(each)), element("p", { className: "quiet advice" }, made.advice));
    });
    submit.disabled = false;
  };
  return box("stack", form, status);
}

export function downloads(found) {
  const { files, id } = found;
  const fileLink = (name, words) => element("a", { className: "file", href: `/results/${id}/${name.split("/").map(encodeURIComponent).join("/")}?save`, download: "" }, text("span", words), icon("download"));
  const links = (titles) => Object.entries(titles).filter(([name]) => files.includes(name)).map(([name, words]) => fileLink(name, words));
  const rest = files.filter((name) => !TABLES[name] && !MORE[name]);
  const named = (names) => names.map((name) => fileLink(name, name.split("/").at(-1)));
  const figures = rest.filter((name) => name.startsWith("figures/"));
  const folded = (title, ...parts) => text("details", text("summary", title), text("div", ...parts));
  return [
    box("card stack", text("h2", "Tables"), text("div", links(TABLES)), text("div", folded("Figures", named(figures)), folded("More files", links(MORE), named(rest.filter((name) => !name.includes("/")))))),
    box("card stack", text("h2", "For other tools"), text("div", Object.entries(EXPORTS).map(([to, [words, fields]]) => text("details", text("summary", words), exportForm(to, fields?.(found), id))))),
  ];
}
