// One burst's frames: flipping in place, the strip, marks, zoom and brightness.
import { afterPaint, button, byId, element, fill, icon, say } from "./dom.js";
import { soundWindow } from "./sound.js";
import { addressOf, EAGER_SHOTS, picture, stillsOf } from "./rows.js";
import { outlines } from "./tiles.js";

const FLIP_MILLISECONDS = 350;
const STRIP_SHOTS = 40;
const stage = byId("stage");
const strip = byId("strip");

let row = null;
let at = 0;
let stripStart = null;
let flipping = true;
let timer;
let zoom = 1;
let origin = [50, 50];
export const marked = new Set();

export async function open(next) {
  clearTimeout(timer);
  [row, stripStart, flipping, origin] = [next, null, !next.marked.length && !next.boxes?.length, [50, 50]];
  marked.clear();
  next.marked.forEach((position) => marked.add(position));
  applyZoom(1);
  fill(strip);
  byId("wider").hidden = !next.shots[0]?.window;
  byId("mark").hidden = byId("zoom").hidden = !!next.shots[0]?.window;
  const best = next.boxes?.[0];
  if (next.shots.length) return show(Math.max(0, next.shots.findIndex((shot) => (marked.size ? marked.has(shot.position) : best && holds(shot, best)))));
  fill(stage, fault("This row lists no image."));
}

export function close() {
  clearTimeout(timer);
  row = null;
  fill(stage);
}

export const anyUnseen = () => !row.shots.length || row.shots.some((shot) => shot.fault);
export const marksChanged = () => !!row && (marked.size !== row.marked.length || row.marked.some((position) => !marked.has(position)));

async function show(wanted) {
  clearTimeout(timer);
  const shown = row;
  const position = (at = (wanted + row.shots.length) % row.shots.length);
  await picture(shown, position);
  if (shown !== row || position !== at) return;
  const shot = row.shots[at];
  fill(stage, contentOf(shot));
  byId("frame").textContent = `${at + 1} of ${row.shots.length}: ${shot.name}`;
  afterPaint(() => row?.shots.length && drawStrip());
  picture(row, (at + 1) % row.shots.length);
  // A runaway sequence would fill the memory.
  const far = row.shots[at - STRIP_SHOTS];
  if (far) far.ready = far.image = undefined;
  clearTimeout(timer);
  const playing = shot.kind !== "image" && !shot.fault;
  if (flipping && !playing && row.shots.length > 1) timer = setTimeout(() => show(at + 1), FLIP_MILLISECONDS);
}

function contentOf(shot) {
  if (shot.fault) return fault(`${shot.name}: ${shot.fault}`);
  if (shot.window) return soundWindow(row, shot);
  if (!shot.image) return player(shot);
  if (zoom > 1) shot.image.src = addressOf(row, shot, "zoom");
  return [shot.image, boxesOn(shot)];
}

const fault = (words) => element("p", { className: "fault" }, words);
const holds = (shot, found) => found.frame === shot.position && (found.still ?? shot.still) === shot.still;

function boxesOn(shot) {
  const boxes = (row.boxes ?? []).filter((found) => holds(shot, found)).map((found) => found.box);
  return boxes.length && outlines(boxes, shot.image.naturalWidth, shot.image.naturalHeight);
}

function player(shot) {
  const shown = row;
  const node = element(shot.kind, { src: addressOf(row, shot, "view"), controls: true, autoplay: true });
  node.muted = node.loop = shot.kind === "video";
  const giveUp = () => {
    if (shown !== row || !row.shots.includes(shot)) return;
    row.shots.splice(row.shots.indexOf(shot), 1, ...(shot.stills ? stillsOf(shot) : [{ ...shot, fault: "this browser cannot play it" }]));
    stripStart = null;
    show(at);
  };
  node.onerror = giveUp;
  // Where it knows the sound's codec alone, a browser plays a black picture.
  node.onloadedmetadata = () => node.videoWidth === 0 && giveUp();
  return node;
}

function drawStrip() {
  const start = at - (at % STRIP_SHOTS);
  if (start !== stripStart) {
    stripStart = start;
    fill(strip, row.shots.slice(start, start + STRIP_SHOTS).map((shot, i) => tile(shot, start + i)));
  }
  [...strip.children].forEach((node, i) => {
    node.classList.toggle("current", start + i === at);
    node.classList.toggle("marked", marked.has(row.shots[start + i].position));
  });
  strip.children[at - start]?.scrollIntoView({ inline: "nearest", block: "nearest" });
  byId("mark").ariaPressed = marked.has(row.shots[at].position);
  const state = flipping && row.shots.length > 1 ? "pause" : "play";
  if (byId("flip").value !== state) fill(Object.assign(byId("flip"), { value: state }), icon(state));
}

function tile(shot, position) {
  const node = button({ title: shot.name, tabIndex: -1, onclick: () => step(position - at) });
  if (!shot.found || shot.kind !== "image") return fill(node, shot.found ? shot.kind : "missing");
  const src = addressOf(row, shot, position < EAGER_SHOTS ? "view" : "thumb");
  const onerror = () => {
    shot.fault ??= "unreadable";
    fill(node, "unreadable");
  };
  return fill(node, element("img", { loading: "lazy", fetchPriority: "low", decoding: "async", alt: `Frame ${position + 1}`, onerror, src }));
}

export function step(by) {
  flipping = false;
  if (row?.shots.length) show(at + by);
}

export function toggleFlipping() {
  const playing = stage.querySelector("video, audio");
  if (playing) return playing.paused ? playing.play() : playing.pause();
  flipping = !flipping;
  if (row?.shots.length) show(at);
}

export function toggleMark() {
  const shot = row?.shots[at];
  if (!shot?.image || shot.window || shot.still !== undefined) return say("Only a photograph that is on screen can be marked.");
  if (!marked.delete(shot.position)) marked.add(shot.position);
  step(0);
}

function applyZoom(level) {
  zoom = Math.min(8, Math.max(1, level));
  stage.classList.toggle("zoomed", zoom > 1);
  stage.style.setProperty("--zoom", zoom);
  stage.style.setProperty("--origin", `${origin[0]}% ${origin[1]}%`);
}

// Of a sound there is nothing closer to see, so it gets more of the recording instead.
export function zoomBy(factor) {
  if (row?.shots[at]?.window) row.shots[at].wider = factor > 1;
  else applyZoom(zoom * factor);
  if (row?.shots.length) show(at);
}

export function pan(right, down) {
  origin = [origin[0] + right, origin[1] + down].map((share) => Math.min(100, Math.max(0, share)));
  applyZoom(zoom);
}

export function brighten(by) {
  const slider = byId("brightness");
  slider.valueAsNumber += by;
  byId("label").style.setProperty("--filter", slider.valueAsNumber === 1 ? "none" : `brightness(${slider.value})`);
}

byId("brightness").oninput = () => brighten(0);
byId("flip").onclick = toggleFlipping;
byId("mark").onclick = toggleMark;
byId("zoom").onclick = () => zoomBy(zoom < 8 ? 2 : 0);
byId("wider").onclick = () => zoomBy(row.shots[at].wider ? 0 : 2);
stage.onclick = (event) => {
  if (event.target.tagName !== "IMG") return;
  if (row.shots[at].window) return toggleFlipping();
  const { left, top, width, height } = stage.getBoundingClientRect();
  origin = [(100 * (event.clientX - left)) / width, (100 * (event.clientY - top)) / height];
  zoomBy(zoom > 1 ? 0 : 3);
};
