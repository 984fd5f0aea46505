export const byId = (id) => document.getElementById(id);

// Children that are strings become text nodes, so a name is never read as markup.
export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}
