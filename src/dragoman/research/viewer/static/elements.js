// The small parts that all views are made of. Text only ever enters the page as text nodes.
const byId = (id) => document.getElementById(id);
const fixed = (x, digits = 4) => x.toFixed(digits).replace(/^-(?=[0.]*$)/, "").replace("-", "−");
// All hues have one lightness, so white text can be read on each.
const headColour = (head, lightness = 50) => `oklch(${lightness}% 0.13 ${(255 + head * 137.5) % 360})`;

function element(tag, properties = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) made.addEventListener(name.slice(2), value);
    else made.setAttribute(name, value);
  }
  made.append(...children);
  return made;
}

const note = (text) => element("p", { class: "note" }, text);
const heading = (text) => element("h2", {}, text);
const cell = (content, properties = {}) => element("td", properties, content);
const label = (unit) => element("bdi", { class: unit.special ? "special" : "" }, unit.label);
const current = (isChosen) => (isChosen ? { "aria-current": true } : {});

// It takes the focus, so that the arrow keys can scroll it.
function scrolling(name, content, id) {
  return element("div", { class: "scroll", id, tabindex: 0, role: "group", "aria-label": name }, content);
}

function table(names, rows, properties = {}) {
  const head = element("tr", {}, ...names.map((name) => element("th", { scope: "col" }, name)));
  return element("table", properties, element("thead", {}, head), element("tbody", {}, ...rows));
}

// Many buttons as one stop of the Tab key. The arrow keys move among them.
function toolbar(properties, buttons, first) {
  const stopAt = (stop) => buttons.forEach((button) => (button.tabIndex = button === stop ? 0 : -1));
  stopAt(buttons[Math.max(0, first)]);
  const onkeydown = (event) => {
    const at = buttons.indexOf(event.target), last = buttons.length - 1;
    const to = { ArrowUp: at - 1, ArrowLeft: at - 1, ArrowDown: at + 1, ArrowRight: at + 1, Home: 0, End: last }[event.key];
    if (to === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    buttons[to]?.focus();
  };
  return element("div", { ...properties, role: "toolbar", onkeydown, onfocusin: ({ target }) => stopAt(target) }, ...buttons);
}
