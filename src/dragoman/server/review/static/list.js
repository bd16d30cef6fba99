// Draws the rows around the one in hand.
import { $, element } from "../../web/static/dom.js";
import { counted } from "../../web/static/wording.js";
import { listFrom, moveTo } from "./rows.js";
import { isQueued } from "./saving.js";
import { languageOf, on, state, textsOf, titleOf } from "./state.js";
import { badge, sourceText, targetText } from "./texts.js";
import { unsavedOf } from "./unsaved.js";

const PAGE = 50;
const SHOWN = 200; // Characters. The rest of a text would be cut off anyway.
let drawn = "";

export function kindOf(row) {
  if (isQueued(row)) return "saving";
  if (unsavedOf(row)) return "unsaved";
  return row.state === "approved" && row.findings.length ? "finding" : row.state;
}

function item(row, index) {
  const language = state.project.languages.length > 1 ? [element("span", { className: "note" }, languageOf(row)?.lang ?? row.language)] : [];
  const source = sourceText((row.fields[0]?.source ?? titleOf(row)).slice(0, SHOWN));
  const top = element("span", { className: "top" }, source, ...language, badge(kindOf(row)));
  const text = (isQueued(row) && unsavedOf(row)?.texts[0]) || textsOf(row)[0] || "\u00a0";
  // Tab would otherwise have to pass each row.
  const button = element("button", { tabIndex: -1, onclick: () => moveTo(index) }, top, targetText(row, text.slice(0, SHOWN)));
  if (index === state.index) button.setAttribute("aria-current", "true");
  return button;
}

const more = (text, index) => element("button", { className: "more", onclick: () => moveTo(index) }, text);

// Its own scrolling must not move the window, as scrollIntoView would.
function reveal(node) {
  const [box, own] = [$("list"), node].map((each) => each.getBoundingClientRect());
  const margin = Math.min(2 * own.height, box.height / 3);
  $("list").scrollTop += Math.min(own.top - margin - box.top, 0) + Math.max(own.bottom + margin - box.bottom, 0);
}

function draw() {
  const { rows, above, below } = state;
  const index = Math.max(Math.min(state.index, rows.length - 1), 0);
  const first = index - ((above + index) % PAGE);
  const [start, end] = [Math.max(first, 0), Math.min(first + PAGE, rows.length)];
  const page = rows.slice(start, end);
  const [earlier, later] = [above + start, rows.length - end + below];
  // Most keys change nothing here.
  const look = JSON.stringify([state.index, earlier, later, page.map((row) => [row.file, row.id, row.version, kindOf(row)])]);
  if (look === drawn) return;
  drawn = look;
  const buttons = page.map((row, at) => item(row, start + at));
  const all = [
    ...(earlier ? [more(counted(earlier, "earlier row"), start - 1)] : []),
    ...buttons,
    ...(later ? [more(counted(later, "later row"), end)] : []),
  ];
  $("rows").replaceChildren(...all.map((button) => element("li", {}, button)));
  if (buttons.length) buttons[index - start].tabIndex = 0;
}

export function startList() {
  on("changed moved", draw);
  on("moved", () => {
    const button = $("rows").querySelector("[aria-current]");
    if (button) reveal(button);
  });
  $("restart").onclick = () => listFrom(null);
}
