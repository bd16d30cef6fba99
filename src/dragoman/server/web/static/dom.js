// Text only ever enters the page as text nodes, which these functions make of any string.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const linkButton = (text, onclick, properties = {}) =>
  element("button", { type: "button", className: "link", onclick, ...properties }, text);

export function isInView(node) {
  const { top, bottom } = node.getBoundingClientRect();
  return top >= 0 && bottom <= innerHeight;
}

// Of a type that no browser runs, should the address be opened in a tab.
export const downloadAddress = (data) =>
  URL.createObjectURL(new Blob([data], { type: "application/octet-stream" }));
