// Opening the page, and which view is in front. The address says that, so Back and links work.
/** @import { View } from "./shapes.js" */
import { answersView } from "./answers.js";
import { session } from "./api.js";
import { coversView, lookCourse } from "./browsing.js";
import "./controls.js";
import * as dealt from "./dealt.js";
import * as desk from "./desk.js";
import { askForAim, askForName } from "./dialogs.js";
import { byId, fill, icon, say, telling, text, whole } from "./dom.js";
import { drawProgress } from "./footer.js";
import { resultsView } from "./results.js";
import { startView } from "./start.js";
import { followers, keepFollowing, labelAs, refresh, rememberedName, state } from "./state.js";
import { surveyView } from "./survey.js";
import { visitCourse } from "./visit.js";

/** @type {Record<string, (asked: any) => View>} */
const VIEWS = { look: coversView, answers: answersView, results: resultsView, survey: surveyView };
const part = (/** @type {string} */ id) => /** @type {HTMLElement} */ (byId(id));

/** @type {(View & { hash: string, scroll: number }) | undefined} To come back to after one burst. */
let front;
/** @type {string | undefined} */
let shownHash;

async function route() {
  if (location.hash === shownHash && !part("label").hidden) return;
  if (!part("label").hidden && !desk.mayLeave()) return location.replace(shownHash || "#label");
  const [name, query] = location.hash.slice(1).split("?");
  const asked = Object.fromEntries(new URLSearchParams(query));
  const wasVisiting = shownHash?.startsWith("#open");
  if (front && !part("view").hidden) front.scroll = part("view").scrollTop;
  shownHash = location.hash;
  if (!wasVisiting) say("");
  const course = courseOf(name, asked);
  const tab = name === "open" ? "answers" : course === dealt.course ? "label" : name;
  for (const each of part("tabs").querySelectorAll("a")) {
    each.ariaCurrent = each.hash === `#${tab}` ? "page" : null;
  }
  const focused = document.activeElement?.closest("select")?.id;
  [part("label").hidden, part("view").hidden] = [!course, !!course];
  part(course ? "label" : "view").focus();
  if (course) {
    if (!session.labeller) await rename();
    await desk.follow(course);
    // Someone who steps through the sites by keyboard goes on from there.
    if (focused && document.body.matches(".by-keyboard")) byId(focused)?.focus();
    return;
  }
  desk.leave();
  if (front && wasVisiting && front.hash.startsWith(`#${name}`)) front.refresh?.(false);
  else front = { hash: location.hash, scroll: 0, ...VIEWS[name](asked) };
  fill(part("view"), front.node).scrollTop = front.scroll;
}

/** @param {string} name @param {Record<string, string>} asked */
function courseOf(name, asked) {
  if (name === "open") {
    const from = asked.from ? `#answers?${asked.from}` : "#answers";
    return visitCourse(Number(asked.row), () => location.replace(from));
  }
  const isOffered = Object.hasOwn(VIEWS, name) && (state.kind === "project" || name === "answers");
  if (!isOffered) return dealt.course;
  return name === "look" && (asked.name || asked.site) ? lookCourse(asked) : null;
}

async function rename() {
  labelAs(await askForName(session.labeller));
  drawName();
  await refresh();
}

function drawName() {
  fill(part("labeller"), icon("person"), text("span", session.labeller));
  part("labeller").hidden = !session.labeller;
}

/** @param {{ survey: boolean, answers: boolean }} change */
function follow({ survey, answers }) {
  drawProgress();
  if (survey && state.unreadable)
    say(`The survey has changed, and cannot be read. ${state.unreadable}`);
  if (!part("view").hidden) return (survey || answers) && front?.refresh?.(survey);
  if (survey && !desk.hasUnsaved()) desk.follow();
}

async function openWork() {
  part("title").textContent = state.name;
  document.title = `${state.name} · burstcal`;
  document.body.dataset.kind = state.kind;
  part("simulated").hidden = !state.simulated;
  part("aim").onclick = telling(() => askForAim());
  part("labeller").onclick = telling(async () => {
    await rename();
    if (desk.isOn(dealt.course) && !desk.hasUnsaved()) await desk.follow();
  });
  drawName();
  drawProgress();
  followers.add(follow);
  // Before any labelling, a project shows what was read.
  if (state.kind === "project" && !state.answered && !location.hash) location.replace("#survey");
  addEventListener("hashchange", route);
  keepFollowing();
  await route();
  const { listed, found } = state.pictures ?? {};
  if (found < listed) {
    const what = found
      ? `${whole(listed - found)} of ${whole(listed)} images were not`
      : "No image was";
    say(`${what} found.${state.kind === "project" ? " Survey lets you choose their folder." : ""}`);
  }
}

for (const [event, isKey] of Object.entries({ keydown: true, pointerdown: false })) {
  addEventListener(event, () => document.body.classList.toggle("by-keyboard", isKey), true);
}
try {
  session.labeller = rememberedName();
  await refresh();
  if (state.kind !== "start") await openWork();
  else fill(part("view"), startView().node).hidden = false;
} catch (error) {
  say(/** @type {Error} */ (error).message);
}
