// Requests to the server. One with a body is a write.
const launch = Math.random().toString(36).slice(2);

export async function request(path, body) {
  const options = body && { method: "POST", body: JSON.stringify(body) };
  let response;
  try {
    response = await fetch(path, options);
  } catch {
    throw new Error("burstcal has stopped. Start it again, and open the address that it prints. Earlier answers are safe.");
  }
  if (!response.ok && response.status !== 409) throw new Error(await response.text());
  return { ...(await response.json()), conflict: response.status === 409 };
}

export const overview = () => request("/api/sheet");

export function withQuery(path, values) {
  const given = Object.entries(values).filter(([, value]) => (value ?? "") !== "");
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

export const mediaAddress = (row, frame, size, query = {}) => withQuery(`/media/${launch}/${row}/${frame}/${size}`, query);
