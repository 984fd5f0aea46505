// The server's rows, fetched ahead of the labeller together with their first frames.
const AHEAD = 2;
export const EAGER_FRAMES = 8;

const launch = Math.random().toString(36).slice(2);
const rows = new Map();
let token;

async function request(path, options) {
  let response;
  try {
    response = await fetch(path, options);
  } catch {
    throw new Error("burstcal has stopped. Start `burstcal review` again and open its address. Earlier answers are safe.");
  }
  if (!response.ok && response.status !== 409) throw new Error(await response.text());
  return { ...(await response.json()), conflict: response.status === 409 };
}

export async function sheet() {
  const overview = await request("/api/sheet");
  token ??= overview.token;
  return overview;
}

export const mediaAddress = (row, frame, size) => `/media/${launch}/${row.index}/${frame}/${size}`;

// Resolves once the frame can be painted without delay, or is known to be unreadable.
export function picture(row, at) {
  const frame = row.frames[at];
  return (frame.ready ??= (async () => {
    if (!frame.found) frame.fault = "not found";
    if (frame.fault || frame.kind !== "image") return;
    const image = Object.assign(new Image(), { src: mediaAddress(row, at, "view"), alt: frame.name });
    try {
      await image.decode();
      frame.image = image;
    } catch {
      frame.fault = await fetch(image.src).then((r) => (r.ok ? "unreadable" : r.text()), () => "not loaded");
    }
  })());
}

export function row(index) {
  if (!rows.has(index)) {
    rows.set(index, request(`/api/rows/${index}`).then((found) => ({ ...found, index })));
    rows.get(index).catch(() => rows.delete(index));
  }
  return rows.get(index);
}

export async function prefetch(current, coming) {
  const wanted = coming.slice(0, AHEAD);
  for (const index of rows.keys()) if (index !== current && !wanted.includes(index)) rows.delete(index);
  for (const index of wanted) {
    const next = await row(index);
    for (let at = 0; at < Math.min(EAGER_FRAMES, next.frames.length); at++) await picture(next, at);
  }
}

export async function save(index, classes, marked, revision) {
  const saved = await request(`/api/rows/${index}`, {
    method: "POST",
    headers: { "X-Burstcal-Token": token },
    body: JSON.stringify({ classes, marked, revision }),
  });
  rows.delete(index);
  return saved;
}
