// One sequence's frames: flipping in place, the strip, zoom and brightness.
import { EAGER_FRAMES, mediaAddress, picture } from "./api.js";
import { afterPaint, byId, element } from "./dom.js";

const FLIP_MILLISECONDS = 350;
const STRIP_FRAMES = 40;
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
  [row, stripStart, flipping, origin] = [next, null, true, [50, 50]];
  marked.clear();
  next.marked.forEach((frame) => marked.add(frame));
  applyZoom(1);
  strip.replaceChildren();
  if (next.frames.length) return show(0);
  stage.replaceChildren(element("p", { className: "fault" }, "This row lists no image."));
}

export function close() {
  clearTimeout(timer);
  row = null;
  stage.replaceChildren();
  byId("frame").textContent = "";
}

export const anyUnseen = () => !row.frames.length || row.frames.some((frame) => frame.fault || !frame.found);

async function show(wanted) {
  clearTimeout(timer);
  const shown = row;
  const position = (at = (wanted + row.frames.length) % row.frames.length);
  await picture(shown, position);
  if (shown !== row || position !== at) return;
  const frame = row.frames[at];
  if (frame.image && zoom > 1) frame.image.src = mediaAddress(row, at, "zoom");
  stage.replaceChildren(frame.fault ? fault(frame) : (frame.image ?? player(frame)));
  byId("frame").textContent = `${at + 1} of ${row.frames.length}: ${frame.name}`;
  afterPaint(() => row?.frames.length && drawStrip());
  picture(row, (at + 1) % row.frames.length);
  // A runaway sequence would fill the memory.
  const far = row.frames[at - STRIP_FRAMES];
  if (far) far.ready = far.image = undefined;
  clearTimeout(timer);
  const playing = frame.kind !== "image" && !frame.fault;
  if (flipping && !playing && row.frames.length > 1) timer = setTimeout(() => show(at + 1), FLIP_MILLISECONDS);
}

const fault = (frame) => element("p", { className: "fault" }, `${frame.name}: ${frame.fault}`);

function player(frame) {
  const node = element(frame.kind, { src: mediaAddress(row, at, "view"), controls: true, autoplay: true });
  node.muted = node.loop = frame.kind === "video";
  node.onerror = () => {
    frame.fault = "this browser cannot play it";
    node.replaceWith(fault(frame));
  };
  return node;
}

function drawStrip() {
  const start = at - (at % STRIP_FRAMES);
  if (start !== stripStart) {
    stripStart = start;
    strip.replaceChildren(...row.frames.slice(start, start + STRIP_FRAMES).map((frame, i) => tile(frame, start + i)));
  }
  [...strip.children].forEach((button, i) => {
    button.classList.toggle("current", start + i === at);
    button.classList.toggle("marked", marked.has(start + i));
  });
  strip.children[at - start].scrollIntoView({ inline: "nearest", block: "nearest" });
}

function tile(frame, position) {
  const button = element("button", { title: frame.name, tabIndex: -1, onclick: () => step(position - at) });
  if (!frame.found || frame.kind !== "image") {
    button.append(frame.found ? frame.kind : "missing");
    return button;
  }
  const src = mediaAddress(row, position, position < EAGER_FRAMES ? "view" : "thumb");
  const onerror = () => {
    frame.fault ??= "unreadable";
    button.replaceChildren("unreadable");
  };
  button.append(element("img", { loading: "lazy", decoding: "async", alt: `Frame ${position + 1}`, onerror, src }));
  return button;
}

export function step(by) {
  flipping = false;
  if (row?.frames.length) show(at + by);
}

export function toggleFlipping() {
  const playing = stage.querySelector("video, audio");
  if (playing) return playing.paused ? playing.play() : playing.pause();
  flipping = !flipping;
  if (row?.frames.length) show(at);
}

export function toggleMark() {
  if (!marked.delete(at)) marked.add(at);
  step(0);
}

function applyZoom(level) {
  zoom = Math.min(8, Math.max(1, level));
  stage.style.setProperty("--zoom", zoom);
  stage.style.setProperty("--origin", `${origin[0]}% ${origin[1]}%`);
}

export function zoomBy(factor) {
  applyZoom(zoom * factor);
  if (row?.frames.length) show(at);
}

export function pan(right, down) {
  origin = [origin[0] + right, origin[1] + down].map((share) => Math.min(100, Math.max(0, share)));
  applyZoom(zoom);
}

export function brighten(by) {
  const slider = byId("brightness");
  slider.valueAsNumber += by;
  document.body.style.setProperty("--filter", slider.valueAsNumber === 1 ? "none" : `brightness(${slider.value})`);
}

byId("brightness").oninput = () => brighten(0);
stage.onclick = (event) => {
  if (event.target.tagName !== "IMG") return;
  const box = stage.getBoundingClientRect();
  origin = [(100 * (event.clientX - box.left)) / box.width, (100 * (event.clientY - box.top)) / box.height];
  zoomBy(zoom > 1 ? 0 : 3);
};
