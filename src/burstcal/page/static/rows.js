// The server's rows, fetched ahead of the labeller together with their first pictures.
// A row's `shots` are what the viewer steps through: an image, a still of a video, or a player.
import { mediaAddress, request, withQuery } from "./api.js";

export const AHEAD = 2;
export const EAGER_SHOTS = 8;
const rows = new Map();

// The frames of a video that have the best boxes join its evenly spaced stills.
function shotsOf(frame, position, boxes = []) {
  const shot = { ...frame, position, fault: frame.found ? null : "not found" };
  const boxed = boxes.filter((each) => each.frame === position).slice(0, EAGER_SHOTS).map((each) => each.still);
  if (frame.stills?.length) shot.stills = [...new Set([...frame.stills, ...boxed])].sort((a, b) => a - b);
  return frame.kind === "video" && frame.found && !frame.plays ? stillsOf(shot) : [shot];
}

export function stillsOf(shot) {
  if (!shot.stills.length) return [{ ...shot, fault: "damaged, or not a video" }];
  return shot.stills.map((still) => ({ ...shot, kind: "image", still, ready: undefined }));
}

export const addressOf = (row, shot, size, query) => mediaAddress(row.index, shot.position, size, { still: shot.still, ...query });

// Resolves once the shot can be painted without delay, or is known to be unreadable.
export function picture(row, at) {
  const shot = row.shots[at];
  return (shot.ready ??= (async () => {
    if (shot.fault || !(shot.kind === "image" || shot.window)) return;
    const src = addressOf(row, shot, "view", shot.window && { sound: "picture" });
    const image = Object.assign(new Image(), { src, alt: shot.name });
    try {
      await image.decode();
      shot.image = image;
    } catch {
      shot.fault = await fetch(src).then((r) => (r.ok ? "unreadable" : r.text()), () => "not loaded");
    }
  })());
}

// With `how`, the row is not asked blind, and so comes with its boxes.
const pathOf = (index, how) => withQuery(`/api/rows/${index}`, { how });

export function row(index, how) {
  const path = pathOf(index, how);
  if (!rows.has(path)) {
    rows.set(path, request(path).then((found) => ({ ...found, index, how, shots: found.frames.flatMap((frame, at) => shotsOf(frame, at, found.boxes)) })));
    rows.get(path).catch(() => rows.delete(path));
  }
  return rows.get(path);
}

export async function prefetch(index, shots) {
  const coming = await row(index);
  for (let at = 0; at < Math.min(shots, coming.shots.length); at++) await picture(coming, at);
}

export function keepOnly(coming) {
  const wanted = coming.map((index) => pathOf(index));
  for (const path of rows.keys()) if (!wanted.includes(path)) rows.delete(path);
}
