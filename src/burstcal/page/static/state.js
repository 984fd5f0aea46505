// What is open, as the server last told it, and who is labelling. Every view follows it.
import * as api from "./api.js";
import * as classes from "./classes.js";

const PULSE_MILLISECONDS = 2000;
const NAME = "burstcal-labeller";

/** @type {Record<string, any>} */
export const state = {};
/** @type {Set<(change: { survey: boolean, answers: boolean }) => unknown>} */
export const followers = new Set();
let asked = 0;

/** @param {"saved" | "changed" | "pulse"} [why] Of what was saved, the view in front knows. */
export async function refresh(why = "saved") {
  const turn = ++asked;
  const fresh = await api.request("/api/state");
  if (turn !== asked && why !== "changed") return;
  if (state.launch && fresh.launch !== state.launch) return location.reload();
  const survey = why === "changed" || (why === "pulse" && fresh.survey !== state.survey);
  const answers = why === "pulse" && fresh.step !== state.step;
  Object.assign(state, fresh, why === "saved" && state.survey && { survey: state.survey });
  api.session.launch = fresh.launch;
  if (fresh.classes) classes.learn(fresh);
  for (const follower of followers) follower({ survey, answers });
}

/** Other people and commands may work on the project meanwhile. */
export async function keepFollowing() {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, PULSE_MILLISECONDS));
    // A fault shows at the next thing that the person does.
    if (!document.hidden) await refresh("pulse").catch(() => {});
  }
}

// A cookie, since the browser's other stores are lost with the port, which each launch changes.
export function rememberedName() {
  const kept = document.cookie.split("; ").find((each) => each.startsWith(`${NAME}=`));
  return kept ? decodeURIComponent(kept.slice(NAME.length + 1)) : "";
}

/** @param {string} name */
export function labelAs(name) {
  api.session.labeller = name;
  // biome-ignore lint/suspicious/noDocumentCookie: older browsers have no Cookie Store
  document.cookie = `${NAME}=${encodeURIComponent(name)}; max-age=31536000; samesite=strict`;
}
