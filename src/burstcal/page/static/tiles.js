// One picture of the grid: the detector's box as a crop, or the whole frame with its boxes.
import { mediaAddress, withQuery } from "./api.js";
import { box, drawing, element } from "./dom.js";

export const openAddress = (row, how) => withQuery("#open", { row, how });
const share = (value) => Math.min(1, Math.max(0, value)).toFixed(4);

export function pictureAddress(tile, size, cropped) {
  const [left, top, width, height] = cropped && tile.boxes.length ? tile.boxes[0].map(share) : [];
  return mediaAddress(tile.row, tile.frame, size, { still: tile.still, left, top, width, height });
}

export function pictureOf(tile, cropped) {
  if (tile.kind === "audio") return box("picture", element("span", {}, "A recording"));
  const image = element("img", { loading: "lazy", decoding: "async", alt: "" });
  const node = box("picture", image);
  image.onerror = () => node.replaceChildren(element("span", {}, "Cannot be shown"));
  image.onload = () => {
    node.classList.add("loaded");
    if (!cropped) node.append(outlines(tile.boxes, image.naturalWidth, image.naturalHeight));
  };
  image.src = pictureAddress(tile, "tile", cropped);
  return node;
}

export function outlines(boxes, across, down) {
  const outline = ([x, y, width, height]) => drawing("rect", { x: x * across, y: y * down, width: width * across, height: height * down });
  return drawing("svg", { class: "boxes", viewBox: `0 0 ${across} ${down}` }, boxes.map(outline));
}

export const percent = (probability) => (probability > 0.99 ? "> 99%" : probability < 0.01 ? "< 1%" : `${Math.round(100 * probability)}%`);
