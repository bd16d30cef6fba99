// What each key does. The page's buttons and its list of keys are made from the same table.
import { $, element } from "../../web/static/dom.js";
import { discard } from "./editor.js";
import { beforeKey, enter } from "./entering.js";
import { boxInUse, focusBox, isBox, replaceText } from "./fields.js";
import { takeMatch } from "./references.js";
import { loaded, move } from "./rows.js";
import { undo } from "./saving.js";
import { keyCap, shortcutOf } from "./shortcuts.js";
import { current } from "./state.js";
import { openNextUnsaved } from "./tray.js";

const MODIFIERS = ["Shift", "Control", "Alt", "AltGraph", "Meta"];
const take = (text) => text && replaceText(text);
const BUTTONS = [
  ["Enter", "Save", () => enter(-Infinity)],
  ["↓", "Skip", () => move(1)],
  ["↑", "Back", () => move(-1)],
  ["Z", "Undo", undo],
  ["C", "Take source", () => take(current()?.fields[boxInUse()]?.source)],
  ["R", "Discard", () => discard(current())],
];
const ACTIONS = {
  ...Object.fromEntries(BUTTONS.map(([key, , act]) => [key, act])),
  ...Object.fromEntries([1, 2, 3].map((number) => [number, () => takeMatch(number)])),
  0: () => take(current()?.earlier),
  N: openNextUnsaved,
  S: () => $("search").select(),
};
const HINTS = [
  [["Shift+Enter"], "line break"],
  [["Tab"], "next plural form"],
  [["1", "2", "3"], "take a near match"],
  [["0"], "take the earlier translation"],
  [["N"], "next unsaved text"],
  [["S"], "search"],
  [["Esc"], "back to the text"],
];

function act(key) {
  if (key !== "S") focusBox();
  ACTIONS[key]();
}

function pressed(event) {
  // Safari ends a composition before it sends the Enter that ended it, which then has this code.
  const isComposing = event.isComposing || event.keyCode === 229;
  if (event.isComposing || MODIFIERS.includes(event.key)) return;
  const isEnter = event.key === "Enter" && !event.shiftKey && !isComposing;
  if (isEnter && (isBox(event.target) || event.target === $("editor"))) {
    event.preventDefault();
    // A key that is held down would approve rows that nobody has read.
    if (!event.repeat) enter(event.timeStamp);
    return;
  }
  beforeKey(event.timeStamp);
  const key = shortcutOf(event);
  if (key in ACTIONS) {
    event.preventDefault();
    if (!(event.repeat && key === "Z")) act(key);
  } else if ((event.key === "Escape" && !isComposing) || (isEnter && event.target === $("search"))) {
    event.preventDefault();
    if ($("filters").contains(event.target)) loaded().then(() => focusBox());
    else focusBox();
  }
}

export function startKeys() {
  addEventListener("keydown", pressed);
  $("actions").append(...BUTTONS.map(([key, name]) => element("button", { onclick: () => act(key) }, `${name} `, keyCap(key))));
  $("hints").append(...HINTS.map(([keys, name]) => element("span", {}, ...keys.map(keyCap), ` ${name}`)));
}
