export const byId = (id) => document.getElementById(id);

// Children that are strings become text nodes, so a name is never read as markup.
export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// For work that would otherwise keep the next burst off the screen a little longer.
export const afterPaint = (work) => requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(work)));
