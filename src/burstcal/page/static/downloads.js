// A download for each table, and for each export to another tool.
import * as api from "./api.js";
import { box, element, field, fill, icon, quiet, select, text, waiting } from "./dom.js";

const TABLES = {
  "estimate/species.csv": "Species list",
  "estimate/site_species.csv": "Species at each site",
  "estimate/rates.csv": "Events and detection rates",
  "estimate/contrasts.csv": "Ratios between groups",
  "estimate/activity.csv": "Activity by hour",
  "estimate/overlap.csv": "Overlap in activity",
  "estimate/report.html": "The survey's report",
};
const MORE = {
  "result/report.html": "Calibration report",
  "result/counts.csv": "Sequences of each class",
  "result/site_counts.csv": "The same by site",
  "result/sequences.csv": "Each sequence",
  "result/probabilities.csv": "Each probability",
  "result/images.csv": "Each image",
};
const DESIGNS = ["simpleRandom", "systematicRandom", "clusteredRandom", "experimental", "targeted", "opportunistic"];

const input = (name, properties) => element("input", { name, ...properties });
const choice = (name, options) => Object.assign(select(name, options), { name, ariaLabel: null });
const records = () =>
  field("Records", choice("records", [["surveys", "20 plausible surveys, to pool"], ["likely", "All that are more likely than not"], ["accepted", "Only labelled and accepted"]]));

const EXPORTS = {
  "detection-history": ["Detection histories, for occupancy", () => [records(), field("Days in an occasion", input("occasion_days", { type: "number", min: 1, value: 7 }))]],
  camtrapr: ["camtrapR record table", () => [records(), field("Minutes between records", input("independence_minutes", { type: "number", min: 0, value: 0 }))]],
  "camtrap-dp": [
    "Camtrap DP package",
    () => [
      field("Title", input("title")),
      field("Contributor", input("contributor")),
      field("How the sites were chosen", choice("sampling_design", [["", "choose…"], ...DESIGNS.map((name) => [name, name])])),
      field("The cameras' time zone", input("utc_offset", { placeholder: "+02:00" })),
    ],
  ],
  timelapse: ["Timelapse"],
  megadetector: ["MegaDetector file"],
  parquet: ["Parquet tables"],
  answers: ["Every answer given"],
  "occupancy-queue": ["Sheet to settle detection histories"],
};

function fileLink(place, words) {
  const name = place.split("/")[1];
  return element("a", { className: "file", href: `/results/${place}`, download: name }, text("span", words ?? name, words && quiet("small", name)), icon("download"));
}

export function exportForm(to, fields, words = "Download") {
  const [status, submit] = [element("div", { className: "stack", role: "status" }), element("button", { className: "primary" }, icon("download"), words)];
  const form = element("form", { className: "stack", name: to }, fields, box("row", submit), status);
  form.onsubmit = async (event) => {
    event.preventDefault();
    const given = [...form.querySelectorAll("[name]")].filter(({ value }) => value).map((each) => [each.name, each.type === "number" ? each.valueAsNumber : each.value]);
    submit.disabled = true;
    fill(status, waiting("Writing it…"));
    try {
      const made = await api.request("/api/exports", { to, ...Object.fromEntries(given) });
      fill(status, made.warnings.map((line) => box("doubt", line)), element("p", { className: "quiet advice" }, made.advice));
      fileLink(made.file).click();
    } catch (error) {
      fill(status, box("doubt", error.message));
    }
    submit.disabled = false;
  };
  return form;
}

export function downloads({ files: written, folder }, by) {
  const files = written.filter((place) => by || place !== "estimate/contrasts.csv");
  const links = (titles) => Object.entries(titles).filter(([place]) => files.includes(place)).map(([place, words]) => fileLink(place, words));
  const others = files.filter((place) => !TABLES[place] && !MORE[place]).map((place) => fileLink(place, place));
  return [
    box("card stack", text("h2", "Tables"), text("div", links(TABLES)), text("details", text("summary", "More files"), text("div", links(MORE), others), quiet("p", `All are in ${folder}.`))),
    box("card stack", text("h2", "For other tools"), text("div", Object.entries(EXPORTS).map(([to, [words, fields]]) => text("details", text("summary", words), exportForm(to, fields?.()))))),
  ];
}
