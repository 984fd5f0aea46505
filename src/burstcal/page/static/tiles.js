// One picture of the grid: the detector's box as a crop, or the whole frame with its boxes.
import { mediaAddress } from "./api.js";
import { box, drawing, element } from "./dom.js";

const share = (value) => Math.min(1, Math.max(0, value)).toFixed(4);

export function pictureAddress(tile, size, cropped) {
  const [left, top, width, height] = cropped && tile.boxes.length ? tile.boxes[0].map(share) : [];
  return mediaAddress(tile.row, tile.frame, size, { still: tile.still, left, top, width, height });
}

// `loaded` resolves to whether it could be shown.
export function pictureOf(tile, cropped, loading = "eager") {
  if (tile.kind === "audio") return { node: box("picture", element("span", {}, "A recording")), loaded: Promise.resolve(false) };
  const image = element("img", { loading, alt: "", draggable: false });
  const node = box("picture", image);
  const loaded = new Promise((resolve) => {
    image.onerror = () => resolve(false, node.replaceChildren(element("span", {}, "Cannot be shown")));
    image.onload = () => {
      node.classList.add("loaded");
      if (!cropped) node.append(outlines(tile.boxes, image.naturalWidth, image.naturalHeight));
      resolve(true);
    };
  });
  image.src = pictureAddress(tile, "tile", cropped);
  return { node, loaded };
}

export function outlines(boxes, across, down) {
  const outline = ([x, y, width, height]) => drawing("rect", { x: x * across, y: y * down, width: width * across, height: height * down });
  return drawing("svg", { class: "boxes", viewBox: `0 0 ${across} ${down}` }, boxes.map(outline));
}
