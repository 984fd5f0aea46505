// The page of a project: which view is in front. The address says it, so Back and links work.
import { answersView } from "./answers.js";
import { batchCourse } from "./batches.js";
import { askForAim, askForName } from "./dialogs.js";
import { box, byId, fill, icon, say, telling, text } from "./dom.js";
import * as label from "./label.js";
import { lookView } from "./look.js";
import { resultsView } from "./results.js";

const VIEWS = { look: lookView, answers: answersView, results: resultsView };
let batches;
let front; // the latest of VIEWS: its hash, node and scroll, to come back to after one burst
let shownHash;
let visiting = false;

export async function openProject(overview) {
  batches = batchCourse(overview);
  byId("tabs").hidden = byId("aim").hidden = byId("labeller").hidden = false;
  byId("simulated").hidden = !overview.simulated;
  byId("aim").onclick = telling(() => askForAim());
  let name = overview.labeller;
  const drawName = () => fill(byId("labeller"), icon("person"), text("span", name ?? ""));
  byId("labeller").onclick = async () => drawName((name = await askForName(name)));
  addEventListener("hashchange", route);
  await route();
  drawName((name ??= await askForName()));
}

async function route() {
  if (location.hash === shownHash) return;
  if (!byId("label").hidden && !label.mayLeave()) return location.replace(shownHash || "#label");
  const [name, query] = location.hash.slice(1).split("?");
  const asked = Object.fromEntries(new URLSearchParams(query));
  const [view, returns] = [Object.hasOwn(VIEWS, name) && VIEWS[name], visiting && front?.hash === location.hash];
  if (front && !byId("view").hidden) front.scroll = byId("view").scrollTop;
  [shownHash, visiting] = [location.hash, name === "open"];
  const tab = visiting ? asked.how : view ? name : "label";
  for (const each of byId("tabs").children) each.ariaCurrent = each.hash === `#${tab}` ? "page" : null;
  byId("label").hidden = !!view;
  byId("view").hidden = !view;
  byId(view ? "view" : "label").focus();
  if (!view) return label.follow(visiting ? visit(Number(asked.row), asked.how) : batches);
  label.leave();
  if (!returns) {
    say("");
    front = { hash: location.hash, scroll: 0, ...view(asked, batches.reload) };
  }
  fill(byId("view"), front.node).scrollTop = front.scroll;
}

// The course of one burst, opened from the grid or the list.
function visit(index, how) {
  const leave = () => void location.replace(front?.hash ?? `#${how}`);
  return {
    ...batches,
    how,
    undoable: [],
    first: () => index,
    after: () => leave() ?? null,
    coming: () => [],
    hasBack: () => true,
    back: leave,
    hasForward: () => false,
    ending: () => box(""),
    note(_, saved) {
      front?.answered?.(index, saved);
      batches.reload();
    },
  };
}
