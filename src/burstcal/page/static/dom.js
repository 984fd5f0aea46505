export const byId = (id) => document.getElementById(id);

// Children that are strings become text nodes, so a name is never read as markup.
export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  return fill(node, ...children);
}

// A child that is false, null or "" is left out, so that one can be conditional.
export function fill(node, ...children) {
  node.replaceChildren(...children.flat().filter(Boolean));
  return node;
}

export const box = (className, ...children) => element("div", { className }, ...children);
export const text = (tag, ...children) => element(tag, {}, ...children);
export const quiet = (tag, ...children) => element(tag, { className: "quiet" }, ...children);
export const button = (properties, ...children) => element("button", { type: "button", ...properties }, ...children);

export function drawing(tag, attributes = {}, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return fill(node, ...children);
}

export const icon = (name) => drawing("svg", { "aria-hidden": true }, drawing("use", { href: `/static/icons.svg#${name}` }));

export const whole = (number) => Math.round(number).toLocaleString("en");
export const counted = (number, noun, plural = `${noun}s`) => `${whole(number)} ${number === 1 ? noun : plural}`;

export const link = (href, ...children) => element("a", { href }, ...children);
export const buttonLink = (href, words, kind = "") => element("a", { href, className: `button ${kind}` }, words);
export const labelLink = (words) => buttonLink("#label", words, "primary");
export const notice = (title, words, ...actions) => box("card stack notice", text("h1", title), text("p", words), box("row", actions));
export const waiting = (words) => element("div", { className: "row waiting", role: "status" }, box("spinner"), words);

// `options` are pairs of a value and its words.
export function select(label, options, value, onchange) {
  const node = element("select", { ariaLabel: label, onchange: () => onchange?.(node.value) }, options.map(([each, words]) => new Option(words, each)));
  node.value = value ?? options[0][0];
  return node;
}

export const field = (words, control) => element("label", { className: "field" }, text("span", words), control);

// For a handler whose failure the user should read.
export const telling = (action) => async (...values) => {
  try {
    say("");
    await action(...values);
  } catch (error) {
    say(error.message);
  }
};

// For the loading of a view, whose spinner must not turn for ever.
export const loading = (node, action) => () => action().catch((error) => fill(node, notice("This cannot be shown", error.message, button({ onclick: () => location.reload() }, "Reload"))));

export function say(words) {
  byId("message").textContent = words;
}

// For work that would otherwise keep the next burst off the screen a little longer.
export const afterPaint = (work) => requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(work)));
