// Requests to the server. One with a body is a write. A refusal is thrown with its `cure`.
export const session = { launch: "", labeller: "" };

export async function request(path, body) {
  const headers = { "X-Labeller": encodeURIComponent(session.labeller) };
  let response;
  try {
    response = await fetch(path, body ? { method: "POST", headers, body: JSON.stringify(body) } : { headers });
  } catch {
    throw new Error("burstcal has stopped. Start it again, and open the address that it prints. Earlier answers are safe.");
  }
  if (response.ok) return response.json();
  const fault = response.status === 400 ? await response.json() : { text: await response.text() };
  throw Object.assign(new Error(fault.cure ? `${fault.text} ${fault.cure.advice}.` : fault.text), fault);
}

export function withQuery(path, values) {
  const given = Object.entries(values).filter(([, value]) => (value ?? "") !== "");
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

export const mediaAddress = (row, frame, size, query = {}) => withQuery(`/media/${session.launch}/${row}/${frame}/${size}`, query);
