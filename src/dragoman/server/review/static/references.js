// Shows the terms, the near matches and the neighbours of the row in hand.
import { $, element } from "../../web/static/dom.js";
import { replaceText } from "./fields.js";
import { ask } from "./server.js";
import { keyCap } from "./shortcuts.js";
import { areSame, current, on, placeOf } from "./state.js";
import { sourceText, targetText } from "./texts.js";

const NOTHING = { terms: [], matches: [], before: [], after: [] };
let shown = NOTHING;
let isAsking = false;
let isOutOfDate = false;

export function takeMatch(number) {
  const match = shown.matches[number - 1];
  if (match) replaceText(match.text);
}

function section(id, items) {
  $(id).replaceChildren(...items);
  $(id).parentNode.hidden = !items.length;
}

function draw(row, found) {
  const { terms, matches, before, after } = (shown = found);
  const pair = ({ source, text }) => [sourceText(source), targetText(row, text)];
  const plain = (each) => element("li", {}, ...pair(each));
  const match = (each, at) => {
    const top = element("span", { className: "top" }, `${each.percent}% · ${each.origin || "this project"}`, keyCap(`${at + 1}`));
    return element("li", {}, element("button", { onclick: () => takeMatch(at + 1) }, top, ...pair(each)));
  };
  const here = before.length || after.length ? [element("li", { className: "here" }, "This row")] : [];
  section("terms", terms.map(([source, text]) => plain({ source, text })));
  section("matches", matches.map(match));
  section("neighbours", [...before.map(plain), ...here, ...after.map(plain)]);
}

// One request at a time, so that a key that is held down does not heap them up.
async function load() {
  isOutOfDate = true;
  if (isAsking) return;
  isAsking = true;
  while (isOutOfDate && current()) {
    isOutOfDate = false;
    const row = current();
    const found = await ask("api/surroundings", placeOf(row)).catch(() => NOTHING);
    if (!isOutOfDate && !areSame(found, shown)) draw(row, found);
  }
  isAsking = false;
}

export function startReferences() {
  on("moved", () => draw(current(), NOTHING));
  on("moved written outside", load);
}
